# V8, Node and JavaScript's test runners.
patterns:
  js_location: '(?:file://(?:/(?=[A-Za-z]:))?|https?://[\w.:-]+(?=/))?(?<file>(?:[A-Za-z]:|node:)?[^\s():?]+)(?:\?[^\s():]*)?:\d+:\d+'
  js_bare_frame: '(?:at |\xE2\x9D\xAF (?:(?<function>\S+) )?)?(?:async )?%{js_location}(?: \{)?$'
  js_noise: ['^Object\.to[A-Z]\w+', '^(?:Object|Module|exports|Context|TestContext|UserContext|Timeout|Immediate)\.', '<anonymous>', '^_on\w+']
  js_library: '@ (?:node:|internal/)|/node_modules/|@ node_modules/|/test/common/|/std@|/jasmine[\w-]*\.js'
  js_type: '(?:[A-Z]\w*)?(?:Error|Exception)'
  # Node prints "Class [name]" where the two differ.
  js_error: '(?:(?<type>%{js_type})(?: \[\w+\])?|\w+ \[(?<type>%{js_type})\]): (?<message>.*)'
  js_error_start: '^(?:Uncaught |\[cause\]: )?(?:\w+ \[%{js_type}\]|\[?%{js_type}(?: \[\w+\])?): '
  js_error_end: ['^(?:not )?ok \d', '^\xE2(?:\x9C[\x94\x96]|\x97\x8F) ', '^\d+\) ', '^Node\.js v', '^\w*Error(?: \[\w+\])?: ']
  js_caused_error: '\A.*?(?<outer>%{js_type})(?s:.*)\n\h*\[cause\]: %{js_error}\n(?<stack>(?:\h*at .*\n)++)'

stacks:
  javascript:
    frame: ['(?:at )?(?:async )?(?:new )?(?<function>[^\s(]+)(?: \[as \S+\])? \(%{js_location}\)', '%{js_bare_frame}']
    drop: '%{js_noise}'
    overflow: 'Maximum call stack size exceeded'
    with_file: true
    skip: '%{js_library}'
  # Jest's source maps replace a function's name by the word at which it failed. What it was called as is kept.
  jest:
    frame: ['(?:at )?(?:async )?(?:new )?(?<function>[^\s(]+(?: \[as \S+\])?) \(%{js_location}\)', '%{js_bare_frame}']
    drop: ['[\w$]+ \[as (?!_on)|\]$', '%{js_noise}']
    overflow: 'Maximum call stack size exceeded'
    with_file: true
    skip: '%{js_library}'

rules:
  - name: v8-check
    triggers: 'Fatal error in '
    start: '^(?:# )?Fatal error in %{lost_folders}(?<file>.*), line \d+'
    lines: 60
    find: '\A.*\n\h*#? *(?:(?:Debug c|C)heck failed: (?<expression>.+?)(?: \([^()]* vs\. .*\))?\.?$|(?<message>\S.*))'
    stack: native
    key: expression|message
    # Release builds name no file, so it counts only where the expression says nothing.
    generic: ['%{generic_expression}', '^!?\w+(?:\(\))?$', '^\(?\w+\)? [!=]= nullptr$', '^i(?:ndex)? < (?:this->)?(?:length|size)_?(?:\(\))?$']
    key_if_generic: frames|file
    title: 'V8 check failed: {expression}{message}[ in {frames}]'

  - name: node-check
    triggers: 'Assertion failed: '
    start: '^# +Assertion failed: (?<expression>.+)'
    before: 1
    find_before: '\]: (?<function>.+) at (?<file>\S+):\d+'
    kind: c-assert
    key: [expression, file, function]
    title: "Assertion '{expression}' failed[ in {function} at {file}]"

  - name: node-fatal-error
    triggers: 'FATAL ERROR: '
    start: '^FATAL ERROR: (?:.*(?<message>JavaScript heap out of memory)|(?<message>v8::.+))'
    key: [message, test]
    title: '{message}[ in {test}]'

  # Jest is known by how it quotes the source or, in a result file, by its own frames.
  - name: jest-error
    kind: javascript-error
    role: error
    triggers: ['Error: ', 'Error [', 'Exception [', 'Error]: ']
    start: '%{js_error_start}'
    lines: 80
    until: '%{js_error_end}'
    find: ['%{js_caused_error}', '%{js_error}', '(?<jest>^\h*> +\d+ \| |jest-circus|jest-jasmine2)']
    stack: jest
    require: [jest, frames]
    key: [type, frames]
    key_if_generic: test
    title: '[{outer} caused by ]{type} in {frames}[ ({test})]: {message}'

  # An error in an anonymous function is known by its test.
  - name: javascript-error
    role: error
    triggers: ['Error: ', 'Error [', 'Exception [', 'Error]: ']
    start: '%{js_error_start}'
    lines: 80
    until: '%{js_error_end}'
    find: ['%{js_caused_error}', '%{js_error}']
    stack: javascript
    require: frames
    key: [type, frames]
    key_if_generic: test
    title: '[{outer} caused by ]{type} in {frames}[ ({test})]: {message}'

  # Mocha numbers each failure, and gives the suites and the test a line each.
  - name: mocha-error
    kind: javascript-error
    role: check
    triggers: ['Error: ', 'Error [', 'Exception [', 'Error]: ']
    start: '%{js_error_start}'
    lines: 80
    until: '%{js_error_end}'
    find: ['%{js_caused_error}', '%{js_error}']
    before: 8
    since: '^\d+ failing$'
    find_before: '^\h*\d+\) (?<test>(?:.+\n\h+)*?\S.*)(?<!  Message):\n\n?\z'
    stack: javascript
    require: test
    key: [type, frames]
    key_if_generic: test
    title: '[{outer} caused by ]{type}[ in {frames}][ ({test})]: {message}'

  - name: jest-console
    role: harmless
    triggers: [console.error, console.warn]
    start: '^console\.\w+(?: \S+:\d+)?$'
    lines: 200
    indented: true

  - name: node-test-error
    kind: javascript-error
    role: check
    triggers: 'failureType: '
    start: '^failureType: ''(?!subtestsFailed|cancelledByParent)'
    lines: 120
    until: '^\.\.\.$'
    find:
      - '^\h*error: (?:\|-\n\h*(?<message>.+)|[''"](?<message>.*)[''"]$)'
      - '^\h*name: ''(?<type>\w+)'
      - '^\h*stack: \|-\n(?<stack>(?s:.*))'
    defaults: {type: Error}
    stack: javascript
    require: frames
    key: [type, frames]
    key_if_generic: test
    title: '{type} in {frames}[ ({test})]: {message}'

  # A point is one assertion, often with a stock description. The comment above names its test.
  - name: tape
    role: check
    triggers: 'not ok '
    start: '^not ok \d+ (?!- )(?<message>(?<gist>.+))'
    before: 200
    since: '^TAP version'
    lines: 80
    until: ['^\.\.\.$', '^(?:not )?ok ']
    find: '\A.*\n\h*---\n\h*operator: (?<assertion>\w+)$'
    find_before: '^# (?<case>.+)\n(?:(?!# ).*\n)*\z'
    require: [case, assertion]
    key: [case, gist]
    title: '{case} failed: {message}'

  - name: jest-expect
    role: check
    triggers: ['expect(', '(received']
    start: ['^(?:Error: )?(?<assertion>expect\([\w.() ]+\)(?:\.\w+)+)(?<!\.to|\.toNot|\.toEventually)\(', '^(?<assertion>assert(?:\.\w+)?)\(received(?:, expected)?\)$']
    lines: 80
    until: ['^\xE2\x97\x8F ', '^(?:Test Suites:|PASS |FAIL )']
    stack: javascript
    key: [assertion, frames, test]
    title: '{assertion} failed[ in {frames}][ ({test})]'

  - name: jest-verdict
    kind: unrecognised
    role: verdict
    triggers: ['● ', '✖ ']
    start:
      - '^\xE2\x97\x8F (?!Console$|Validation|Deprecation|\S+\.service)(?<test>.+)'
      - '^\xE2\x9C\x96 (?<test>.+) \([\d.]+m?s\)$'
    lines: 200
    indented: true
    # A suite that failed through its tests has no error of its own.
    unless: '\A\h*\xE2\x9C\x96 .*\s*\z'
    parts: '\A.*\n\s*(?<gist>.+)'
    key: test
    title: '{test} failed'

  - name: vitest-verdict
    kind: unrecognised
    role: verdict
    triggers: ' FAIL '
    start: '^FAIL  (?:\|\S+\| )?(?<test>\S+ > .+)'
    lines: 200
    until: ['^(?:\xE2\x8E\xAF){5}', '^FAIL  ']
    key: test
    title: '{test} failed'

  # The report holds every retry. Only the summary tells a test that failed from one that passed at last.
  - name: playwright
    role: check
    triggers: ' › '
    start: '^\d+\) (?:\[.+?\] \xE2\x80\xBA )?(?<file>\S+?):\d+:\d+ \xE2\x80\xBA (?<test>.+?)(?: (?:\xE2\x94\x80|=)+)?$'
    lines: 600
    until: ['^\d+\) .* \xE2\x80\xBA ', '^\d+ (?:failed|flaky|passed|skipped|interrupted)\b']
    find:
      - '\A.*\s+(?:Error: )?(?<message>(?<gist>.+))'
      - '\A.*\s+.*?(?<assertion>expect\(\w+\)(?:\.\w+)+)'
    key: [test, file, assertion|gist]
    title: '{test} failed in {file}[: {message}]'

  - name: unfinished-test
    role: harmless
    triggers: ['# TODO', '# todo']
    start: '^(?:not ok \d|\xE2\x9C\x96 ).* # (?i:todo)'
    lines: 200
    indented: true

  - {name: jest-no-tests, role: no-tests, triggers: [No tests found, No test files found, ' skipped', 0 passing], start: ['^No test(?:s| files) found', '^Tests:? +\d+ skipped(?:, \d+ total| \()', '^0 passing'], title: the test runner ran no tests}
  - {name: jest-failed, role: failed, triggers: [' failed', ' failing'], start: ['^Tests:? +\d+ failed', '^\d+ fail(?:ing|ed)$']}
  - {name: jest-passed, role: passed, triggers: [' passed', ' passing'], start: ['^Tests:? .*\d passed', '^[1-9]\d* pass(?:ing|ed \([\d.]+m?[smh]\)$)']}
  - {name: node-no-tests, role: no-tests, triggers: ' pass 0', start: '^(?:#|\xE2\x84\xB9) pass 0$', lines: 1, find: '(?<none>fail 0)', require: none, title: node --test ran no tests}
  - {name: node-passed, role: passed, triggers: ['# pass ', 'ℹ pass '], start: '^(?:#|\xE2\x84\xB9) pass +[1-9]'}
  - {name: node-failed, role: failed, triggers: ['# fail ', 'ℹ fail '], start: '^(?:#|\xE2\x84\xB9) fail +[1-9]'}
  - name: jest-file
    role: package
    triggers: 'FAIL '
    start: '^FAIL (?:\S+ )??(?<package>\S+\.[cm]?[jt]sx?)(?: \(.*\))?$'
    ahead: true
    applies_to: [jest-error, javascript-error, jest-expect, jest-verdict]
