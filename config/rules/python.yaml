patterns:
  python_type: '(?:[\w<>]+\.)*(?<type>[A-Za-z_]\w*)'
  # The standard library, installed or in CPython's tree, but not its tests
  python_library: '[ /](?:(?:Lib/|lib(?:64)?/python[\d.]+t?/)(?!test/(?!support/|libregrtest/))|lib/(?:unittest|asyncio)/|(?:site|dist)-packages/|<frozen )'
  pytest_header: '^_+ (?:ERROR (?:at \w+ of|collecting) |\[doctest\] )?(?<test>[^\s_].*?|_+[^\s_].*?) _+$'
  pytest_end: ['^_+ \S*[^\s_].* _+$', '^={3,} ', '^-+ Captured ']
  pytest_summary: '^(?:=+ )?(?=\d+ [a-z]+.* in [\d.]+ ?s)'

stacks:
  python:
    frame:
      - '(?:\| +)?File "(?<file>.+)", line \d+,? in (?<function>\S+)(?:\n\h*+(?:\| +)?+(?!File "|\[Previous)(?<statement>.+))?'
      # pytest's short and long styles
      - '(?<file>\S+\.py):\d+: in (?<function>\S+)(?:\n\h++(?!\S+\.py:\d|E   )(?<statement>.+))?'
      - '(?=(?:>\h+)?(?:async )?def (?<function>\w+)\()(?:.*\n)*?\h*>\h+(?<statement>.+)\n(?:.*\n)*?\h*(?<file>\S+\.py):\d+:(?: \w+)?$'
    drop: '[<>]'
    overflow: 'RecursionError: maximum'
    innermost_last: true
    with_file: true
    # A project's own assert_equal() fails for every test that calls it.
    skip: ['%{python_library}', '^_?assert_?(?i:(?:not_?)?(?:equals?|true|false|in|raises\w*|greater\w*|less\w*)) @']
  python_dump:
    frame: 'File "(?<file>.+)", line \d+,? in (?<function>\S+)'
    with_file: true
    skip: '%{python_library}'

rules:
  # Of chained exceptions, the first is the root cause.
  - name: python-exception
    role: error
    triggers: Traceback (most recent call last)
    start: '^(?:[+|] |test \S+ (?:failed|crashed) -- )?(?:Exception Group )?Traceback \(most recent call last\):'
    lines: 600
    indented: true
    while: ['^[\w.]+(?::|$)', '^Traceback \(most', '^During handling of', '^The above exception', '^File "']
    until: ['^%{regrtest_clock}', '^(?:ERROR|FAIL|INFO|WARNING|DEBUG|Finished):', '^(?:OK|FAILED)\b']
    find:
      - '\A(?<stack>(?<margin>\h*)\S.*\n(?:\k<margin>\h.*\n|\n)++)\k<margin>%{python_type}(?:: ?(?<message>.*))?$'
      - '\A(?<stack>(?:.*\n)+?)[\h|]*%{python_type}(?<=Error|Exception)(?:: ?(?<message>.*))?$'
      - '(?s:.*)^\h*(?:During handling of|The above exception).*\n\n.*\n(?:\h*File .*\n(?:\h\h.*\n)*?)+\h*(?:\w+\.)*(?<outer>[A-Z]\w*)(?:: |$)'
    stack: python
    require: type
    key: [type, frames|message, statement]
    key_if_generic: test
    title: '[{outer} caused by ]{type}[ in {frames}][: {message}][, at `{statement}`]'

  - name: pytest-exception
    kind: python-exception
    role: check
    triggers: 'E   '
    start: '^E {3,}\S'
    before: 400
    since: ['%{pytest_end}', '^E {3,}', '^During handling of', '^The above exception']
    lines: 400
    until: ['%{pytest_end}', '^During handling of', '^The above exception']
    find:
      - '\A\h*E +(?!assert )%{python_type}(?:: ?(?<message>.*))?$'
      - '\A\h*E +(?<message>assert .*)'
    defaults: {type: AssertionError}
    stack: python
    require: frames
    key: [type, frames, statement]
    title: '{type} in {frames}[: {message}][, at `{statement}`]'

  - name: python-fatal-error
    role: crash
    triggers: ['Fatal Python error: ', 'Windows fatal exception: ']
    start: '(?:Fatal Python error|Windows fatal exception): (?!code 0x)(?<message>.+)'
    lines: 200
    find: '^\h*(?:Current thread 0x|Stack \(most).*\n(?<stack>(?:\h*\S.*\n)+)'
    stack: python_dump
    key: [message, frames]
    key_if_generic: test
    title: 'Fatal Python error: {message}[ in {frames}][ ({test})]'

  - name: pytest-report
    kind: unrecognised
    role: verdict
    triggers: ['___ ', '_ test', '_ Test']
    start: '^(?=.{60})(?=.*(?i:test))%{pytest_header}'
    lines: 1000
    until: ['^_+ \S*[^\s_].* _+$', '^={3,} ']
    key: test
    title: '{test} failed'

  - name: pytest-verdict
    kind: unrecognised
    role: verdict
    triggers: [FAILED, ERROR test]
    start: ['^(?:\[gw\d+\] \[ *\d+%\] )?(?:FAILED|ERROR) (?<test>[^\s\[]+::[^\s\[]+(?:\[.*?\])?)(?: |$)', '^(?<test>\S+::\S.*?) FAILED\b']
    parts: [' - (?<name>[\w.]+(?=:))', '(?: -|(?<=\w):) (?<gist>.+)']
    key: test
    title: '{test} failed'

  - name: unittest-verdict
    kind: unrecognised
    role: verdict
    triggers: ['FAIL: ', 'ERROR: ']
    start: '^(?:FAIL|ERROR): (?<test>\w+) \((?<suite>[\w.]+?)(?:\.\k<test>)?\)'
    lines: 600
    until: ['^={20,}$', '^Ran \d+ test']
    parts: '\A[^)]*\) (?<name>[(\[].*)'
    key: [suite, test]
    title: '{suite}.{test} failed'

  - name: doctest-verdict
    kind: unrecognised
    role: verdict
    triggers: 'Failed example:'
    start: '^Failed example:$'
    before: 1
    find_before: ', line \S+, in (?<test>\S+)$'
    lines: 200
    indented: true
    while: '^(?:Exception raised|Expected|Got)'
    require: test
    key: test
    title: '{test} failed'

  - {name: pytest-passes, role: harmless, triggers: ['= PASSES =', '= XFAILURES =', '= XPASSES =', '= RERUNS ='], start: '^=+ [A-Z]+ =+$', lines: 2000, until: ['^={3,} ', '%{pytest_summary}']}
  - {name: pytest-no-tests, role: no-tests, triggers: [no tests ran, 'ERROR: not found: '], start: ['^(?:=+ )?no tests ran', '^ERROR: not found: '], title: pytest found no tests to run}
  - {name: pytest-all-skipped, role: no-tests, triggers: [' skipped', ' deselected'], start: '%{pytest_summary}(?!.*\d (?:x?passed|x?failed|error))', title: pytest skipped or deselected every test}
  - {name: pytest-failed, role: failed, triggers: [' failed', ' error in ', ' errors in '], start: '%{pytest_summary}.*\d (?:failed|error)'}
  - {name: pytest-passed, role: passed, triggers: [' passed', ' xfailed'], start: '%{pytest_summary}.*\d (?:passed|xfailed)'}
  - {name: unittest-no-tests, role: no-tests, triggers: Ran 0 tests, start: '^Ran 0 tests', title: unittest ran no tests}
  - {name: unittest-all-skipped, role: no-tests, triggers: [' tests in ', ' test in '], start: '^Ran \d+ tests? in', lines: 2, find: 'Ran (?<count>\d+) .*\n\n\h*(?<all>OK) \(skipped=\k<count>\)', require: all, title: unittest skipped every test}
  - {name: unittest-passed, role: passed, triggers: [' tests in ', ' test in '], start: '^Ran [1-9]\d* tests? in', lines: 2, find: '^\h*(?<ok>OK)\b', require: ok}
  - {name: unittest-failed, role: failed, triggers: FAILED (, start: '^FAILED \((?:failures|errors)='}
