patterns:
  ruby_frame: '(?<file>[^\s#].*?):\d+:in [`''](?<function>[^'']+)'''
  ruby_type: '(?:[A-Z]\w*::)*(?<type>[A-Z]\w*)'
  ruby_summary: '^\d+ (?:(?:runs?|tests?), \d+ assertions?|examples?), '
  # test-unit names the test first, and then its class.
  test_unit_name: '(?<test>test[_:].*?)\((?<suite>[A-Z][^()]*)\)'

stacks:
  ruby:
    frame: '(?:from |# )?%{ruby_frame}'
    # Ruby names a method's class only from 3.4 on, and a block is no function of its own.
    drop: ['^(?:(?:block(?: \(\d+ levels\))?|rescue|ensure) in )+', '[\w:]+[#.]', '<.*>']
    overflow: 'stack level too deep'
    with_file: true
    # A method written in C is given its caller's file, so the commonest are listed.
    skip:
      - '/gems/|/lib/ruby/|/tool/lib/|@ <internal:'
      - '^(?:fetch|each\w*|map|times|new|Integer|Float|raise|sleep|require|load|[-+/%]) @'

rules:
  - name: ruby-exception
    role: error
    triggers: [':in `', ":in '"]
    start: '^(?!from )\S+:\d+:in [`''][^'']+'': (?<message>(?<gist>.*)) \(%{ruby_type}\)$'
    lines: 200
    until: '^\S+:\d+:in [`''][^'']+'': '
    stack: ruby
    key: [type, frames]
    key_if_generic: gist
    title: '{type} in {frames}: {message}'

  - name: minitest-error
    kind: ruby-exception
    role: check
    triggers: 'Error:'
    start: '^(?:\d+\) )?Error:$'
    lines: 200
    until: ['^(?:\d+\) )?(?:Error|Failure|Skipped):$', '%{ruby_summary}']
    find: '\A.*\n\h*(?<test>[\w:]+#.+):\n\h*%{ruby_type}: (?<message>.*)'
    stack: ruby
    require: [type, frames]
    key: [type, frames]
    key_if_generic: test
    title: '{type} in {frames}[ ({test})]: {message}'

  - name: minitest-failure
    role: check
    triggers: 'Failure:'
    start: '^(?:\d+\) )?Failure:$'
    lines: 2
    find: '\A.*\n\h*(?<test>[\w:]+#.+) \[(?<file>.+):\d+\]:\n\h*(?<message>.*)'
    require: file
    key: [test, file]
    title: '{test} failed in {file}[: {message}]'

  - name: test-unit-error
    kind: ruby-exception
    role: check
    triggers: 'Error: test'
    start: '^Error: %{test_unit_name}:(?: |$)'
    lines: 200
    until: ['^={20,}$', '^Finished in ']
    find: '\A.*?\):\s+%{ruby_type}: (?<message>.*)'
    stack: ruby
    require: type
    key: [type, frames]
    key_if_generic: test
    title: '{type}[ in {frames}][ ({test})]: {message}'

  - name: test-unit-failure
    role: check
    triggers: 'Failure: test'
    start: '^Failure: %{test_unit_name}'
    lines: 200
    until: ['^={20,}$', '^Finished in ']
    find: ['^\h*(?<file>\S+\.rb):\d+', '^\h*=> +\d+: .*?\b(?<assertion>assert\w*)']
    key: [suite, test, file]
    title: '[{suite}.]{test} failed[ in {file}][: {assertion}]'

  # The source line that RSpec quotes tells one expectation of an example from the next.
  - name: rspec-failure
    kind: ruby-exception
    role: check
    triggers: 'Failure/Error:'
    start: '^(?:\d+\.1\) )?Failure/Error: ?(?<statement>.*)'
    before: 3
    since: '^Failures:$'
    find_before: '^\h*\d+\) (?<test>.+)\n(?:\h*Got \d.*\n\n)?\z'
    lines: 200
    until: ['^\d+\) ', '^Finished in ', '^# -+$']
    find: ['(?:\n|\A.+)\n\h*%{ruby_type}:\n\h*(?<message>.+)', '\A.*Error:\n(?<statement>(?:\h*\S.*\n)+)\n']
    defaults: {type: Expectation}
    stack: ruby
    require: frames
    key: [type, frames]
    key_if_generic: [test, statement]
    title: '{type} in {frames}[ ({test})][: {message}][, at `{statement}`]'

  - {name: rspec-pending, role: harmless, triggers: 'Pending: (Failures', start: '^Pending: ', lines: 2000, until: ['^Failures:$', '^Finished in ']}
  - {name: ruby-no-tests, role: no-tests, triggers: [' assertions, ', '0 examples, '], start: '^0 (?:runs|tests|examples), (?!.*error occurred)', title: the test runner ran no tests}
  - {name: ruby-failed, role: failed, triggers: [' assertions, ', ' example, ', ' examples, '], start: '%{ruby_summary}.*\b[1-9]\d* (?:failure|error)'}
  - {name: ruby-passed, role: passed, triggers: [' assertions, ', ' example, ', ' examples, '], start: '%{ruby_summary}0 failures'}
