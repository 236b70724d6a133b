# BROKEN at src/till.c:80: coins >= 0
#   while: closing drawer 7
#   in shut (till.c)
patterns: {place: '(?<file>%{path}):\d+'}
prefixes: '# '
stacks:
  own: {frame: 'in (?<function>\w+) \((?<file>.+)\)', skip: '^main', with_file: true}
rules:
  - name: invariant
    triggers: BROKEN
    start: 'BROKEN at %{place}: (?<expression>.+)'
    lines: 5
    find: 'while: (?<message>.+)'
    stack: own
    defaults: {type: Invariant}
    key: [expression|message, file]
    generic: '^false'
    key_if_generic: frames
    title: '{type} {expression} broken in {file}[ while {message}]'
