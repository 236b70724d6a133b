# OpenJ9, HotSpot and code that runs on them.
patterns:
  java_exception: '(?:[a-z][\w$]*\.)+[A-Z][\w$]*(?:Exception|Error|Failure|Throwable)\w*|java\.lang\.(?:Exception|Error|Throwable)|(?<=" )(?:[a-z]\w*\.)*[A-Z][\w$]*(?=:|$)'
  # Which of these a failed assertion throws depends on the libraries at hand.
  java_assertion: '(?:java\.lang|org\.(?:junit|opentest4j)|junit\.framework)\.(?:Assertion(?:Failed)?Error|ComparisonFailure)\b'
  # JUnit's console launcher leaves out the "at".
  java_frame: '\h*(?:at |[\w$.<>/@-]+\((?:[\w$]+\.(?:java|kt)|Native Method|Unknown Source)|\[\.\.\.\]).*\n'
  java_frames: '(?:%{java_frame}|\h*(?:\.\.\. |Suppressed: ).*\n)++'
  java_trace: '\n(?:(?!%{java_frame}|\h*Caused by: ).*\n){0,30}?'

stacks:
  openj9:
    frame: '(?:(?<function>[^\s(]\S*?)\+0x\w+ )?\(0x\w+ \[(?<module>[^\s+]+)\+0x\w+\]\)'
    below: ['%{signal_handler}', '^(?:mainSynchSignalHandler|masterSynchSignalHandler) @']
    skip: ['%{native_machinery}', '^ @']
  hotspot:
    frame: '(?:# )?(?:[CVv] +\[(?<module>[^\s+]+)\+0x\w+\](?: +(?<function>.+?)\+0x\w+)?|[Jj] +(?:\d+%? +(?:[cC][12] |jvmci )?)?(?<function>[\w$.<>]+)\()'
    skip: ['%{native_machinery}', '^(?:VMError::|report_|Access|oopDesc::)']
  java:
    frame: '(?:at )?(?:[\w.@-]*/+)*(?<function>[\w$]+\.[\w$.<> -]+)\((?:(?<file>[\w$-]+\.\w+)(?::\d+)?|Native Method|Unknown Source)'
    overflow: 'java\.lang\.StackOverflowError'
    drop: ['lambda\$', '\$\d+', '\$\$.*?(?=\.)', '[<>]']
    skip: '^(?:javax?|jdk|sun|com\.sun|kotlinx?|scala|junit|munit|spock|org\.(?:junit|testng|opentest4j|assertj|hamcrest|mockito|awaitility|gradle|apache\.maven)|com\.google\.common)\.'

rules:
  - name: openj9-assert
    triggers: ['Assertion failed at ', '** ASSERTION FAILED **']
    start:
      - 'Assertion failed at %{lost_folders}(?<file>%{path}):\d+:? ?(?<expression>.*?)(?: (?:\[\S+\] )*VMState: .*)?$'
      - '\*\* ASSERTION FAILED \*\* at (?<file>%{path}):\d+: (?<expression>.+)'
    lines: 4
    find: 'VMState: \w+\s+(?:\[\S+\]\s+)*+(?!compiling )(?:Node \w+ \[\w+\]: )?(?<message>(?<gist>\S.*?))(?: (?:\[\S+\] )*compiling .*)?$'
    key: [expression, file]
    generic: '%{generic_expression}'
    key_if_generic: gist
    title: "Assertion[ '{expression}'] failed in {file}[: {message}]"

  - name: openj9-crash
    role: crash
    triggers: ' vmState=0x'
    start: '^Type=(?<type>.+?) vmState=(?<state>0x\w+)'
    lines: 150
    find: '^\h*Module=(?<module>.+)'
    stack: openj9
    key: [type, module, state, frames]
    title: '{type}[ in {frames}][ ({module})][, vmState {state}]'

  - name: hotspot-internal-error
    triggers: Internal Error (
    start: 'Internal Error \((?<file>.+?):\d+\), pid='
    lines: 2
    find: '\A.*\n\h*#? *(?:(?:assert|guarantee)\((?<expression>.*?)\) failed:? ?|fatal error: |Error: )?(?<message>(?<gist>[^\s#].*))?'
    key: [expression|gist, file]
    generic: '%{generic_expression}'
    key_if_generic: gist
    title: "HotSpot internal error in {file}[: '{expression}' failed][: {message}]"

  - name: hotspot-crash
    kind: native-crash
    role: crash
    triggers: ') at pc=0x'
    start: '^(?:# +)?(?<signal>SIG[A-Z]+|EXCEPTION_\w+) \(0x\w+\) at pc='
    lines: 12
    stack: hotspot
    key: [signal, frames]
    key_if_generic: test
    title: '{signal}[ in {frames}][ ({test})]'

  # The last "Caused by" is the root cause.
  - name: java-exception
    role: error
    triggers: ['Exception:', "Exception\n", "Exception\r", 'Error:', "Error\n", "Error\r", 'Failure:', 'Throwable:',
               "Exception\e", "Error\e", 'Exception\r', 'Exception\n', Exception in thread]
    start: '(?:Exception in thread "(?:(?<fatal>main)|.*)" |^|(?<=[\s:])(?<!" ))(?<!Caused by: )%{java_exception}(?::|$)'
    lines: 1000
    until: ['^\d+\) \S', '<<< (?:FAILURE|ERROR)', '^\S.* FAILED$', '^Tests run: ', '^Exception in thread', '^Failures \(',
            '^MethodSource \[', '^Testcase: ', '^(?:=> )?%{java_exception}(?::|$)']
    find:
      - '\A.*?(?<outer>%{java_exception}).*%{java_trace}(?<outer_stack>%{java_frames})(?:(?:\h*Caused by: .*%{java_trace}%{java_frames})(?=\h*Caused by: ))*+\h*Caused by: (?<thrown>%{java_assertion}|(?<type>[\w$.]+))(?:: (?<message>.*))?(?:%{java_trace}(?<stack>(?:%{java_frame})++))?'
      - '\A.*?(?<thrown>%{java_assertion}|(?=(?s:.*)^\h*Caused by: %{java_assertion})%{java_exception}|(?<type>%{java_exception}))(?:: (?<message>.*))?(?:%{java_trace}(?<stack>(?:%{java_frame})++))?'
      # Only its words tell one assertion of a method from the next.
      - '(?:\A.*?|Caused by: )[\w.]*\.(?:Assertion\w*Error|ComparisonFailure): (?<gist>.++)(?!(?s:.*)^\h*Caused by: )'
    defaults: {type: java.lang.AssertionError}
    stack: java
    key: [type, frames|message, gist]
    key_if_generic: test
    title: '[{outer} caused by ]{thrown}[ in {frames}][: {message}]'
