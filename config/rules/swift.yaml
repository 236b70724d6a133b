# Swift's runtime, XCTest and Swift Testing.
patterns:
  # As Apple's XCTest spells it, and as the others do
  xctest_name: ['-\[(?:\w+\.)?(?<suite>\w+) (?<test>[^\]]+)\]', '(?:\w+\.)?(?<suite>\w+)[./](?<test>\w+)(?:\(\))?']
  swift_trap: '(?<trap>Fatal error|Precondition failed|Assertion failed)'
  swift_failure:
    - '(?<![^\s''"])(?<file>[^\s:]+\.swift):\d+: %{swift_trap}(?:: (?<message>''?(?<gist>.+)))?$'
    - '^%{swift_trap}: (?:(?<message>''?(?<gist>.+?)): )?file (?<file>.+\.swift), line \d+$'
  swift_crashed_thread: '^\h*Thread \d+ .*crashed:\n\n?(?<stack>(?:.*\n)+?)(?:\h*(?:Thread \d|Registers:)|\z)'
  swift_test: '^\S+ +Test (?:"(?<test>.+?)"|(?<test>\w+\(\S*\)))'

test_markers:
  - 'Test [Cc]ase ''%{xctest_name}'' started'
  - 'Test (?:[Cc]ase ''.*'' (?:passed|failed|skipped)|Suite '')'

stacks:
  swift:
    frame: '\d+ +(?:\[[a-z ]+\] +)*(?:0x\w+ )?(?<function>[A-Za-z_$].*?)(?: \+ \d+)?(?: in (?<module>\S+))?(?: at (?<file>\S.*?)(?::\d+)*)?$'
    drop: ['^.* in (?=\S)', '^.* for (?=\S)', '\.(?:getter|setter|modify)$']
    skip: ['%{native_machinery}', 'libswift|libdispatch|libFoundation|<compiler-generated>|^(?:_assertionFailure|_fatalErrorMessage|swift_|_?(?:Contiguous)?Array\w*\.)']

rules:
  # The standard library's words and place are the same whoever called it.
  - name: swift-library-trap
    triggers: '.swift:'
    start: '^(?=(?:.* )?(?:Swift|_Concurrency|Foundation\w*)/\w+\.swift:).*?%{swift_failure}'
    lines: 80
    find: '%{swift_crashed_thread}'
    stack: swift
    key: [gist, frames]
    key_if_generic: test
    title: '{trap}[ in {frames}][ ({test})][: {message}]'

  - name: swift-trap
    triggers: ['.swift:', '.swift, line ']
    start: '%{swift_failure}'
    lines: 1
    key: [gist, file]
    generic: '^$'
    key_if_generic: test
    title: '{trap} in {file}[ ({test})][: {message}]'

  - name: swift-crash
    role: crash
    triggers: ['*** Program crashed: ', '*** Swift runtime failure: ']
    start: '\*\*\* (?:Program crashed|Swift runtime failure): (?<message>.+?)(?: at 0x\w+)? \*\*\*'
    lines: 80
    find: '%{swift_crashed_thread}'
    stack: swift
    key: [message, frames]
    key_if_generic: test
    title: 'Swift crashed[ in {frames}][ ({test})]: {message}'

  - name: swift-signal
    kind: signal
    role: signal
    triggers: ' signal code '
    start: '[Ee]xited with (?:unexpected )?signal code (?<signal>\d+)'
    before: 15
    weak: true
    key: [signal, test]
    title: '{signal}[ in {test}]'

  - name: xctest
    role: check
    triggers: ['.swift:', ': error: -[']
    start: '^(?<file>.+?):\d+: error: %{xctest_name} : (?<message>(?:(?<assertion>XCT\w+) )?(?<gist>.*))'
    key: [suite, test, assertion|gist]
    title: '[{suite}.]{test} failed in {file}: {message}'

  - name: xctest-verdict
    kind: unrecognised
    role: verdict
    triggers: ["' failed (", "' failed on "]
    start: '^Test [Cc]ase ''%{xctest_name}'' failed'
    key: [suite, test]
    title: '[{suite}.]{test} failed'

  - name: swift-testing-timeout
    kind: timeout
    role: hang
    triggers: Time limit was exceeded
    start: '%{swift_test} recorded an issue .*: Time limit was exceeded'
    key: test
    title: 'The test timed out: {test}'

  - name: swift-testing
    role: check
    triggers: ' recorded an issue '
    start: '%{swift_test} recorded an issue (?:with .*? )?at (?<file>\S+?):\d+:\d+: (?!Time limit was)(?<message>(?<gist>.+))'
    parts: 'Expectation failed: \(*(?<name>[\w.!]+)'
    key: [test, file, gist]
    title: '{test} failed in {file}: {message}'

  - name: swift-testing-verdict
    kind: unrecognised
    role: verdict
    triggers: ' seconds with '
    start: '%{swift_test}(?: with \d+ test cases?)? failed after '
    key: test
    title: '{test} failed'

  - {name: swift-no-tests, role: no-tests, triggers: [Executed 0 tests, No matching test cases], start: '^Executed 0 tests, |No matching test cases were run', title: swift test ran no tests}
  - {name: swift-failed, role: failed, triggers: [' unexpected) in ', 'Test run with '], start: '^Executed \d+ tests?, with .*\b[1-9]\d* failures? |Test run with .* failed after'}
  - {name: swift-passed, role: passed, triggers: [' unexpected) in ', 'Test run with '], start: '^Executed [1-9]\d* tests?, with |Test run with [1-9].* passed after'}
