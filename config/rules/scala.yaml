# ScalaTest, by itself or under sbt. Suites often have tests of one name.
patterns:
  sbt_level: '(?:\[info\] +)?'
  scalatest_failed: '^%{sbt_level}- (?<test>.+) \*\*\* FAILED \*\*\*'

rules:
  - name: scalatest
    role: check
    triggers: '*** FAILED ***'
    start: '%{scalatest_failed}'
    lines: 40
    until: '^%{sbt_level}(?:- |\w+:$|at |Run completed)'
    find: ['\A.*\n\h*%{sbt_level}(?<message>.+?)(?: \(\w+\.scala:\d+\))?$', ' \((?<file>\w+\.scala):\d+\)$']
    require: file
    key: [test, file]
    title: '{test} failed in {file}[: {message}]'

  - name: scalatest-verdict
    kind: unrecognised
    role: verdict
    triggers: '*** FAILED ***'
    start: '%{scalatest_failed}'
    lines: 200
    until: '^%{sbt_level}(?:- |\w+:$|Run completed)'
    key: test
    title: '{test} failed'

  - {name: sbt-wrapper, role: harmless, triggers: Tests unsuccessful, start: 'sbt\.TestsFailedException: Tests unsuccessful'}
  - {name: scalatest-failed, role: failed, triggers: 'Tests: succeeded ', start: 'Tests: succeeded \d+, failed [1-9]'}
  - {name: scalatest-passed, role: passed, triggers: 'Tests: succeeded ', start: 'Tests: succeeded [1-9]\d*, failed 0'}
