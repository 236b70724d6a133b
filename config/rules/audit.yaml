# What says that something failed, whether or not another rule can read the failure. `heisen check` accounts for each.
patterns:
  tested_things: '(?:(?:unexpected|sub|unit) ?)?(?:(?:tests?|specs?|checks?|examples?|cases?|scenarios?|containers?|suites?) )*'
  failure_count:
    - '(?i)(?<![\w.=/-])(?<count>\d+)(?:(?:/| of | out of )\d+)? %{tested_things}(?:fail(?:ed|ures?|ing|s)?|errors?|errored|timed out|crashed)\b(?!\h*[:=]\h*\d| as expected)'
    - '(?i)(?<![\w-]|expected )(?:fail(?:ed|ures?|s)?|errors?|errored|timeouts?|timed out|crashed|cancelled|xpass|unexpected (?:pass|success)\w*)(?:\h*[:=]\h*|\t|(?<=fail|failed|cancelled) )(?<count>\d+)(?![\w.-]*[\w-]\b|\h+(?:ms|s|sec\w*)\b)'
  other_count: '(?i)\d+ (?:pass\w*|total|tests?|runs?|ok|examples?|checks?|skipped|specs?|succeeded|scenarios?)\b|\b(?:pass\w*|total|tests?|cases|run|ok|skipped|succeeded)(?:\h*[:=]\h*|\h+)\d'
  # It may follow the last, unfinished line of a program that died.
  make_line: 'make(?:\[(?<level>\d+)\])?: '
  ninja_step: '^FAILED: (?:\[code=\d+\] )?'
  junit_count: '^Tests run: \d+, +Failures: '

rules:
  # Runs. A start and an end of one kind make a pair; an end alone closes a run whose start is not shown.
  - {name: pytest-starts, kind: pytest, role: run-start, triggers: test session starts, start: '^=+ test session starts =+$'}
  - {name: pytest-ends, kind: pytest, role: run-end, triggers: ' ==', start: ['^(?==)%{pytest_summary}', '^=+ no tests (?:ran|collected)']}
  - {name: unittest-starts, kind: unittest, role: run-start, triggers: ') ... ', start: '^test\w* \([\w.]+\) \.\.\. (?!Fatal Python error|Timeout \()', repeats: true}
  - {name: unittest-ends, kind: unittest, role: run-end, triggers: [' tests in ', ' test in '], start: '^Ran \d+ tests? in'}
  - {name: gtest-starts, kind: gtest, role: run-start, triggers: '=] Running ', start: '^\[=+\] (?:\S+: )?Running \d+ test'}
  - {name: gtest-ends, kind: gtest, role: run-end, triggers: '[==========]', start: '^\[=+\] (?:\S+: )?\d+ test.* r[au]n\.'}
  - {name: cargo-starts, kind: cargo, role: run-start, triggers: 'running ', start: '^running \d+ tests?$'}
  - {name: cargo-ends, kind: cargo, role: run-end, triggers: 'test result: ', start: '^test result: '}
  - {name: go-starts, kind: go, role: run-start, triggers: '=== RUN ', start: '^=== RUN ', repeats: true}
  - {name: go-ends, kind: go, role: run-end, triggers: ['ok  ', FAIL, PASS], start: '^(?:ok|FAIL)\h+\S+\h+(?:[\d.]+s|\(cached\))|^(?:PASS|FAIL)$'}
  - {name: ctest-starts, kind: ctest, role: run-start, triggers: 'Test project ', start: '^Test project \S', outer: true}
  - {name: ctest-ends, kind: ctest, role: run-end, triggers: ['% tests passed', No tests were found, 'Total Tests: '], start: '^(?:\d+% tests passed|No tests were found|Total Tests: )'}
  - {name: surefire-starts, kind: surefire, role: run-start, triggers: T E S T S, start: '^T E S T S$'}
  - {name: surefire-ends, kind: surefire, role: run-end, triggers: 'Tests run: ', start: '%{junit_count}(?!.*Time elapsed)'}
  - {name: regrtest-starts, kind: regrtest, role: run-start, triggers: ' Run ', start: '^%{regrtest_clock}Run (?:\d+ )?tests? (?:in parallel|sequentially)'}
  - {name: regrtest-ends, kind: regrtest, role: run-end, triggers: '== Tests result: ', start: '^== Tests result: '}
  - {name: test-all-starts, kind: test-all, role: run-start, triggers: '# Running tests:', start: '^# Running tests:'}
  - {name: test-all-ends, kind: test-all, role: run-end, triggers: 'Finished', start: '^Finished\S* +tests in '}
  - {name: xctest-starts, kind: xctest, role: run-start, triggers: "tests' started", start: '^Test Suite ''(?:All|Selected) tests'' started'}
  - {name: xctest-ends, kind: xctest, role: run-end, triggers: ["tests' passed", "tests' failed"], start: '^Test Suite ''(?:All|Selected) tests'' '}
  - {name: swift-testing-starts, kind: swift-testing, role: run-start, triggers: Test run started, start: '^\S+ +Test run started'}
  - {name: swift-testing-ends, kind: swift-testing, role: run-end, triggers: 'Test run with ', start: '^\S+ +Test run with '}
  - {name: phpunit-starts, kind: phpunit, role: run-start, triggers: by Sebastian Bergmann, start: '^PHPUnit \d'}
  - {name: phpunit-ends, kind: phpunit, role: run-end, triggers: [', Assertions: ', 'OK (', No tests executed], start: '^Tests: \d+, Assertions: |^OK \(\d+ tests?, |^No tests executed'}
  - name: other-run-ends
    role: run-end
    triggers: [' pass', 'OK (', '##[group]Run ', '##[section]Finishing: ']
    start: ['^\d+ pass(?:ing|ed)\b', '^Tests:? .*\d passed', '(?i)\ball .*tests passed', '^OK \(\d+ test', '^##\[(?:group\]Run|section\]Finishing:) ']

  # A test that passed can have any name, and a shell shows its commands.
  - name: not-an-alarm
    role: quiet
    triggers: [fail, Fail, FAIL, rror, ERROR]
    start:
      - '^(?:\[(?:ok|skip|ignore)\]: |Running \S+\.m?js\.|%{test_all_progress}\S+ = |Test [Cc]ase ''.*'' (?:started|passed|skipped)|%{sbt_level}- (?!.*\*\*\* FAILED))'
      - '^(?:ok \d|ok - |PASS(?:ED)?\b|Passed |Skipped |SKIP|XFAIL|\[ +(?:OK|RUN|SKIPPED) +\]|=== [A-Z]+ |--- (?:PASS|SKIP)|# Subtest|\xE2(?:\x9C[\x93\x94]|\x88\x9A|\x96\xB6) |\++ |\$ )(?!.*\d (?:fail|error)|.*(?i:failed|failures|errors)\h*[:=]\h*[1-9])'
      - '(?: \.\.\. (?:ok|ignored|skipped.*|expected failure)| (?:PASSED|SKIPPED|XFAIL)(?: .*\])?)$|^not ok .* # (?i:todo|skip)'
      - '%{make_line}.*\(ignored\)$|^(?:warning|note)\b|^\S+:\d+(?::\d+)?: (?:warning|note): '
      - '^# (?:X?FAIL|ERROR): +\d+$|^\xE2\x9C\x96 failing tests:|^(?i:assertions): .*\b0 failed|^Test (?:Suites|Files):? .*\b0 failed'

  - name: stopped-early
    role: stop
    triggers: [stopping after, 'Interrupted', KeyboardInterrupt, INTERNALERROR, ' Exit: ', SKIPPED, not run due to, was canceled,
               'Parse errors: ']
    start:
      - '^!+ .*(?:stopping after|Interrupted|Exit: ).* !+$|^!+ KeyboardInterrupt|^INTERNALERROR>|^KeyboardInterrupt$'
      - '\.{3,} SKIPPED$|tests? (?:was|were) not run due to|^The operation was canceled|^Parse errors: '
    title: the run stopped early, so other tests may fail too

  # Only with --no-fail-fast does Cargo go on to its other targets, and then it counts those that failed.
  - name: cargo-stopped-early
    role: stop
    triggers: 'test failed, to rerun'
    start: '^error: (?:doc)?test failed, to rerun'
    lines: 2000
    through: '^error: \d+ targets? failed'
    unless: '^\h*error: \d+ targets? failed'
    title: Cargo stops at the first target that fails, so others may fail too. Run it with --no-fail-fast

  # Mocha and RSpec do not say that they stopped. Only their command line shows it.
  - name: told-to-stop-early
    role: stop
    triggers: [--bail, --fail-fast]
    start: '^(?:[$>] |\++ |##\[group\]Run |\S*ruby ).*\b(?:mocha|rspec)\b.* --(?:bail|fail-fast)(?:=true|=\d+)?(?: |$)'
    lines: 2000
    through: '^\d+ failing$|^\d+ examples?, \d+ failure'
    find: '^\h*(?<failed>\d+ failing$|\d+ examples?, [1-9]\d* failure)'
    require: failed
    title: the run was told to stop at its first failure, so other tests may fail too

  - name: build-failed
    role: stop
    triggers: [build failed, setup failed, No rule to make, could not compile, COMPILATION ERROR, Failed to execute goal, FAILED TO BUILD,
               overage, (Not Run), 'FAILED: ', Vitest caught, Failed Suites]
    start:
      - '^FAIL\h+\S+ \[(?:build|setup) failed\]|%{make_line}\*\*\* No rule to make|^error: could not compile|^COMPILATION ERROR'
      - '^Failed to execute goal (?!.*(?:surefire|failsafe).*There (?:are|were) test failures)|FAILED TO BUILD$|^\d+ - .* \(Not Run\)'
      - '^FAIL Required test coverage|Coverage failure: |coverage threshold .* not met|^Vitest caught \d+ unhandled|^(?:\xE2\x8E\xAF)+ Failed Suites'
      - '%{ninja_step}(?!\S*(?:[/_]test(?:\.util)?|check[\w-]*)(?: |$))\S*[/.]\S*(?: |$)'

  - name: suite-not-run
    role: stop
    triggers: [' ABORTED ***', '[exception]: ', 'compilation errors', ' did not run']
    start: ['\*\*\* (?:RUN |\d+ SUITES? )?ABORTED \*\*\*', '^\[exception\]: ', '^error: (?:\d+|the following command failed with \d+) compilation errors', '^\d+ did not run$']
    title: some tests did not run, so they may fail too

  - name: gradle-task-failed
    role: stop
    triggers: Execution failed for task
    start: '^Execution failed for task'
    lines: 1
    unless: 'There were failing tests'

  # A Go test program that reaches its end says FAIL itself.
  - {name: go-program-died, role: abort, triggers: FAIL, start: '^FAIL\h+\S+\h+[\d.]+s', before: 3, since: '^(?:FAIL|ok)\h', unless_before: '^FAIL$'}

  - name: run-aborted
    role: abort
    outer: true
    triggers: [Test Run Aborted, forked VM terminated, 'Error 1', Bail out!, crashed while running, Aborted, Segmentation fault,
               Bus error, Killed]
    start: ['^Test Run Aborted', '^Bail out!', '(?:\.\.\. |^[.FEsx]+)(?:Aborted|%{shell_signal})%{shell_end}',
            '^The forked VM terminated', '%{make_line}\*\*\* .* Error (?:124|13[0-9]|143)$', '^worker .* crashed while running']

  # Words that harnesses add to a failure that they have reported.
  - name: recap
    role: recap
    triggers: [fail, Fail, FAIL, rror, ERROR, aborted]
    start:
      - '^(?:FAIL|FAILED|FAILURES!*|(?i:failures)(?: \(\d+\))?:|=+ (?:FAILURES|ERRORS) =+|Failed examples:|Summary of Failures:|Errors:|(?i:Failed tests:)|Tests in error:)$'
      - '^(?:\d+ FAILED TEST(?:S|\(S\))?|\S+: FAILED:|FAILED: false|The following tests FAILED:|Errors while running CTest|Result: FAIL|Test Run Failed\.|There (?:was|were) \d+ (?:failure|error)s?:)$'
      - '^(?:BUILD FAIL(?:ED|URE)\b|FAILURE: Build (?:failed|completed)|Build FAILED\.|Finished: FAILURE|END EXECUTION - FAILED|> There were failing tests)'
      - '^(?:> Task \S*(?i:test)\S* FAILED$|Execution failed for task|Failed to execute goal|To see the full stack trace of the errors|For more information about the errors)|\.{3,} FAILURE \['
      - '^(?:\[doctest\] )?(?i:assertions): |^\[doctest\] Status: FAILURE|^Test (?:Suites|Files):? +\d+ failed|^FAIL +\S+\.[cm]?[jt]sx?\b|^\xE2\x9D\xAF \S+ +\(\d+ tests? |^(?:\xE2\x8E\xAF)+ Failed '
      - '%{make_line}Target .* not remade|^ninja: build stopped|%{ninja_step}\S*(?:test|check)|\(FAILED - \d+\)$|^npm (?:ERR!|error) (?!Lifecycle script|Test failed|Exit status)|^error: test run failed$'
      - '^\S+: FAIL (?:code \d|\xE2\x9C\x96)|^evaluation failed|^Failed \d+/\d+ (?:subtests|test programs)|^Failed tests?: +[\d, -]+$|\(Wstat: |^Use "--rerun-failed'
      - '^The active test run was aborted|^Test host process crashed|^Test \S+ FAILED$|\.xml:\d+: (?:if=|.*[Tt]est)|^Tests? failed\.?$|^Command failed with status|^Cancell?ing due to test failure'
      # regrtest, Node, JavaScriptCore, Swift, Zig, pg_regress, Redis, PHPUnit, sbt and Bazel
      - '^(?:(?:== )?Tests result|Result): [A-Z]|^Total test(?:s| files): |^\d+ re-run tests?|^%{regrtest_clock}Re-running |^\*\* The following JSC|^\d+ failures? found'
      - '^Test Suite ''.*'' failed|^\S+ +Suite .* failed after|^error: the following (?:build |test )?command|^failed command: |^test transitive failure|^\W*(?:mq |tq )?run test'
      - '^# The differences that caused|^!!! WARNING The following tests failed|^ERRORS!$|^(?:\[error\] )?(?:Failed tests:|.*TestsFailedException|Total time: )|\*\*\* \d+ TESTS? FAILED \*\*\*'
      - '^INFO: Build completed, \d+ tests? FAILED|^user command error: '

  # A harness's own count. Each failure can answer for only one of these.
  - {name: junit-class-count, role: count, triggers: 'Tests run: ', start: '%{junit_count}.*Time elapsed', counts: '%{failure_count}', ahead: true}
  - {name: mocha-count, role: count, triggers: ' failing', start: '^\d+ failing$', counts: '%{failure_count}', ahead: true}
  - {name: gtest-count, role: count, triggers: ', listed below', start: '^\[  FAILED  \] (?:\S+: )?\d+ test', counts: '(?<count>\d+) test'}
  - {name: tape-count, role: count, triggers: '# fail ', start: '^# fail +\d+$', lines: 1, counts: '(?:fail|cancelled) +(?<count>\d+)'}
  # Node counts a test again for each group that it is in, and shows that only in TAP.
  - {name: node-count, role: count, triggers: 'ℹ fail ', start: '^\xE2\x84\xB9 fail [1-9]'}
  - {name: unittest-count, role: count, triggers: FAILED (, start: '^FAILED \(\w[\w ]*=\d', counts: '%{failure_count}'}
  - {name: node-runner-count, role: count, triggers: '=== ', start: '^=== \d+ tests? failed', counts: '(?<count>\d+) test'}
  - {name: phpunit-count, role: count, triggers: ', Assertions: ', start: '^Tests: \d+, Assertions: ', counts: '%{failure_count}'}
  - {name: ruby-count, role: count, triggers: ' assertions, ', start: '^\d+ tests, \d+ assertions, ', counts: '%{failure_count}'}
  - {name: scalatest-count, role: count, triggers: 'Tests: succeeded ', start: '^%{sbt_level}Tests: succeeded ', counts: 'failed (?<count>\d+)'}
  # These count complaints, of which a test may have several, and again for each suite around it.
  - {name: swift-count, role: count, outer: true, triggers: [' unexpected) in ', 'Test run with '], start: '^Executed \d+ tests?, with |^\S+ +Test run with ', counts: '(?!)'}
  - {name: zig-count, role: count, triggers: 'Build Summary: ', start: '^Build Summary: ', counts: '(?:tests passed.*?|succeeded(?!.*tests passed.*fail).*?)(?<count>\d+) fail'}
  - {name: go-package-failed, role: count, triggers: FAIL, start: '^FAIL\h+\S+\h+[\d.]+s'}

  # Harnesses of harnesses, and wrappers, count the same failures again.
  - {name: junit-total, role: count, outer: true, triggers: 'Tests run: ', start: '%{junit_count}', counts: '%{failure_count}'}
  - {name: ctest-total, role: count, outer: true, triggers: '% tests passed', start: '^\d+% tests passed', counts: '%{failure_count}'}
  - {name: regrtest-total, role: count, outer: true, triggers: [' failed:', ' failed again:'], start: '^\d+ tests? failed(?: again)?:$', counts: '^(?<count>\d+) tests? failed:'}
  - {name: meson-total, role: count, outer: true, triggers: 'Ok:     ', start: '^Ok: +\d+$', lines: 5, while: '^[A-Z][\w ]+: +\d+$', counts: '%{failure_count}'}
  - {name: automake-total, role: count, outer: true, triggers: Testsuite summary for, start: '^Testsuite summary for', lines: 8, counts: '%{failure_count}'}
  - {name: nextest-total, role: count, outer: true, triggers: 'Summary [', start: '^Summary \[', counts: '%{failure_count}'}
  - {name: bazel-total, role: count, outer: true, triggers: ' out of ', start: '^Executed \d+ out of \d+ test', counts: '(?<count>\d+) fails? '}
  - {name: perl-total, role: count, outer: true, triggers: you failed, start: '^# Looks like you failed \d', counts: 'failed (?<count>\d+)'}
  - {name: perl-script-failed, role: count, outer: true, triggers: 'Dubious, ', start: '^Dubious, test returned'}
  - {name: cargo-total, role: count, outer: true, triggers: [target failed, targets failed], start: '^error: \d+ targets? failed', counts: '(?<count>\d+) target'}
  - {name: cargo-target-failed, role: count, outer: true, triggers: 'test failed, to rerun', start: '^error: (?:doc)?test failed, to rerun'}
  - {name: make-failed, role: count, outer: true, triggers: ': *** ', start: '%{make_line}\*\*\* (?!Waiting for|Deleting|\[.*\] Deleting)'}
  # This counts nothing, but what comes before it is not pytest's.
  - {name: pytest-progress, role: count, outer: true, triggers: '%]', start: '^[.FEsxX]+ +\[ *\d+%\]$', counts: '(?!)'}
  - name: script-failed
    role: count
    outer: true
    triggers: [Lifecycle script, ERR! Test failed, ERR! Exit status, Command failed with exit code, ELIFECYCLE  , rake aborted!, ': exit ']
    start: ['^npm (?:ERR!|error) (?:Lifecycle script|Test failed|Exit status)', '^error Command failed with exit code', '^ELIFECYCLE ', '^rake aborted!', '^\S+: exit -?[1-9]\d* \(']
  - name: step-failed
    role: count
    outer: true
    triggers: [exit code, exited with code, Exited with code, exited with status, 'failed: exit status']
    start: '^(?!heisen: ).*%{exit_status}-?[1-9]'

  # Any other harness: a line that is only a count, or has other counts beside it.
  - name: count
    role: count
    weak: true
    triggers: [fail, Fail, FAIL, rror, ERROR, timed out, crashed]
    start: ['^(?=.*%{failure_count}).*%{other_count}', '^\W*(?:(?i:tests?) )?(?:%{failure_count}\W*)+(?: in [\d.]+ ?\w+.*)?$']
    counts: '%{failure_count}'

  - name: failed
    role: alarm
    triggers: [fail, Fail, FAIL, not ok, rror, ' differ', TIMEOUT, CRASH, undefined reference, not found]
    start:
      - '(?<![\w/.=-])(?:FAIL(?:ED|URE|URES)?|CRASH(?:ED)?)(?![\w/=-]|\.\w)|^TIMEOUT\b|^not ok\b'
      - '(?i)\b(?:tests?|checks?|assertions?|suites?|build|compilation|comparison|verification|lint\w*)\b(?: \S+)? (?:has |have )?failed\b|(?:\.\.\.|\[) ?fail(?:ed)? ?\]?$'
      - '^\S+(?::\d+(?::\d+)?|\(\d+(?:,\d+)?\)): (?:fatal )?error\b|^error(?:\[E\d+\]| [A-Z]+\d+):|: undefined reference to |: (?:command )?not found$'
      - '^(?:Binary f|F)iles .* differ$|^\S+ \S+ differ: '

  # Programs log such lines and go on.
  - name: may-have-failed
    role: alarm
    weak: true
    triggers: [fail, Fail, rror, ERROR, atal, FATAL, '✗ ', '✘ ', '✖ ', '✕ ', '❌ ']
    start: ['^\xE2(?:\x9C[\x95-\x98]|\x9D\x8C) ', '(?i)^(?:[\w.-]+: )?(?:error|fatal|fail(?:ed|ure)?)(?:[:!]| (?!rate|handling))', '(?i)(?<!\b0 |\bno |\bnone )\bfailed[.!]?$']
