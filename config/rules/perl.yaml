rules:
  # A warning is worded as a death is, so only the test library's comment tells that the script died.
  - name: perl-death
    triggers: ['# Looks like your test exited with ']
    start: '^# Looks like your test exited with \d+ (?:just after|before it could)'
    before: 40
    find_before: '(?s:.*)^\h*+(?!#|\S+\(.*\) called at |eval \{|require )(?<message>.+) at (?<file>\S+) line \d+(?:, <.*)?\.$'
    require: message
    key: [message, file]
    title: 'Died in {file}: {message}'
