# CoreCLR, Mono and managed code.
patterns:
  clr_assert: 'Assert failure\(PID \d+ \[\w+\], Thread: \d+ \[\w+\]\): '
  # Debug.Assert prints its condition, or a message that may hold values.
  clr_assert_message: '(?<gist>(?<expression>[!(]*[A-Za-z_][\w.()\[\]]* (?:[<>]=?|[=!]=) [\w.()\[\] <>=!&|+*-]+$)|(?<message>.+))'
  clr_jit_assertion: 'Assertion failed ''(?<expression>.*?)'' in ''.*?(?:'' during ''(?<phase>[^'']*)|$)'
  clr_file: '\bFile: %{lost_folders}(?<file>.+?)(?:,? Line: ?\d+|:\d+|$)'
  clr_exception: '(?:[A-Za-z_][\w`+]*\.)+[\w`+]*Exception(?:`\d\[\S*\])?'
  clr_frame: '^\h*(?:\S.*\(\d+,\d+\): )?at (?:\(wrapper|(?:\[\[[^(\n]*\]\]|[^\s(])++ ?\((?![\w$ ]+\.\w+:\d|Native Method|Unknown Source|\S*[/\\]))'
  # Where the next test's report begins.
  clr_next: ['\[(?:FAIL|SKIP|PASS)\]', '^(?:Failed|Passed|Skipped)[ !]', '^Finished: ', 'FATAL UNHANDLED', '^Unhandled [Ee]xception', '^Standard (?:Output|Error)']

stacks:
  coreclr:
    frame: '(?<module>\w+)! (?:<no symbol>|(?<function>.+?)) \+ 0x'
    drop: '^(?:WKS|SVR)::'
    skip: ['%{native_machinery}', '^(?:DbgAssertDialog|CHECK::|_DbgBreakCheck|DebugBreak)', '^ @']
  mono:
    frame: '0x[0-9a-f]+ - (?<module>.+?) : ?(?:\(null\)|(?<function>\S.*))?$'
    below: '%{signal_handler}'
    skip: ['%{native_machinery}', '^ @', '^mono_(?:dump_native|runtime_(?:try_)?invoke|runtime_exec|runtime_run|jit_exec|main)']
  dotnet:
    frame: '(?:(?<file>\S.*)\(\d+,\d+\): )?at (?<function>(?:\[\[[^(\n]*\]\]|[^\s(])++) ?\(.*?\)(?: \[0x\w+\])?(?: in (?:(?<file>[^<\n]+):(?:line )?\d+)?)?'
    # What the compiler makes of async methods, lambdas, local functions and generics
    drop: ['<>c(?:__DisplayClass\w+)?(?:`\d+)?[.+]', '>[a-z]__.*', '(?<=[.+])<+', '`\d+', '\[\[.*?\]\]+', '\[.*?\]', '(?<=\.)<Main>\$']
    overflow: '\A.*Stack overflow\.$'
    skip:
      - '^(?:Xunit|NUnit|Microsoft\.VisualStudio\.Test(?:Tools|Platform)|FluentAssertions|OpenQA|TechTalk|Shouldly|Moq)\.'
      - 'ThrowHelper|\bAssert(?:Extensions)?\.\w+ @|\.Throw(?!s|ing)\w* @|^Interop\.'
      # Only the core of the class library: the rest of System.* may be the code under test.
      - '^System\.(?:(?:Collections|Linq|Reflection|Threading|IO)\.)?(?!\w*Tests?\.)\w+\.+\w+ @'
      - '^System\.(?!.*Tests?\.)(?:Collections\.(?:Generic|Concurrent|ObjectModel|Immutable|Frozen|Specialized)\.|Linq\.(?:Enumerable|Expressions)\.|Threading\.(?:Tasks|Channels|Thread|\w*ThreadPool\w*|TimerQueue\w*)\.|Runtime\.(?:Exception|Compiler|Interop)Services\.|Diagnostics\.(?:Debug|Trace|Default)\w*\.+\w+ @|Text\.StringBuilder\.|IO\.(?:Strategies|Enumeration)\.)'
      - '^Microsoft\.Win32\.SafeHandles'

rules:
  - name: coreclr-jit-assert
    triggers: Assert failure(PID
    start: '%{clr_assert}%{clr_jit_assertion}'
    lines: 8
    find: '%{clr_file}'
    key: [expression, file]
    generic: '%{generic_expression}'
    key_if_generic: phase
    title: "JIT assertion '{expression}' failed[ in {file}][ during '{phase}']"

  # Under crossgen2, ILC and SuperPMI the place comes first, and under Fuzzlyn and Antigen last.
  - name: hosted-jit-assert
    kind: coreclr-jit-assert
    triggers: "Assertion failed '"
    start: '(?:<ASSERT> (?:#\d+ )?%{lost_folders}(?<file>.+?) \(\d+\) - )?%{clr_jit_assertion}'
    lines: 3
    find: '%{clr_file}'
    before: 1
    find_before: '^\h*(?:\w+ ?: )?%{lost_folders}(?<file>\S.*\.[ch]\w*):\d+$'
    key: [expression, file]
    generic: '%{generic_expression}'
    key_if_generic: phase
    title: "JIT assertion '{expression}' failed[ in {file}][ during '{phase}']"

  # Its file and line are those of the handler, whatever the bug.
  - name: coreclr-access-violation
    triggers: Assert failure(PID
    start: '%{clr_assert}.*AV in clr at this callstack'
    lines: 120
    find: '^\h*-{4,}\n(?<stack>(?:.*\n)*?)\h*(?:-{4,}|\z)'
    stack: coreclr
    key: frames
    key_if_generic: test
    title: 'AV in clr[ at {frames}][ ({test})]'

  - name: coreclr-assert
    triggers: Assert failure(PID
    start: '%{clr_assert}(?:(?<message>(?:Consistency check failed|Precondition failure|CONTRACT VIOLATION).*?)|(?<expression>.+?))(?: +File: .*)?$'
    lines: 120
    find: '%{clr_file}'
    key: [expression, message, file]
    generic: '%{generic_expression}'
    title: "CoreCLR assertion '{expression}{message}' failed[ in {file}]"

  - name: mono-assert
    triggers: '* Assertion'
    start:
      - '\* Assertion at %{lost_folders}(?<file>.+?):\d+, condition [`''](?<expression>.*?)'' not met'
      - '\* Assertion: (?<expression>should not be reached) at %{lost_folders}(?<file>.+?):\d+'
    key: [expression, file]
    generic: '%{generic_expression}'
    title: "Mono assertion '{expression}' failed in {file}"

  - name: mono-native-crash
    kind: native-crash
    role: crash
    triggers: while executing native code
    start: 'Got a (?<signal>SIG[A-Z]+|[a-z]+) while executing native code'
    lines: 100
    stack: mono
    key: [signal, frames]
    key_if_generic: test
    title: '{signal}[ in {frames}][ ({test})]'

  - name: dotnet-assert
    triggers: [Process terminated., DEBUG ASSERTION FAILED]
    start:
      - 'Process terminated\.(?: Assertion [Ff]ailed\.?)?(?: %{clr_assert_message})?$'
      - '---- DEBUG ASSERTION FAILED ----'
    lines: 60
    find: '\A.*\n(?:\h*(?:Assertion [Ff]ailed\.?|---- Assert Short Message ----)\n)?\h*+(?!at )%{clr_assert_message}'
    stack: dotnet
    key: [expression|gist, frames]
    title: 'Process terminated[: {expression}][: {message}][ in {frames}]'

  # A test host turns a failed Debug.Assert into an exception.
  - name: dotnet-hosted-assert
    kind: dotnet-assert
    triggers: [DebugAssertExc, TraceAssertExc]
    start: '(?:Debug|Trace)AssertException ?: '
    lines: 80
    until: '%{clr_next}'
    find: '\A.*?AssertException ?: (?:Method \S+ failed with '')?+(?:Assertion [Ff]ailed\.?\s*)?+(?!'', and was)%{clr_assert_message}'
    stack: dotnet
    key: [expression|gist, frames]
    title: 'Debug.Assert failed[: {expression}][: {message}][ in {frames}]'

  - name: dotnet-stack-overflow
    triggers: Stack overflow.
    start: '(?:^|crashed : )Stack overflow\.$'
    lines: 60
    while: ['%{clr_frame}', '^Repeat', '^-+$']
    find: '^\h*-+\n(?<stack>(?:\h*at .*\n)+)'
    stack: dotnet
    key: frames
    key_if_generic: test
    title: 'Stack overflow[ in {frames}][ ({test})]'

  - name: dotnet-fatal-error
    triggers: Internal CLR error
    start: 'Internal CLR error\.? \((?<code>\w+)\)'
    lines: 60
    while: ['%{clr_frame}', '^\[createdump\]']
    stack: dotnet
    weak: true
    key: [code, frames]
    key_if_generic: test
    title: 'Internal CLR error {code}[ in {frames}][ ({test})]'

  - name: dotnet-test-assert
    role: check
    triggers: [') Failure', ' failed. ']
    start:
      - '(?<assertion>Assert\.\w+)\(\) Failure'
      - '(?:^|: )(?<assertion>(?:String|Collection)?Assert\.\w+) failed\. '
    lines: 80
    until: '%{clr_next}'
    stack: dotnet
    key: [assertion, frames|test]
    title: '{assertion} failed[ in {frames}]'

  # The innermost exception is the last to be named and the first to have its frames printed, except by xunit.
  - name: dotnet-exception
    role: error
    triggers: ['Exception: ', 'Exception : ', 'Exception (', 'Exception`']
    start: '(?:(?<fatal>Unhandled [Ee]xception|FATAL UNHANDLED EXCEPTION|Fatal error)[.:] +|(?<![\w.]))(?!(?:javax?|org|com|io|net)\.)(?=[A-Z])%{clr_exception}(?: \(\w+\))? ?: '
    before: 1
    lines: 150
    until: ['%{clr_next}']
    unless: '^\h*at [\w$./<>]+\([\w$]+\.(?:java|kt|scala):\d'
    find:
      - '(?s)\A.*(?:---> (?:\(Inner Exception #\d+\) )?|^\h*-{4,} )(?<type>%{clr_exception})(?-s)(?: \(\w+\))? ?: (?<message>.*)'
      - '(?s)\A.*-{4,} Inner Stack Trace[^\n]*\n(?<stack>.*)'
      - '(?<type>%{clr_exception})(?: \(\w+\))? ?: (?<message>.*)'
      - '(?<outer>%{clr_exception})(?s:.*?)(?:---> |^\h*-{4,} )%{clr_exception}'
    find_before: '^\h*(?:.*crashed : )?(?<fatal>Unhandled Exception:|Fatal error\.)$'
    stack: dotnet
    key: [type, frames|message]
    key_if_generic: test
    title: '[{outer} caused by ]{type}[ in {frames}][: {message}]'

  - name: dotnet-test-verdict
    kind: unrecognised
    role: verdict
    triggers: '  Failed '
    start: '^Failed (?<test>\S.*?) \[[^\]]*s\]$'
    lines: 400
    until: ['^(?:Failed|Passed|Skipped)[ !]', '\[(?:FAIL|SKIP)\]$', '^Test Run ', '^Results File: ']
    key: [suite, test]
    title: '[{suite}.]{test} failed'

  # NUnit and Assert.True with a message of its own print no name for the assertion.
  - name: dotnet-test-failure
    role: error
    triggers: ['Error Message:']
    start: '^Error Message:$'
    lines: 80
    until: '%{clr_next}'
    unless: ['Exception ?[:(]', 'Assert\.\w+(?:\(\) Failure| failed\.)']
    find: '\A.*\n\h*(?<message>\S.*)'
    stack: dotnet
    require: frames
    key: frames
    title: 'Test failed in {frames}[: {message}]'
