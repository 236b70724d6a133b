# JavaScriptCore and WTF. run-jsc-stress-tests puts a test and its mode before each line of the test's output.
patterns:
  jsc_run: '(?<test>[\w.-]+/[\w./-]+?\.m?js)\.[a-z][\w.-]*'
  wtf_failure: '(?:(?:DFG |RELEASE_)?ASSERTION FAILED: (?:(?<message>(?<gist>[A-Za-z][\w-]* [a-z][\w-]*\b.*))|(?<expression>.+))|(?<expression>SHOULD NEVER BE REACHED))$'
  wtf_margin: '\h*(?:\S+\.m?js\.\S+: )?'
  wtf_place: '^%{wtf_margin}(?<file>\S.*?)\(\d+\) : (?<function>.+)'
  # Any caller's mistake fails in the same line of a container.
  wtf_caller: '[/\\]wtf[/\\]\w+\.h\(\d+\) : .*\n(?:.*\n)*?%{wtf_margin}\d+ +0x\w+ (?![^(\n]*?(?<![<\w])(?<!, )(?:WTF|std::))(?<symbol>.+)'

rules:
  - name: jsc-assert
    kind: wtf-assert
    triggers: ['ASSERTION FAILED: ', SHOULD NEVER BE REACHED]
    start: '^%{jsc_run}: %{wtf_failure}'
    lines: 40
    until: '^(?:FAIL: |Running )'
    find: ['%{wtf_place}', '%{wtf_caller}']
    require: file
    key: [expression|gist, file, function, symbol]
    title: "Assertion '{expression}{message}' failed in {function} at {file}[, called from {symbol}]"

  - name: wtf-assert
    triggers: ['ASSERTION FAILED: ', SHOULD NEVER BE REACHED]
    start: '(?:^|STDERR: )%{wtf_failure}'
    lines: 40
    find: ['%{wtf_place}', '%{wtf_caller}']
    require: file
    key: [expression|gist, file, function, symbol]
    title: "Assertion '{expression}{message}' failed in {function} at {file}[, called from {symbol}]"

  # The shell ends a test that hangs by crashing.
  - name: jsc-timeout
    kind: timeout
    triggers: ': Timed out after '
    start: '^%{jsc_run}: Timed out after [\d.]+ seconds'
    key: test
    title: 'The test timed out: {test}'

  - name: jsc-crash
    kind: signal
    role: crash
    triggers: 'ERROR: Unexpected exit code: 13'
    start: '^%{jsc_run}: ERROR: Unexpected exit code: (?<signal>13[2-9])$'
    weak: true
    key: [signal, test]
    title: '{signal} in {test}'

  - name: jsc-exception
    role: check
    triggers: ': Exception: '
    start: '^%{jsc_run}: Exception: (?:(?<type>\w*Error): )?(?<message>(?<gist>.+))'
    lines: 20
    until: '^(?:FAIL: |Running )'
    through: 'ERROR: Unexpected exit code'
    key: [test, type, gist]
    title: '{test} threw [{type}: ]{message}'
