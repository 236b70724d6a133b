# Ruby's own reports of its bugs, and its test-all. YJIT's panics are Rust's.
patterns:
  test_all_progress: '\[ *\d+/\d+\] '
  # Ruby may fail again while it prints its report.
  within_report: '^\h*(?:-- (?:Control frame|Ruby level)|c:\d{4} p:)'

# A crash's first words follow the test's name with no space between.
test_markers:
  - '%{test_all_progress}\S+#.* = [\d.]+ s$'
  - '%{test_all_progress}(?<test>[A-Z][\w:]*#\w+?[?!]?)(?=Assertion Failed|ruby: |[A-Z]:/|[^\w?!]|$)'

stacks:
  cruby:
    frame: '(?<module>[^\s()]+)\((?:0x\w+|(?<function>[^\s()][^()]*?)(?:\+0x\w+)?)\)(?: \[0x\w+\])?(?: (?:\(null\)|(?<file>\S+?)):\d+)?$'
    below: ['%{signal_handler}', '^(?:sig(?:segv|bus|ill|abrt)|rb_bug_for_fatal_signal) @']
    skip: ['%{native_machinery}', '^(?:rb_print_backtrace|rb_vm_bugreport|rb_bug\w*|bug_report_end|RB_(?:BUILTIN_TYPE|TYPE_P|FL_\w+)|rbimpl_\w+|rb_type|rb_class_of) @']

rules:
  # Ruby 3.4 moved the place to the front.
  - name: ruby-assert
    kind: c-assert
    triggers: 'Assertion Failed: '
    start:
      - 'Assertion Failed: (?<file>%{path}):\d+:(?:(?<function>\w+):(?!:))? ?(?<expression>.+?)(?:: .*)?$'
      - '(?:#\w+(?=[./])|(?<!\S))(?<file>[^\s:#]+):\d+: Assertion Failed: (?:(?<function>\w+):(?!:))? ?(?<expression>.+?)(?:: .*)?$'
    before: 1
    unless_before: '%{within_report}'
    lines: 1
    key: [expression, file, function]
    title: "Assertion '{expression}' failed in [{function} at ]{file}"

  - name: ruby-crash
    kind: native-crash
    role: crash
    triggers: '[BUG] '
    start: '\[BUG\] (?<signal>Segmentation fault|Bus Error|Illegal instruction|Aborted)(?: at 0x\w+)?$'
    lines: 1500
    until: ['^-- Other runtime information', '^%{test_all_progress}', '\[BUG\] ']
    find: '^\h*-- C level backtrace.*\n(?<stack>(?:\h*\S.*\n)+)'
    stack: cruby
    key: [signal, frames]
    key_if_generic: test
    title: '{signal}[ in {frames}][ ({test})]'

  # rb_bug(). Ruby's version always follows.
  - name: ruby-bug
    triggers: '[BUG] '
    start: '(?:^|: )\[BUG\] (?!Segmentation fault|Bus Error|Illegal instruction|Aborted|[YZ]JIT:? panicked)(?<message>(?<gist>.+))'
    before: 1
    unless_before: '%{within_report}'
    lines: 3
    find: '^\h*(?<version>ruby \d)|\A.*(?<version>\.rb:\d+: \[BUG)'
    require: version
    key: gist|message
    title: 'Ruby bug: {message}'

  - name: test-all-timeout
    kind: timeout
    role: hang
    triggers: ') Timeout:'
    start: '^\d+\) Timeout:$'
    lines: 1
    find: '\n\h*(?<test>[\w:]+#\S+)'
    require: test
    key: test
    title: 'The test timed out: {test}'
