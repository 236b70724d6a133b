patterns:
  rust_stock_message: '(?:called `\w+::unwrap|index out of bounds|attempt to |range (?:start|end) index|slice index|byte index|(?:RefCell )?already (?:mutably )?borrowed|internal error: entered unreachable code$|not (?:yet )?implemented$|no entry found for key)'
  rust_panic_end: ['^note: ', '^thread ''', '^---- ', '^failures:', '^test ', '^error: ', '%{aborted}', '\[BUG\] ']
  ruby_jit_panicked: 'ruby: (?<fatal>[YZ]JIT) has panicked'
  rust_message: '(?:assertion failed: (?!`\(left)(?<expression>.+?)|(?<message>(?<gist>.+?)))(?='', \S+:\d+:\d+$|$)'
  # The threads of libtest are named after a test, and so after its module.
  rust_thread_in_own_file: '''(?:\w+::)*(?<segment>\w+)::[\w:]+''.* panicked at .*[/\\]\k<segment>(?:[/\\]mod)?\.rs:'

rules:
  # assert_eq!() in code that the thread's test does not own is one bug, whichever test or thread gets there.
  - name: rust-shared-assert
    kind: rust-panic
    role: error
    triggers: ' panicked at '
    start: '(?:thread (?!%{rust_thread_in_own_file})''(?:(?<test>\w+(?:::\w+)+)|.*?)''(?: \(\d+\))?|\[BUG\] (?<fatal>[YZ]JIT):) panicked at (?=.*src[/\\])(?!.*(?:test|[/\\](?:lib|main)\.rs:))(?<file>.+):\d+:(?<column>\d+):$'
    lines: 60
    until: '%{rust_panic_end}'
    before: 1
    find_before: '%{ruby_jit_panicked}'
    find: '\A.*\n\h*(?<message>assertion `left [!=]= right` failed(?:: (?<gist>.+))?|explicit panic)$'
    require: message
    key: [file, gist|column]
    title: 'Rust panic in {file}: {message}'

  # A panic may be caught or expected, so it is an error: it counts if its test failed, or if nothing else did.
  # The backtrace is printed only on request, so it is no part of the signature.
  - name: rust-panic
    role: error
    triggers: ' panicked at '
    start: '(?:thread ''(?:(?<test>\w+(?:::\w+)+)|.*?)''(?: \(\d+\))?|\[BUG\] (?<fatal>[YZ]JIT):) panicked at '
    lines: 60
    until: '%{rust_panic_end}'
    before: 1
    find_before: '%{ruby_jit_panicked}'
    # These only follow from an earlier panic.
    unless: '\A.*\n\h*panic in a (?:destructor during cleanup|function that cannot unwind)'
    find:
      - '\A.* panicked at (?!'')(?<file>.+):\d+:\d+:\n\h*%{rust_message}'
      - '\A.* panicked at ''%{rust_message}(?:'', \S+:\d+:\d+)?$'
      - ''', (?<file>[^\s:]+|\w:\S+?):\d+(?::\d+)?$'
      - 'on an `Err` value: (?<error>[A-Z]\w*)'
      # The standard library's words are the same at every site, and a column outlasts edits on other lines.
      - '\A.* panicked at (?:.+:\d+:(?<column>\d+):\n\h*%{rust_stock_message}|''%{rust_stock_message}(?s:.*?)'', \S+:\d+:(?<column>\d+)$)'
    key: [expression|gist, error, file, column]
    generic: ['^assertion (?:`left|failed: `\(left)', '^explicit panic']
    key_if_generic: test
    title: 'Rust panic in {file}[, column {column}][ ({test})][: assertion failed: {expression}][: {message}]'

  - name: rust-stack-overflow
    triggers: has overflowed its stack
    start: 'thread ''(?:(?<test>\w+(?:::\w+)+)|.*?)''(?: \(\d+\))? has overflowed its stack'
    key: test
    title: 'Stack overflow[ in {test}]'

  - name: cargo-verdict
    kind: unrecognised
    role: verdict
    triggers: FAILED
    start: ['^test (?<test>\S+)(?: - should panic)? \.\.\. FAILED', '^(?<test>[\w:]+) --- FAILED$']
    key: [suite, test]
    title: '[{suite}::]{test} failed'

  - name: nextest-verdict
    kind: unrecognised
    role: verdict
    triggers: 'FAIL ['
    start: '^FAIL \[ *[\d.]+s\] (?:\(.*?\) )?\S+ (?<test>\S+)$'
    lines: 300
    until: ['^(?:TRY \d+ )?[A-Z][\w-]+ \[[ >]*[\d.]+s\]', '^error: ', '^Cancel']
    key: [suite, test]
    title: '[{suite}::]{test} failed'

  # With --nocapture, a test's output comes between its name and its verdict.
  - name: cargo-split-verdict
    kind: unrecognised
    role: verdict
    triggers: [" ... \n", " ... \r", " ... \e", ' ... \n', ' ... thread ', ' ... Error: ']
    start: '^test (?<test>\S+)(?: - should panic)? \.\.\.(?:$| thread | Error: )'
    lines: 200
    until: '^test '
    find: '^\h*(?<verdict>FAILED)$'
    require: verdict
    key: [suite, test]
    title: '[{suite}::]{test} failed'

  - name: cargo-output
    kind: unrecognised
    role: verdict
    triggers: ' stdout ----'
    start: '^---- (?<test>\S+) stdout ----'
    lines: 300
    until: ['^---- ', '^(?:failures|successes):']
    key: [suite, test]
    title: '[{suite}::]{test} failed'

  - {name: cargo-successes, role: harmless, triggers: 'successes:', start: '^successes:$', lines: 2000, until: ['^failures:$', '^test result: ']}
  - {name: cargo-no-tests, role: no-tests, triggers: 'test result: ', start: '^test result: ok\. 0 passed', title: cargo test ran no tests}
  - {name: cargo-passed, role: passed, triggers: 'test result: ', start: '^test result: ok\. [1-9]'}
  - {name: cargo-failed, role: failed, triggers: 'test result: ', start: '^test result: FAILED'}
  - name: cargo-target
    role: package
    triggers: ['/deps/', '\deps\', 'Doc-tests ']
    start: '^Running .*[/\\]deps[/\\](?<package>\w+)-[0-9a-f]{16}|^Doc-tests (?<package>\S+)$'
    ahead: true
    applies_to: [rust-panic, rust-stack-overflow, cargo-verdict, cargo-split-verdict, cargo-output]
