# Zig's panics, `zig test` and `zig build test`.
patterns:
  zig_test: '(?:Test \[\d+/\d+\]|\d+/\d+) (?<test>(?:\S+\.)?(?:test|decltest)[._ ].*?)\.\.\. ?'
  zig_next: ['^(?:run test\S*: )?error: (?!while executing)', '^Build Summary: ', '^%{zig_test}', '^\d+ passed; ', '^failed command: ']
  # After a crash, but not after a mere failure, this names the test that was running.
  zig_crashed_test: 'while executing test ''(?<test>.+)'', the following command'

test_markers:
  - '%{zig_test}(?!OK$|SKIP$)'
  - '(?:run test\S*: )?error: ''(?<test>.+)'' (?:terminated|exited)'

stacks:
  zig:
    frame: '(?:.*?(?:failed: |leaked: ))?(?<file>(?:[A-Za-z]:)?[^\s:]+\.zig):\d+:\d+: 0x[0-9a-f]+ in (?<function>.+?)(?: \([^()]*\))?$'
    drop: ['__anon_\d+', '^(?:decl)?test[. ].*']
    with_file: true
    skip: '/(?:lib|zig)/(?:std|compiler)/|/test_runner\.zig'

rules:
  - name: zig-panic
    triggers: [' panic: ', ' at address 0x']
    start: ['thread \d+ panic: (?<message>(?<gist>.+))', '(?:^|\.\.\. ?|^error: )(?<message>(?<gist>Segmentation fault|Illegal instruction|Bus error|Arithmetic exception)) at address 0x\w+$']
    lines: 400
    until: '%{zig_next}'
    find: '%{zig_crashed_test}'
    stack: zig
    key: [gist, frames]
    key_if_generic: test
    title: 'Zig panic[ in {frames}][ ({test})]: {message}'

  - name: zig-test
    role: check
    triggers: ["' failed:", 'FAIL (']
    start: ['error: ''(?<test>.*\b(?:test|decltest)[._ ].+)'' failed:', '(?:^|\.\.\. ?)FAIL \([A-Z]\w+\)$']
    lines: 200
    until: ['%{zig_next}', '^error: ', '^thread \d+ panic']
    find: '\A.*failed:\s+(?!\S+\.zig:)(?<message>.+)'
    stack: zig
    key: [test, frames]
    title: '[{test} ]failed[ in {frames}][: {message}]'

  - name: zig-leak
    role: check
    triggers: "' leaked"
    start: 'error: ''(?<test>.+)'' leaked'
    lines: 200
    until: ['%{zig_next}', '^error: ', '^thread \d+ panic']
    stack: zig
    key: test
    title: '{test} leaked memory[ from {frames}]'

  - name: zig-timeout
    kind: timeout
    role: hang
    triggers: "' timed out after "
    start: 'error: ''(?<test>.+)'' timed out after '
    key: test
    title: 'The test timed out: {test}'

  - name: zig-signal
    kind: signal
    role: signal
    triggers: terminated with signal
    start: ['(?:%{zig_crashed_test}|the following command|error: ''(?<test>.+)'') terminated with signal (?<signal>\w+)']
    weak: true
    key: [signal, test]
    title: '{signal}[ in {test}]'

  - {name: zig-failed, role: failed, triggers: 'Build Summary: ', start: '^Build Summary: .*\d failed'}
  - {name: zig-passed, role: passed, triggers: 'Build Summary: ', start: '^Build Summary: .* [1-9]\d*/\d+ tests passed'}
