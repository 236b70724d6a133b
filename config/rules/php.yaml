# PHPUnit. A result file has the same report without its number.
patterns:
  phpunit_heading: '^(?:\d+\) )?(?<test>[A-Z][\w\\]*::\w+)(?: with data set .*|#\d+.*|@.*)?$'
  phpunit_next: ['^\d+\) \S+::', '^(?:FAILURES!|ERRORS!|--$|There w\w+ \d|Tests: \d|OK\b)']
  php_own_frame: '\h*(?!.*[/\\]vendor[/\\]|phar:)(?<file>\S+\.php):\d+$'

rules:
  # Frames name no function. An exception from shared code is one bug whichever test meets it.
  - name: php-exception
    role: check
    triggers: ['Test::', 'TestCase::']
    start: '%{phpunit_heading}'
    lines: 200
    until: '%{phpunit_next}'
    find:
      - '\A.*\n\h*(?:\w+\\)*(?<type>\w*(?:Exception|Error)): (?<message>(?:SQLSTATE\[(?<state>\w+)\]: )?(?<gist>.*))'
      - '^%{php_own_frame}'
      - '\A.*?::(?<case>\w+).*\n(?:(?!%{php_own_frame}).*\n)*+.*Test(?:Case)?\.php:\d+$'
    require: [type, file]
    key: [type, state, gist, file, case]
    title: '{type} in {file}[ ({case})]: {message}'

  - name: phpunit
    role: check
    triggers: ['Test::', 'TestCase::']
    start: '%{phpunit_heading}'
    lines: 200
    until: '%{phpunit_next}'
    find: ['\A.*\n\h*(?<message>.+)', '^%{php_own_frame}']
    require: file
    key: [suite, test, file]
    title: '[{suite}::]{test} failed in {file}[: {message}]'

  - name: phpunit-remarks
    role: harmless
    triggers: [' skipped test', ' incomplete test', ' risky test', ' triggered ']
    start: '^There w\w+ \d+ (?:skipped|incomplete|risky) tests?:$|^\d+ tests? triggered \d+ .*:$'
    lines: 2000
    until: '^(?:FAILURES!|ERRORS!|--$|There w\w+ \d|Tests: \d|OK\b)'

  - {name: phpunit-no-tests, role: no-tests, triggers: No tests executed!, start: '^No tests executed!', title: PHPUnit ran no tests}
  - {name: phpunit-failed, role: failed, triggers: ', Assertions: ', start: '^Tests: \d+, Assertions: .*(?:Errors|Failures): [1-9]'}
  - {name: phpunit-passed, role: passed, triggers: [', Assertions: ', ' assertion'], start: '^Tests: \d+, Assertions: [1-9]|^OK \([1-9]\d* tests?, \d+ assertion'}
