# Node's own runner, tools/test.py: its TAP, the result file made from that, and its console.
rules:
  - name: node-runner-verdict
    kind: unrecognised
    role: verdict
    triggers: ['=== release ', '=== debug ']
    start: '=== (?:release|debug) \S+ (?:\[negative\] )?===$'
    lines: 2000
    until: ['=== (?:release|debug) ', '^===$', '^\[\d+:\d\d\|%']
    find: '\A.*\n\h*Path: (?<test>\S+)'
    require: test
    key: [suite, test]
    title: '[{suite}.]{test} failed'

  - name: node-runner-timeout
    kind: timeout
    role: hang
    triggers: ['severity: fail', '--- TIMEOUT ---']
    start: ['^severity: fail$', '^(?<timeout>--- TIMEOUT ---)$']
    lines: 3
    find: '^\h*stack: \|-\n\h*(?<timeout>timeout)$'
    require: timeout
    key: test
    title: 'The test timed out[: {test}]'

  - name: node-runner-signal
    kind: signal
    role: signal
    triggers: ['severity: crashed', '--- CRASHED']
    start: ['^severity: crashed$', '^--- CRASHED (?:\(Signal: (?<signal>\d+)\) )?---$']
    before: 1
    lines: 1
    find: 'exitcode: -?(?<signal>\d+)'
    find_before: 'exitcode: -?(?<signal>\d+)'
    defaults: {signal: Crash}
    weak: true
    key: [signal, test]
    title: '{signal}[ in {test}]'

  - name: node-must-call
    role: check
    triggers: ' function calls. Expected '
    start: '^Mismatched (?<callback>.+?) function calls\. Expected (?:exactly|at least) \d+, actual \d+'
    lines: 30
    indented: true
    key: [test, callback]
    title: '[{test}: ]{callback} was not called as often as it must be'
