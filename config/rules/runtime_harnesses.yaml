# The harnesses of runtimes' own tests: jtreg, TKG and the wrapper scripts of dotnet/runtime.
test_markers:
  - 'TEST: (?<test>\S+\.(?:java|sh|html)(?:#\S+)?)$'
  - 'Test results: '

rules:
  - name: jtreg-no-tests
    role: no-tests
    triggers: ['Test results: no tests', 'Test results: did not', 'Test results: skipped', 'Error: Cannot find file: ']
    start: '^Test results: (?:no tests selected|(?:did not [a-z ]+|skipped): \d+$)|^Error: Cannot find file: \S+\.(?:java|sh|html)\b'
    title: jtreg selected no test

  - name: tkg-no-tests
    role: no-tests
    triggers: 'EXECUTED: 0 '
    start: '^TOTAL: \d+ +EXECUTED: 0 '
    title: TKG skipped every test

  - name: coreclr-skipped
    role: no-tests
    triggers: SKIPPING EXECUTION
    start: '^SKIPPING EXECUTION BECAUSE'
    title: the test's wrapper script skipped it

  - {name: coreclr-passed, role: passed, triggers: END EXECUTION - PASSED, start: '^END EXECUTION - PASSED'}
