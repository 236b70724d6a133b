# Test harnesses: which test is running, which failed, and how the run went.
patterns:
  # What leads up to a line of a test's first failure
  gtest_first: '\A.*?(?:: Failure\n|: error: )(?:(?!.*(?:: Failure$|\): error: )).*\n)*?\h*'
  ctest_test: 'Test +#\d+: (?<test>\S.*?) \.{2,} *'
  meson_test: '^\d+/\d+ (?:\S+ / |\S+:)?(?<test>\S.*?) +(?=(?:FAIL|ERROR|TIMEOUT) +[\d.]+s)'
  meson_failures: '^\h*(?:Fail|Unexpected Pass|Timeout): +[1-9]'
  ctest_next: ['^Start +\d+: ', '^\d+/\d+ +Test +#', '^\d+% tests passed']

test_markers:
  - '\[ RUN +\] (?<test>\S+)'
  - '=== (?:RUN|CONT|NAME) +(?<test>\S+)'
  - 'Running test:? (?<test>\S+)(?: \.\.\.)?$'
  - '\*{5} (?<test>[\w.]+)$'
  - '(?:\S+: )?\[Long Running Test\] ''(?<test>.+)'', Elapsed'
  - 'test (?<test>\S+)(?: - should panic)? \.\.\.(?! ok| ignored| FAILED| bench)'
  - '(?<test>\S+\.py::\S+)(?:$| Fatal)'
  - '(?<test>test\w*) \((?<suite>[\w.]+?)(?:\.test\w*)?\) \.\.\.(?! ok| skipped)'
  - '(?:# [Rr]unning|\[ *(?i:run|start) *\]|Starting) (?<test>[\w.:/-]+)(?<!:)$'
  - '(?i:failed test|Test failure): (?<test>\S+)$'
  # A test has ended.
  - '\[ +(?:OK|FAILED|SKIPPED|PASSED) +\]|--- (?:PASS|SKIP|FAIL)|(?:Passed|Failed) |(?:not )?ok\b|\[pass\]|test result: |Finished: |\S+_(?:PASSED|FAILED)$|FAIL\t'

test_decorations:
  # Arguments, the index of a case, Go's subtests, the file before a description, and the ending of a file's name
  - '(?<=\S)(?:%{g_brackets}(?=,? [A-Za-z])(*SKIP)(*FAIL)|[(\[].*)'
  - '^[a-z\d]+/\d+$(*SKIP)(*FAIL)|(?:/\d+)+(?=\.|$)'
  - '^\S+[. ](?=(?:Test|Fuzz|Example)\w*/)'
  - '\b(?:Test|Fuzz|Example)(?!s?/)\w+\K/.*'
  - '^\S+\.(?:bats|(?:test|spec)\.[cm]?[jt]sx?)(?:\.| > )'
  - '\.(?:py|sh|cmd|dll|exe|ll|c|cpp|[cm]?js|java)\b'
  - '^\S+\K\.(?:t|go|lua|rb|[jt]sx|ts|tcl|phpt?|jl|ml|rs|dart|swift|cc|exs?|pl|html)$'
  - '^\S+/\S+\K\.(?:scala|kt|sql|test|exp|nim|zig|hs|erl|d|R|ps1|json|ya?ml|txt|wast)$'
  # Jest's console has this after each group, and its result file does not.
  - '(?<= )\xE2\x80\xBA '

rules:
  - name: gtest
    role: check
    triggers: [': Failure', '): error: ']
    start: ['^(?:unknown file|(?<file>.+?):\d+): Failure$', '^(?<file>.+?)\(\d+\): error: (?=Expected|Value of|Failed)']
    lines: 200
    until: '^\[ +(?:OK|RUN) +\]'
    # With --gtest_brief, only the verdict names the test.
    through: '^\[  FAILED  \]'
    find:
      - '^\h*\[  FAILED  \] (?<test>[A-Za-z_][^\s,]*)'
      # With --gtest_throw_on_failure
      - '^\h*(?:terminate called|.*terminating) .*(?<fatal>GoogleTestFailureException)'
      - '%{gtest_first}Expected equality of these values:\n\h*(?<expression>.+)\n(?:\h*Which is.*\n)?\h*(?<other>.+)'
      - '%{gtest_first}Value of: (?<expression>.+)'
      - '%{gtest_first}Expected: (?<expression>.+?)(?:, actual: .*)?$'
      - '\A.*?(?:Failure\n|error: )(?:\h*Failed$\n?)?+\h*+(?!Expected|Value of|\[  FAILED  \])(?<message>(?<gist>.+))'
    parts: '\n.*: Failure\n\h*(?:Expected equality.*\n\h*)?(?<name>.+?)(?:, actual: .*)?$'
    key: [test, file, expression|gist, other]
    title: '[{suite}.]{test} failed[ in {file}][: {expression}][ == {other}][: {message}]'

  # A death test quotes the crash that it asked for.
  - {name: gtest-death, role: harmless, triggers: '[  DEATH   ]', start: '\[  DEATH   \]'}

  - name: cmocka
    role: check
    triggers: '[  ERROR   ] --- '
    start: '^\[  ERROR   \] --- (?<message>.*)'
    lines: 20
    until: '^\[  FAILED'
    find: '(?<file>%{path}):\d+: error: Failure!'
    key: [test, file]
    title: '{test} failed[ in {file}][: {message}]'

  - name: catch2
    role: check
    triggers: [FAILED, ' is NOT correct!']
    start:
      - '^(?<file>.+?)(?::\d+|\(\d+\)): FAILED:$'
      - '^(?<file>.+?)(?::\d+|\(\d+\)): (?:FATAL )?ERROR: (?<expression>.+) is NOT correct!'
    before: 30
    since: '^~{20,}$'
    lines: 200
    until: '^[-=]{20,}$'
    find: ['\A.*FAILED:\n\h*(?<expression>[A-Z_]+\(.*)', '\A.*FAILED:\n\h*+(?![A-Z_]+\()(?<message>.+)']
    find_before: ['(?s:.*)^\h*-{20,}\n\h*(?<test>[^\s-].*)\n(?:\h+\S.*\n)*?\h*-{20,}$', '(?s:.*)TEST CASE: +(?<test>.+)']
    key: [file, expression|message]
    generic: '\( ?false ?\)|exception'
    key_if_generic: test
    title: '[{test}: ]{expression}{message} failed in {file}'

  - name: verdict-with-output
    kind: unrecognised
    role: verdict
    triggers: ['[FAIL]', 'not ok ', FAILED]
    start:
      # xunit, TAP with the times that Bats and pg_regress add, Gradle
      - '^(?<test>\S.*?) \[FAIL\]$'
      - '^not ok \d+(?: +[-+])? (?!.*# (?i:todo|skip))(?<test>\S.*?)(?: in \d+ms|\h+\d+ ms)?(?: #.*)?$'
      - '^(?<suite>[\w.$]+) > (?:.+ > )?(?<test>.+?) FAILED$'
    lines: 400
    indented: true
    while: '^# +\(?(?:from function|in test file) '
    find: '\A.* FAILED\n\h*(?<message>\S.*)'
    key: [suite, test]
    title: '[{suite}.]{test} failed[: {message}]'

  - name: junit-verdict
    kind: unrecognised
    role: verdict
    triggers: ['<<< FAILURE', '<<< ERROR', ') test', 'Test)', 'Tests)', 'IT)', 'Case)', 'Spec)', 'MethodSource [', 'Testcase: ']
    start:
      - '^(?:\d+\) (?=\S+$)|(?=.*<<< (?:FAILURE|ERROR)))(?<test>[\w$]+(?:\[.*\])?)\((?<suite>[\w$]+(?:\.[\w$]+)*)\)(?: +Time elapsed|$)'
      - '^(?!.*Tests run: )(?<test>\S.*?)(?: --)? +Time elapsed: .*<<< (?:FAILURE|ERROR)'
      - '^MethodSource \[className = ''(?<suite>[^'']+)'', methodName = ''(?<test>[^'']+)'
      - '^Testcase: (?<test>[\w$]+(?:\[.*\])?)\((?<suite>[\w$.]+)\):\h+(?:FAILED|Caused an ERROR)'
    lines: 5
    until: ['^\d+\) ', '<<< ', '^at ', '^Testcase: ']
    key: [suite, test]
    title: '[{suite}.]{test} failed'

  - name: verdict
    kind: unrecognised
    role: verdict
    triggers: [' FAILED', "Failed test '"]
    start:
      # GoogleTest and cmocka, Perl's Test::More, tcltest
      - '^\[  FAILED  \] (?<test>[A-Za-z_][^\s,]*)'
      - '^# +Failed test ''(?<test>.+)''$'
      - '^==== (?<test>\S+) FAILED$'
    key: [suite, test]
    title: '[{suite}.]{test} failed'

  # These are all that a result file holds of the verdict, and so name no test.
  - name: filed-verdict
    kind: unrecognised
    role: verdict
    triggers: ['in test file ', ': DocTestFailure']
    start: ['^\(?in test file \S+\.bats, line \d+\)', '^\S+:\d+: DocTestFailure$']
    key: test
    title: '[{test} ]failed'

  - name: bazel-verdict
    kind: unrecognised
    role: verdict
    triggers: ['FAIL: //', 'FAIL: @']
    start: '^FAIL: (?<test>@*[\w~+.-]*//\S+) \('
    lines: 2000
    until: ['^(?:FAIL|PASS|FLAKY|TIMEOUT): \S*//', '^={80}$', '^Target //', '^INFO: (?:Found|Elapsed)']
    outer: true
    key: [suite, test]
    title: '[{suite}.]{test} failed'

  - name: program-verdict
    kind: unrecognised
    role: verdict
    triggers: [FAILED, 'FAIL: ', Failed test]
    outer: true
    start:
      # OpenJ9, lit, JavaScriptCore, Automake, CoreCLR, Bazel
      - '^(?<test>\S+)_FAILED$'
      - '^FAIL: \S+ :: (?<test>\S+)'
      - '^FAIL: %{jsc_run}$'
      - '^FAIL: (?<test>[\w./-]+)$'
      - '^Failed test: (?<test>\S+)$'
      - '^(?<test>@?//\S+) +FAILED in '
    key: [suite, test]
    title: '[{suite}.]{test} failed'

  - name: ctest-verdict
    kind: unrecognised
    role: verdict
    triggers: ['***Failed', '***Excep', '***Timeout']
    start: '^\d+/\d+ +%{ctest_test}[\w ]*\*\*\*'
    lines: 1000
    until: '%{ctest_next}'
    outer: true
    # As if the test had been run by itself
    find: ['\n%{alarming_line}', '\n%{worrying_line}', '(?s:.*)\n%{any_line}']
    key: [suite, test, message]
    title: '[{suite}.]{test} failed[: {message}]'

  - name: meson-verdict
    kind: unrecognised
    role: verdict
    triggers: ['s   exit status ', 's   killed by signal ', 's   (exit status ']
    start: '%{meson_test}'
    lines: 1000
    until: ['^\d+/\d+ ', '^Summary of Failures:', '^Ok: +\d']
    outer: true
    find: ['\n%{alarming_line}', '\n%{worrying_line}', '(?s:.*)\n%{any_line}']
    key: [suite, test, message]
    title: '[{suite}.]{test} failed[: {message}]'

  - {name: meson-all-skipped, role: no-tests, triggers: 'Ok:     ', start: '^Ok: +0$', lines: 5, unless: '%{meson_failures}', title: Meson skipped every test}
  - {name: meson-passed, role: passed, triggers: 'Ok:     ', start: '^Ok: +[1-9]\d*$', lines: 5, unless: '%{meson_failures}'}
  - {name: meson-no-tests, role: no-tests, triggers: [No suitable tests defined, No tests defined], start: '^No (?:suitable )?tests defined', title: Meson found no tests to run}

  - name: no-tests
    role: no-tests
    triggers: [' 0 tests', ' 0 test(s)', No tests were, No tests to run, No test matches, No test is available, No test cases matched,
               No tests ran, Tests are skipped, 'Tests run: ', 'Total: ', Executed 0 out of, ':test ',
               'Result: NOTESTS']
    start:
      - '^\[  PASSED  \] 0 test'
      - '^No tests were found|No tests were executed|^No tests to run|^Tests are skipped|^No tests ran|^Result: NOTESTS'
      - '^No test (?:matches the given|is available in|cases matched)'
      - '^Tests run: (?<count>\d+), Failures: 0, Errors: 0, Skipped: \k<count>\b'
      - 'Total: +(?<count>\d+), Errors: 0, Failed: 0, Skipped: \k<count>\b|^\S+ +Total: 0$'
      - '^(?:Passed|Skipped)! +- Failed: +0, Passed: +0,'
      - '^Executed 0 out of \d+ tests?: \d+ tests? pass'
      - '^> Task \S*:test (?:UP-TO-DATE|FROM-CACHE|NO-SOURCE)'
    title: no test matched, or all were skipped or cached

  - name: tests-failed
    role: failed
    triggers: ['Tests run: ', 'Total: ', Failed!, '% tests passed', FAILED, BUILD FAILURE, 'Finished: FAILURE',
               'Finished: UNSTABLE', 'Result: FAIL', 'Sanitizer: reported', ' locally.', ' remotely.']
    start:
      - '^Tests run: \d+, +(?:Failures: [1-9]|Failures: 0, Errors: [1-9])'
      - 'Total: +\d+, Errors: (?:[1-9]|0, Failed: [1-9])'
      - '^Failed! +- |^\d+% tests passed, [1-9]|^END EXECUTION - FAILED|^BUILD FAIL|^Finished: (?:FAILURE|UNSTABLE)|^Result: FAIL$'
      - '^\w+Sanitizer: reported \d+ warnings|^Executed \d+ out of .* fails? (?:locally|remotely)'

  - name: tests-passed
    role: passed
    triggers: ['[  PASSED  ]', 'Tests run: ', 'Total: ', Passed!, 100% tests passed, All tests passed, 'OK (', _PASSED,
               EXECUTION - PASSED, 'Status: SUCCESS', 'Result: PASS', Test Run Successful, ' 0 tests failed',
               '> Task :', ' out of ']
    start:
      - '^\[  PASSED  \] [1-9]|^Tests run: [1-9]\d*, Failures: 0, Errors: 0|Total: +[1-9]\d*, Errors: 0, Failed: 0'
      - '^Passed! +- |^100% tests passed|^All tests passed|^OK \([1-9]\d* tests?\)|^\S+_PASSED$|^END EXECUTION - PASSED'
      - '^\[doctest\] Status: SUCCESS|^Result: PASS|^Test Run Successful|^\[ +0 tests failed'
      - '^> Task \S*:test$|^Executed [1-9]\d* out of \d+ tests?: \d+ tests? pass(?:es)?\.'

  # A home-made harness counts its tests in words of its own.
  - name: own-tests-passed
    role: passed
    triggers: ['ailed: 0', 'ailures: 0', 'ailed=0', ' 0 failed', ' 0 failures', 'tests passed', 'checks passed']
    start:
      - '(?i)^(?=.*(?:\b[1-9]\d* (?:passed|tests?|examples?)\b|(?:passed|total|run)(?:: *|=)[1-9])).*(?:\b0 fail|fail\w+(?:: *|=)0\b)'
      - '(?i)\b(?:all(?: [1-9]\d*)?|(?<count>[1-9]\d*)(?:/| of )\k<count>)(?: \w+)? (?:tests|checks) passed'
    unless: ['(?i)\bnot all\b', '(?i)\b0 passed|passed: +0\b|skipped: +[1-9]|\b[1-9]\d* (?:fail|error)\w*+(?![:=])|(?:fail\w+|errors?)(?:: *|=)[1-9]']

  # GitHub and Azure say nothing of a step that passed, and give the exit status of one that failed before this.
  - name: step-ended
    role: step-ended
    triggers: ['##[section]Finishing: ', Post job cleanup., Cleaning up orphan processes, ' with code 0', 'exit code 0']
    start:
      - '^(?:##\[section\]Finishing: |Post job cleanup\.|Cleaning up orphan processes)'
      - '^Process (?:exited with|completed with exit|finished with exit) code 0\b'

  # The harness says so afterwards if some other test failed for good. CTest, Surefire, nextest, Bazel.
  - name: retry-passed
    role: job-passed
    triggers: ['.   Pass', ', Flakes: ', ' flaky)', ' FLAKY, failed in']
    start:
      - '^%{ctest_test}Passed '
      - '^Tests run: \d+, Failures: 0, Errors: 0, Skipped: \d+, Flakes: '
      - '^Summary \[.*\d flaky\)(?:, \d+ skipped)?$'
      - '^@*\S*//\S+ +FLAKY, failed in'

  - name: job-passed
    role: job-passed
    triggers: ['Finished: SUCCESS', Job succeeded, Your build exited with 0]
    start: '^(?:Finished: SUCCESS|Job succeeded|Done\. Your build exited with 0\.)$'
