# The harnesses and assertions of PostgreSQL, Redis and Valkey, and Envoy.
rules:
  # Up to version 12 the condition is printed negated.
  - name: postgres-assert
    kind: c-assert
    triggers: 'TRAP: '
    start: 'TRAP: (?:failed Assert|\w+)\("(?:!\((?<expression>.*)\)(?=", File: "[^"]+", Line: \d+\))|(?<expression>.*))"\)?, File: "(?<file>[^"]+)", Line: \d'
    lines: 10
    key: [expression, file]
    generic: '%{generic_expression}'
    title: "Assertion '{expression}' failed in {file}"

  # From version 16 on, pg_regress prints TAP.
  - name: pg-regress-verdict
    kind: unrecognised
    role: verdict
    triggers: '... FAILED '
    start: '^(?:test )?(?<test>[\w.-]+) +\.\.\. FAILED(?: \(.*\))?(?: +\d+ ms)?$'
    key: [suite, test]
    title: '[{suite}.]{test} failed'

  # What the tests expect includes errors.
  - {name: pg-regress-diff, role: harmless, triggers: '/expected/', start: '^--- \S+/expected/\S+\.out\b', lines: 2000, indented: true, while: '^[-+@]'}

  - name: redis-test
    role: check
    triggers: ['[err]: ', "err\e[0m]: "]
    start: '^(?:\*\*\* )?\[err\]: (?<test>.+) in (?<file>\S+\.tcl)$'
    lines: 1
    find: '\n\h*(?!\[|\*\*\*)(?<message>.+?)(?: \(context: .*)?$'
    key: [test, file]
    title: '{test} failed in {file}[: {message}]'

  - name: redis-exception
    role: check
    triggers: ['[exception]: ', "exception\e[0m]: "]
    start: '^\[exception\]: Executing test client: (?<message>(?<gist>.+))'
    lines: 30
    key: gist
    weak: true
    title: 'The test client failed: {message}'

  # The other clients are asleep, or starting a server.
  - name: redis-timeout
    kind: timeout
    role: hang
    triggers: ['=> (IN PROGRESS) ', '[TIMEOUT]: ']
    start: ['^\w+ => \(IN PROGRESS\) (?<test>.+?)(?: \(pid \d+\))?(?: in \S+\.tcl)?$', '^(?:\*\*\* )?\[TIMEOUT\]: (?!clients state)(?<test>.+) in \S+\.tcl$']
    key: test
    title: 'The test timed out: {test}'

  - name: redis-assert
    kind: c-assert
    triggers: "' is not true"
    start: '==> (?<file>%{path}):\d+ ''(?<expression>.+)'' is not true'
    key: [expression, file]
    generic: '%{generic_expression}'
    title: "Assertion '{expression}' failed in {file}"

  - name: envoy-assert
    kind: c-assert
    triggers: '][assert] ['
    start: '\[assert\] \[(?<file>%{path}):\d+\] (?:assert failure|panic): (?<expression>.+?)(?:\. Details: (?<message>(?<gist>.*))|\.)?$'
    key: [expression, file]
    generic: '%{generic_expression}'
    key_if_generic: gist
    title: "Assertion '{expression}' failed in {file}[: {message}]"
