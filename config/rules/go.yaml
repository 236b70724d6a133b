patterns:
  go_no_tests: 'warning: no tests to run\nPASS\n(?:coverage: .*\n)?\z'
  go_goroutine: '^\h*goroutine \d+ .*\]:\n(?<stack>(?:\h*\S.*\n)+)'
  go_message: '^\h*(?:Test\S+: )?(?<file>\S+_test\.go):\d+: ?(?<message>(?<part>.*))'
  go_end: ['^FAIL\b', '^ok\s', '^exit status ', '^=== ', '^--- ']
  # A goroutine as far as its test's frame, unless that test is only waiting for its turn
  go_busy_test: '^\h*goroutine \d+ .*\n(?:(?!\h*testing\.\(\*\w+\)\.(?:wait)?Parallel\()\h*\S.*\n)*?\h*\S+\.(?<test>Test(?!Main\b)\w*)(?:\.func[\d.]+)?\('

# testify's "Error:" is no CI server's prefix.
prefixes: 'Error: +\t(*COMMIT)(*FAIL)'

stacks:
  go:
    frame: '(?:[\w.~-]+/)*(?<function>[\w%-]+\.\S+|panic)\(.*\)\n\h*(?<file>\S.*?):\d+'
    drop: ['[(*)]', '\[\.\.\.\]', '\.(?:func|gowrap|deferwrap)\d+(?:\.\d+)*', '-fm$']
    overflow: '\A\h*fatal error: stack overflow'
    below: '^panic @'
    skip:
      - '^(?:panic|runtime\.(?:throw|fatal\w*|go[pP]anic\w*|panic\w*|sigpanic\w*|map\w+|chan\w+|closechan|mem\w+|race\w*|growslice|slice\w+|gopark\w*|sema\w+|select\w+|block|newstack|morestack|systemstack\w*|goexit|main)) @'
      - '^(?:testing|sync|atomic|reflect|maps|log|fmt|strings|bytes|sort|slices|time|debug|assert|require)\.'

rules:
  - name: go-timeout
    kind: timeout
    triggers: ['panic: test timed out', 'SIGQUIT: quit']
    start: ['^panic: test timed out after', '^SIGQUIT: quit$']
    lines: 2000
    until: '%{go_end}'
    unless: '\A\h*SIGQUIT(?!(?s:.*)(?:testing\.tRunner|Test killed with quit))'
    # A test that has only just started is not the one that hung, and a finished one may have left goroutines behind.
    find:
      - 'running tests:\n(?:\h*\S+ \([\d.]+m?s\)\n)*\h*(?<test>\S+) \(\d+[hm]\d'
      - 'running tests:\n(?:\h*\S+ \(0s\)\n)*\h*(?<test>\S+) \('
      - '%{go_busy_test}.*\n.*\n\h*testing\.tRunner\('
      - '%{go_busy_test}'
    key: test
    title: 'The test timed out[: {test}]'

  - name: go-panic
    triggers: ['panic: ', 'fatal error: ']
    start: '^(?:panic|fatal error): (?<message>(?:runtime error: )?(?<gist>.+?))(?: \[recovered.*\])?$'
    lines: 120
    until: '%{go_end}'
    find:
      - '\A.* in goroutine after (?<test>\S+) has completed'
      - '^\h*goroutine \d+ .*\[running.*\]:\n(?<stack>(?:\h*\S.*\n)+)'
      - '%{go_goroutine}'
    stack: go
    require: frames
    key: [gist, frames]
    title: 'Go panic in {frames}: {message}'

  - name: go-race
    triggers: 'WARNING: DATA RACE'
    start: '^WARNING: DATA RACE'
    lines: 200
    until: '^={18}$'
    find:
      - '(?i)(?:read|write) at 0x.*\n(?<stack>(?:\h*\S.*\n)+)'
      - '(?i)previous .*(?:read|write) at 0x.*\n(?<other_stack>(?:\h*\S.*\n)+)'
    stack: go
    key: frames
    title: 'DATA RACE[ in {frames}]'

  # In a suite, each subtest is a test of its own: a method of testify's, or a function that several packages share.
  - name: go-suite-test
    role: check
    triggers: 'Error Trace:'
    start: '^Error Trace:'
    before: 1
    lines: 200
    through: '^Test:\h'
    until: '%{go_end}'
    find_before: '^\h*(?<file>\S+\.go):\d+:$'
    find: ['^\h*Test:\h+(?<test>[^\s/]+/(?<case>[^\s/#]+)\S*)', '\A.*\n(?:\h*\S+:\d+\n)*\h*Error:\h+(?<message>.+)']
    unless: '\A.*_test\.go:(?!(?s:.*)^\h*Test:\h+[^\s/]+/Test)'
    require: [case, file]
    key: [test, case, file]
    title: '{test}/{case} failed in {file}[: {message}]'

  # The messages follow the verdict, or with -v precede it. Any of them may be mere logging,
  # so the last is taken, and a failed subtest's before its parent's.
  - name: go-test
    role: check
    triggers: '--- FAIL: '
    start: '^--- FAIL: (?<test>\S+) \('
    lines: 100
    indented: true
    before: 100
    since: '^=== (?:RUN|CONT|NAME) +[^\s/]+$'
    find: ['^\h*--- FAIL: \S+/.*\n(?:(?!\h*--- ).*\n)*%{go_message}', '(?s:.*)%{go_message}']
    find_before: '(?s:.*)%{go_message}'
    parts: ['^\h+--- FAIL: [^/\s]+/(?<name>\S+)', '^\h+\S+_test\.go:\d+: (?<gist>.+)']
    unless: '^\h*Test:\h+[^\s/]+/Test'
    require: file
    key: [test, file]
    title: '{test} failed in {file}[: {message}]'

  # Ginkgo 2 names a spec on one line, and Ginkgo 1 gives each of its containers a line. The last place is the failure's.
  - name: ginkgo
    role: check
    triggers: ['• [FAILED]', '• Failure']
    start: '^\xE2\x80\xA2 (?:\[FAILED\]|Failure)'
    lines: 400
    until: ['^-{30}$', '^Summarizing ']
    find:
      - '^\h*(?!In |[<>] )(?<test>\S.*?) \[It\]$'
      - '\A.*\n\h*(?<test>.*\[It\] .+)'
      - '\[It\] .*\n\h*\S+\.go:\d+\n(?s:.*?)^\h*\[FAILED\] (?<message>(?:Expected\n.*\n)?.+)'
      - '\[It\]\n\h*\S+\.go:\d+\n\n\h*(?<message>(?:Expected\n.*\n)?.+)'
      - '^\h*In \[.*\] at: (?<file>\S+\.go):\d+'
      - '(?s:.*)\n\n\h*(?<file>\S+\.go):\d+$'
    require: test
    key: [test, file]
    title: '{test} failed[ in {file}][: {message}]'

  - name: go-verdict
    kind: unrecognised
    role: verdict
    triggers: '--- FAIL: '
    start: '^--- FAIL: (?<test>\S+) \('
    # A panic follows the verdict of the test that it ends.
    lines: 100
    indented: true
    while: '^panic: '
    parts: '^\h+--- FAIL: [^/\s]+/(?<name>\S+)'
    key: test
    title: '{test} failed'

  - name: go-build
    role: check
    triggers: ['[build failed]', '[setup failed]']
    start: '^FAIL\s+(?<target>\S+) \[(?:build|setup) failed\]'
    before: 20
    since: '^(?:FAIL|ok)\b'
    key: target
    title: 'Package {target} did not build'

  - {name: go-cached, role: no-tests, triggers: (cached), start: '^ok\s+\S+\s+\(cached\)', title: go test replayed a cached result}
  - {name: go-no-tests, role: no-tests, triggers: ['[no tests to run]', '[no test files]'], start: '\[no test(?:s to run| files)\]', title: go test found no tests to run}
  - {name: go-binary-no-tests, role: no-tests, triggers: 'warning: no tests to run', start: '^testing: warning', lines: 3, until: '^FAIL', unless: '\nok\s', title: go test found no tests to run}
  # Inside a package's folder, the summary looks like a pass, and the warning comes before it.
  - {name: go-folder-no-tests, role: no-tests, triggers: ["ok  \t", 'ok  \t'], start: '^ok\s', before: 3, find_before: '(?<warned>%{go_no_tests})', require: warned, title: go test found no tests to run}
  - {name: go-test-skipped, role: test-skipped, triggers: '--- SKIP: ', start: '^--- SKIP: ', title: every test was skipped}
  - {name: go-test-passed, role: test-passed, triggers: '--- PASS: ', start: '^--- PASS: '}
  - {name: go-passed, role: passed, triggers: ["ok  \t", 'ok  \t'], start: '^ok\s+\S+\s+[\d.]+s(?!.*\[no tests)', before: 3, unless_before: '%{go_no_tests}'}
  - {name: go-failed, role: failed, triggers: "FAIL\t", start: '^FAIL\t'}
  - {name: go-package, role: package, triggers: "FAIL\t", start: '^FAIL\t(?<package>\S+)', applies_to: [go-test, go-verdict, go-panic, go-race, go-timeout]}
