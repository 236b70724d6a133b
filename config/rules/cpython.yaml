# CPython's regrtest, and the interpreter's own reports.
patterns:
  regrtest_clock: '\d+:\d\d:\d\d (?:load avg: [\d.]+ )?(?:mem: [\d.]+ \w+ )?'
  regrtest_progress: '(?:%{regrtest_clock})?\[ *\d+(?:/\d+){0,2}\] '
  regrtest_file: '(?:test\.)?test_[\w.]+'
  regrtest_test: '(?<test>%{regrtest_file})'
  regrtest_next: ['^%{regrtest_clock}', '^%{regrtest_progress}test', '^== Tests result']

test_markers:
  - '%{regrtest_progress}%{regrtest_test}(?:$| -- )'
  - '(?:%{regrtest_clock})?Re-running %{regrtest_test} in verbose'
  - '%{regrtest_progress}%{regrtest_file} [a-z]|== Tests result'

rules:
  # With several workers, a file's output follows its verdict.
  - name: regrtest-verdict
    kind: unrecognised
    role: verdict
    triggers: ['] test_', '] test.test_', "31mtest", "33mtest"]
    start: '^%{regrtest_progress}%{regrtest_test} (?:failed|crashed|timed out|worker (?:non-zero|bug)|process crashed)'
    lines: 2000
    until: '%{regrtest_next}'
    outer: true
    key: test
    title: '{test} failed'

  - name: regrtest-sequential-verdict
    kind: unrecognised
    role: verdict
    triggers: ['test test_', 'test test.test_', ' failed (env changed)']
    start: ['^test %{regrtest_test} (?:failed|crashed)', '(?:^| -- )%{regrtest_test} failed \(env changed\)']
    outer: true
    key: test
    title: '{test} failed'

  - name: regrtest-summary-verdict
    kind: unrecognised
    role: verdict
    triggers: ['1 test failed', 1 test altered]
    start: '^1 test (?:failed|altered the execution environment).*:$'
    lines: 1
    find: '\n\h*%{regrtest_test}$'
    require: test
    outer: true
    key: test
    title: '{test} failed'

  - name: regrtest-leak
    role: check
    triggers: ' leaked ['
    start: '^(?<test>\S+) leaked \[[-\d, ]+\] (?<what>[a-z ]+), sum=\d+$'
    key: test
    title: '{test} leaks {what}'

  - name: regrtest-environment
    role: error
    triggers: 'Warning -- '
    start: '(?:^|\.\.\. )Warning -- (?=\S)(?<message>(?<gist>.+))'
    lines: 100
    while: '^Warning --'
    # These lines may hold the whole environment.
    until: '^Warning -- +(?:Before|After):'
    key: [test, gist]
    title: '[{test} ]changed the environment: {message}'

  - name: regrtest-worker-timeout
    kind: timeout
    role: hang
    triggers: ' timed out ('
    start: '^%{regrtest_progress}%{regrtest_test} timed out \('
    key: test
    title: 'The test timed out: {test}'

  - name: regrtest-worker-signal
    kind: signal
    role: signal
    triggers: '(Exit code '
    start: '^%{regrtest_progress}%{regrtest_test} .*?\(Exit code (?:-(?<signal>\d+)|(?<signal>32212\d+))'
    weak: true
    key: [signal, test]
    title: '{signal} in {test}'

  # The main thread is dumped last, and its outermost test function is the one that hung. Under pytest a dump
  # does not end the test.
  - name: faulthandler-timeout
    kind: timeout
    role: hang
    triggers: 'Timeout ('
    start: '(?:^|\.\.\. )Timeout \(\d+:\d\d:\d\d(?:\.\d+)?\)!$'
    lines: 1000
    while: ['^(?:File "|(?:Current t|T)hread 0x|Stack \(most|<no Python frame>|Garbage-collecting|\.\.\.$|$)']
    unless: '[/\\]_pytest[/\\]'
    find:
      - '(?s:.*)File "(?![^"]*libregrtest)(?<file>[^"]+)", line \d+,? in (?<case>test\w*)$'
      - '(?s:.*)File "[^"]*[/\\]test[/\\](?<test>test_\w+)'
    key: [case|test, file]
    title: 'The test timed out[: {case} in {file}][ ({test})]'

  # _PyObject_ASSERT(), with a condition or with only a message
  - name: python-object-assert
    kind: c-assert
    triggers: [': Assertion "', ': Assertion failed']
    start: '(?<![^\s''"])(?<file>%{path}\.[ch]):\d+: (?<function>\w+): Assertion (?:"(?<expression>.*)" failed|failed: (?<expression>[^(]+)$)'
    key: [expression, file, function]
    title: "Assertion '{expression}' failed in {function} at {file}"

  # Py_FatalError() names its caller, and any Python code may lead there.
  - name: python-runtime-error
    role: crash
    triggers: 'Fatal Python error: '
    start: 'Fatal Python error: (?<function>\w+): (?<message>(?<gist>.+))'
    unless: '\A.*(?:_PyObject_AssertFailed|Cannot recover from stack overflow|Unrecoverable stack overflow)'
    lines: 40
    key: [function, gist]
    title: 'Fatal Python error in {function}: {message}'

  - {name: regrtest-failed, role: failed, triggers: ['Result: FAILURE', 'Result: ENV CH', 'result: FAILURE', 'result: ENV CH'], start: '^(?:Result|(?:== )?Tests result): (?!.*then SUCCESS)(?:FAILURE|ENV CHANGED)'}
  - {name: regrtest-passed, role: passed, triggers: 'esult: SUCCESS', start: '^(?:Result|(?:== )?Tests result): SUCCESS'}
  - {name: regrtest-rerun-passed, role: job-passed, triggers: ' then SUCCESS', start: '^(?:Result|(?:== )?Tests result): [A-Z ,]+ then SUCCESS'}
  - {name: regrtest-no-tests, role: no-tests, triggers: 'esult: NO TEST', start: '^(?:Result|(?:== )?Tests result): NO TESTS? R[AU]N', title: regrtest ran no tests}
