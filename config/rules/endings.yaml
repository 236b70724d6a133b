# How a run ended when nothing says more: hangs, signals, broken machines and bare exit statuses.
patterns:
  # Lines that a shell, a harness or a CI server prints whatever went wrong.
  boilerplate: '(?:[+$>] |>>> |##\[|\[Pipeline\]|section_(?:start|end)|travis_(?:time|fold):|heisen: |g?make(?:\[\d+\])?: |ninja: |npm (?:ERR!|error) |ok \d|\[ +OK|(?i:pass(?:ed)?)\b|shell: |Errors while running CTest|BUILD FAIL|FAILURE: Build failed|Tests run: \d|.*\.\. ?FAILURE \[|Error Message:|Stack Trace:|Standard Output|Failed .* \[[^\]]*s\]$|Cleaning up|Uploading artifacts|(?:FAIL(?:ED)?|END EXECUTION.*)$|exit status \d|.*(?i:\b(?:0|no) (?:errors?|fail)))'
  alarming: '.*?(?:\b(?:FATAL|[Ff]atal|PANIC|[Pp]anic|BUG|ERROR|FAIL|FAILED|FAILURE)\b|(?:[Ee]rror|Exception)(?: \w+)?:|(?i:\bassert))'
  worrying: '.*?(?i:\b(?:errors?|fail(?:s|ed|ure)?|expected|mismatch|cannot|could not|unable|invalid|wrong|timed out|corrupt\w*)\b)'
  # A time, a process or a thread that a logger puts first
  log_lead: '(?:(?:%{timestamp}|\[[^\]\n]*\]|[\w.-]+\[\d+\]:)\h+)*'
  own_line: '^\h*+(?!%{boilerplate})'
  alarming_line: '%{own_line}(?=%{alarming})%{log_lead}(?<message>.+)'
  worrying_line: '%{own_line}(?=%{worrying})%{log_lead}(?<message>.+)'
  # One with letters, in any script
  any_line: '%{own_line}(?=.*(?:[A-Za-z]{2}|[\xC3-\xE1\xE3-\xED]))%{log_lead}(?<message>.+)'
  last_words: '(?s:.*)%{own_line}(?=%{alarming}|%{worrying}|.*\.\w+:\d+)%{log_lead}(?<message>.+)'
  shell_signal: 'Segmentation fault|Bus error|Illegal instruction|Floating point exception|Trace/(?:breakpoint|BPT) trap|Killed'
  shell_report: '(?:^|: line \d+: +\d+ |^\[\d+\]\+? +\d* *|\*\*\* \[.*\] )'
  shell_end: '(?:: \d+)?(?: +\(core dumped\)|$| {2,})'
  exit_status: '(?:Process completed with exit code|(?:Bash|Cmd\.exe|PowerShell|^Process) exited with code|[Tt]he process ''[^'']+'' failed with exit code|Process finished with exit code|Git fetch failed with exit code:|did not complete successfully: exit code:|script returned exit code|Job failed: (?:command terminated with )?exit (?:code|status)|Exited with code(?: exit status)?|The command exited with status|^The command ".*" (?:failed and )?exited with|heisen: the run failed with exit code) ''?'
  aborted:
    - '%{shell_report}(?<signal>Aborted|Abort trap)%{shell_end}'
    - '(?:uncaught target|heisen: the run was ended by) signal (?<signal>6)\b'
    - '%{exit_status}(?<signal>134)\b'

rules:
  - name: timeout
    role: hang
    triggers: [timed out, '***Timeout', exceeded the maximum execution, ran longer than the maximum, execution took longer than,
               Timeout has been exceeded, 'TIMEOUT', ' Timeout ++', 'code 124', "code '124", inactivity time of,
               'TIMED OUT']
    start:
      - 'Command timed out, and was killed|^heisen: the run timed out|^Build timed out|^Timeout has been exceeded'
      - 'has exceeded the maximum execution time|ran longer than the maximum time|execution took longer than'
      - '^The (?:action|task) .*has timed out|^\++ Timeout \++$|%{exit_status}124\b|The specified inactivity time of'
      - '%{ctest_test}\*\*\*Timeout|%{meson_test}TIMEOUT'
      - '^(?<test>@?//\S+) +TIMEOUT in |^TIMEOUT: \S+ :: (?<test>\S+)|^TIMEOUT \[ *[\d.]+s\] (?:\(.*?\) )?\S+ (?<test>\S+)$'
      - 'XHarness exit code: \d+ \(TIMED_OUT|\b(?:EXECUTION|WORKLOAD) TIMED OUT|Executor timed out after'
    lines: 12
    find: 'The test running when the crash occurred:\s+(?<test>\S+)'
    before: 15
    key: test
    title: 'The test timed out[: {test}]'

  # abort() after a message of the program's own
  - name: abort
    role: signal
    triggers: [Aborted, Abort trap, ' signal 6', 'code 134', "code '134", 'status 134']
    start: '%{aborted}'
    before: 3
    find_before: '%{last_words}'
    require: message
    key: [signal, message]
    title: 'Aborted: {message}'

  - name: ctest-abort
    kind: abort
    role: signal
    triggers: 'aborted***'
    start: '%{ctest_test}(?<signal>\w+ aborted)'
    lines: 1000
    until: '%{ctest_next}'
    find: '\n%{last_words}'
    require: message
    key: [signal, message]
    title: 'Aborted: {message}'

  - name: signal
    role: signal
    triggers: [Aborted, Abort trap, Segmentation fault, Bus error, Illegal instruction, Floating point exc,
               Trace/b, Trace/B, Killed, target signal, ended by signal, 'code 13', "code '13", 'status 13', 'code -10737',
               'code -21474836', 'code 32212',
               '***Excep', '(signal: ', killed by signal]
    start:
      - '%{aborted}'
      - '%{shell_report}(?<signal>%{shell_signal})%{shell_end}'
      - '(?:uncaught target|heisen: the run was ended by) signal (?<signal>\d+)'
      - '%{exit_status}(?<signal>13[2-9]|-10737\d+|-21474836[34]\d|32212\d{5})\b'
      - '%{ctest_test}(?:\*\*\*Exception: (?<signal>[A-Z]\w+)|(?<signal>\w[\w ]*)\*\*\*Exception)'
      - '%{meson_test}\w+ +[\d.]+s +killed by signal (?<signal>\d+)'
      - 'process didn''t exit successfully: .*\(signal: (?<signal>\d+)'
    before: 15
    weak: true
    key: [signal, test]
    title: '{signal}[ in {test}]'

  - name: infrastructure
    role: infrastructure
    triggers: [No space left on device, not enough space on the disk, Could not resolve host, failure in name resolution,
               Temporary failure resolving, lost communication with the server, received a shutdown signal,
               stopped hearing from agent, toomanyrequests, Cannot connect to the Docker daemon, ImagePullBackOff,
               TLS handshake timeout, 'XHarness exit code: ', (system failure), ChannelClosedExc, Agent was removed,
               no devices/emulators found, NU1301, Could not transfer artifact, Hash Sum mismatch,
               remote end hung up unexpectedly, 'returned error: 5', 'returned error: 429', ERR! code E, npm error code E,
               Failed to download action, 'INSTALL_FAILED_', no space left on device, Disk quota exceeded,
               'indicate success: ', 'fatal: unable to access', 'fatal: early EOF', Could not get lock, 'E: Failed to fetch',
               Backing channel, device offline]
    start:
      - 'XHarness exit code: \d+ \((?<problem>(?:DEVICE|SIMULATOR|ADB|PACKAGE|TCP)_\w+|APP_LAUNCH_\w+)\)'
      - '(?<problem>[Nn]o space left on device|not enough space on the disk|Could not resolve host|Temporary failure (?:in name resolution|resolving))'
      - '(?<problem>lost communication with the server|runner has received a shutdown signal|We stopped hearing from agent|Job failed \(system failure\)|ChannelClosedException|Agent was removed)'
      - '(?<problem>toomanyrequests|Cannot connect to the Docker daemon|ImagePullBackOff|TLS handshake timeout|no devices/emulators found|INSTALL_FAILED_\w+)'
      - '(?<problem>NU1301|Could not transfer artifact|Hash Sum mismatch|remote end hung up unexpectedly|Failed to download action)'
      - '(?<problem>requested URL returned error: (?:5\d\d|429))'
      - '(?i:\berror\b.*(?:download|restore|feed|source)).*(?<problem>does not indicate success: (?:5\d\d|429))'
      - '^fatal: unable to access .*(?<problem>Connection reset|Failed to connect|timed out)|^fatal: (?<problem>early EOF)'
      - '^E: (?<problem>Could not get lock|Failed to fetch)|(?<problem>Disk quota exceeded|Backing channel)|^(?:adb|error): (?<problem>device offline)'
      - 'npm (?:ERR!|error) code (?<problem>ECONNRESET|ETIMEDOUT|EAI_AGAIN|ENOTFOUND|E50\d|E429)'
    before: 5
    key: problem
    title: 'Infrastructure: {problem}'

  # A rerun's shell could not start the command. In a CI job's log, that is a failure like any other.
  - name: command-not-started
    role: no-tests
    triggers: 'heisen: the run failed with exit code 12'
    start: '^heisen: the run failed with exit code 12[67]$'
    before: 3
    find_before: '^(?<complaint>\S+: .*(?:not found|No such file or directory|Permission denied))\n+\z'
    require: complaint
    title: the command was not found, or could not be run

  # The first line that sounds like the trouble, or else the last line of all.
  - name: unrecognised
    role: exit
    triggers: ['exit code', exited with code, Exited with code, exited with status, 'exit status', '" exited with', and exited with, 'heisen: the run failed',
               'Finished: FAILURE', '] Error ', Build FAILED., Test Run Aborted, marked build as failure, 'ERR! Test failed']
    start: ['%{exit_status}-?[1-9]', '^heisen: the run failed$|^Finished: FAILURE$|^Build FAILED\.$|^Test Run Aborted|^Build step .* marked build as failure$|^npm ERR! Test failed', '^g?make(?:\[\d+\])?: \*\*\* .* Error \d+$']
    before: 60
    since: ['^##\[endgroup\]', '^\[Pipeline\] (?:sh|bat)$', '^travis_time:start']
    find_before: ['%{alarming_line}', '(?:^BUILD FAILED|What went wrong:)\n\h*(?<message>\S.*)', '%{worrying_line}', '(?s:.*)%{any_line}']
    weak: true
    key: [suite, test, message]
    title: 'Failed[ in {test}][: {message}]'
