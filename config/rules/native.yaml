# C and C++: assertions, aborts, sanitizers, debuggers, LLVM and Android.
patterns:
  # Frames through which any bug may end a process, or in which any bad pointer may fault.
  native_machinery:
    - '^_*(?:GI_+|libc_|interceptor_+|wrap_|aeabi_)?(?:raise|abort|gsignal|kill|tgkill|syscall|pthread_\w+|assert\w*|restore_rt|sigtramp|kernel_\w+|mem(?:cpy|move|set|cmp|chr)\w*|str(?:n?len|n?cpy|n?cmp|n?cat|r?chr|dup)\w*|bcmp|(?:m|c|re)alloc\w*|c?free|int_\w+|v?[sf]?n?printf\w*|printf_common|message|fortify_fail|chk_fail|stack_chk_fail|start|start_main\w*|start_thread|clone3?) @'
    - '^(?:_*(?:[atml]san|ubsan|hwasan|sanitizer|cxa|cxxabiv1|gthread|gnu_cxx|interceptor)|_Unwind|std::|operator (?:new|delete)|scudo::|je_|abort_message|android_log|__android_log)'
    - '[ /](?:libc|libc-[\d.]+|libpthread|libstdc\+\+|libc\+\+\w*|libgcc_s|lib[atlm]san|libubsan|libsystem_\w+|libclang_rt[\w.-]*)\.(?:so|dylib)|llvm/ADT/|/include/c\+\+/|libsanitizer/|compiler-rt/|sysdeps/|\[vdso\]|(?i:ntdll|kernelbase|ucrtbased?)(?:\.dll)?$'
    - '^(?:llvm::(?:sys::|cast|dyn_cast|isa|llvm_unreachable|report_fatal|CrashRecovery|SmallVector|ArrayRef|DenseMap|ilist_|Optional|StringRef|APInt::|detail::)|SignalHandler|CrashRecoverySignalHandler|V8_Fatal|V8_Dcheck|v8::base::|node::(?:Abort|Assert|NodePlatform::GetStackTracePrinter|DumpNativeBacktrace))'
    - '^(?:monoeg_|g_assert|g_log|mono_assertion|mono_log_write|art::Runtime::Abort|android::base::|TR::(?:trap|assertion|fatal_assertion))'
  signal_handler: '^(?:_*sigtramp|__restore_rt|__kernel_rt_sigreturn|\w*signal_handler\w*|mono_handle_native_crash|SignalHandler) @'
  # A Windows path that has lost its backslashes, as far as the last folder that can be told.
  lost_folders: '(?:[A-Za-z]:(?![/\\])[^/\\\s]*(?:coreclr(?:src)?(?:jit|vm(?:amd64|arm64|i386)?|gcinfo|gc|inc|utilcode|binder|debugee)|monomono(?:mini(?:interp)?|metadata|utils|sgen)|compiler(?:optimizer|codegen|control|runtime|env)|src(?!coreclr|mono|jit))(?=\w))?+'
  # An expression ends at the first word that no operator joins to it.
  c_operand: '(?:[^\s()"]|"[^"]*"|\((?:[^()]|\((?:[^()]|\([^()]*\))*+\))*+\))+?'
  c_expression: '%{c_operand}(?: (?:[-+*/%&|^?:]|[<>]=?|[=!]=|&&|\|\||<<|>>) %{c_operand})*'

stacks:
  native:
    frame:
      # Android
      - '#\d+ pc [0-9a-f]+ +(?<module>[^\s(]+)(?: \(deleted\))?(?: \(offset \w+\))?(?: \((?!BuildId)(?<function>.+?)(?:\+\d+)?\))?(?: \(BuildId.*)?$'
      # gdb
      - '#\d+ +(?:0x\w+ in )?(?:\?\?|(?<function>\S.*?)) \((?:\w+(?:@entry)?=.*)?\)(?: at (?<file>\S+):\d+| from (?<module>\S+))?$'
      # Sanitizers and LLVM
      - '#\d+ +(?:0x\w+ +)?(?:in )?(?:(?:<null>|(?<function>[^\s(].*?|\(anon.*?)) )??(?:(?:<null>|(?<file>[^\s()]+?):\d+(?::\d+)?|(?<file>[^\s():]+\.\w+))(?: |$))?(?:\((?<module>[^\s()]+)\+0x\w+\))?(?: \(BuildId.*)?$'
      - '#\d+ +(?:0x\w+ +)?(?:in )?(?<function>\S.*)$'
      # backtrace_symbols()
      - '(?:#?\d+:? +)?(?<module>[^\s()]+)\((?<function>[^\s()+]*)\+0x\w+\) ?\[0x\w+\]'
      # Node
      - '(?:\d+: )?(?:0x[0-9a-f]+|[0-9A-F]{16}) (?!- )(?<function>[^\s\[].*?)(?:\+\d+)?(?: \[(?<module>[^\]]+)\])?$'
      # macOS
      - '\d+ +(?<module>\S+) +0x[0-9a-f]+ (?<function>.+?) \+ \d+'
    below: '%{signal_handler}'
    skip: '%{native_machinery}'
    overflow: 'Sanitizer: stack-overflow'

rules:
  - name: llvm-cast
    kind: c-assert
    triggers: argument of incompatible type
    start: '(?<file>%{path}):\d+: .*: Assertion [`''](?<expression>.*argument of incompatible type.*)'' failed'
    lines: 120
    find: '\b(?:To|X) = (?:const )?(?:llvm::)?(?<type>[\w:]+)'
    stack: native
    key: [type, frames]
    title: 'cast<{type}>() argument of incompatible type[ in {frames}]'

  # Any caller's bad index fails in the same line of a container.
  - name: llvm-container-assert
    kind: c-assert
    triggers: 'Assertion `'
    start: '(?<file>\S*llvm/ADT/\w+\.h):\d+: .*: Assertion [`''](?<expression>.*)'' failed'
    lines: 120
    stack: native
    key: [expression, file, frames]
    title: "Assertion '{expression}' failed in {file}[, called from {frames}]"

  - name: c-assert
    triggers: ['Assertion `', "Assertion '", 'Assertion failed: ', 'assertion "']
    start:
      # glibc and libstdc++
      - '(?<![^\s''"])(?<file>%{path}):\d+: (?:(?<function>.*?): )?Assertion [`''](?<expression>.*)'' failed'
      # macOS and the BSDs
      - 'Assertion failed: \((?<expression>.*)\), function (?<function>.+?), file (?<file>.+?), line \d+'
      # musl
      - 'Assertion failed: (?<expression>.*) \((?<file>[^:]+): (?<function>\S+): \d+\)'
      # Windows
      - 'Assertion failed: (?<expression>.*), file %{lost_folders}(?<file>.+?), line \d+'
      # Android and newlib
      - '(?<![^\s''"])(?<file>%{path}):\d+: (?:(?<function>.*?): )?assertion "(?<expression>.*)" failed'
      - 'assertion "(?<expression>.*)" failed: file "(?<file>.+?)", line \d+(?:, function: (?<function>.+))?'
    key: [expression, file, function]
    title: "Assertion '{expression}' failed in [{function} at ]{file}"

  - name: glib-assert
    kind: c-assert
    triggers: [': assertion failed', code should not be reached]
    start: 'ERROR:(?<file>%{path}):\d+:(?<function>\S+): (?:assertion failed:? \((?<expression>.*?)\)(?:: .*)?$|(?<expression>code should not be reached))'
    key: [expression, file, function]
    title: "Assertion '{expression}' failed in {function} at {file}"

  - name: glib-fatal-message
    triggers: ['FATAL-CRITICAL: ', 'FATAL-WARNING: ', 'FATAL-ERROR: ', 'ERROR **: ']
    start: '(?:FATAL-(?:CRITICAL|WARNING|ERROR): |\): [\w-]*ERROR \*\*: (?:%{clock}: )?)(?<message>.+)'
    title: 'GLib: {message}'

  - name: logged-check
    triggers: ['Check failed: ']
    start: '(?<file>[\w./\\-]+\.\w+)(?::\d+|\(\d+\))\] Check failed: (?<expression>%{c_expression}(?=\.? (?![-+*/%&|^?<>=!]|: \S+$)|\.?$)|.+?(?=\. |\.?$))\.? ?(?<gist>.*)'
    key: [expression, file]
    generic: '%{generic_expression}'
    key_if_generic: gist
    title: 'Check failed: {expression} in {file}[: {gist}]'

  - name: llvm-unreachable
    triggers: UNREACHABLE executed
    start: 'UNREACHABLE executed(?: at (?<file>%{path}):\d+)?'
    before: 1
    find_before: '^\h*(?<message>\S.*)'
    key: [file, message]
    title: 'UNREACHABLE executed[ in {file}][: {message}]'

  - name: llvm-error
    triggers: ['LLVM ERROR: ', 'error in backend: ']
    start: '(?:LLVM ERROR|error in backend): (?<message>(?<gist>.+))'
    key: gist
    title: 'LLVM ERROR: {message}'

  - name: llvm-crash
    role: crash
    triggers: 'Stack dump:'
    start: '^Stack dump:'
    lines: 120
    stack: native
    key: frames
    key_if_generic: test
    title: 'LLVM crashed[ in {frames}][ ({test})]'

  - name: gcc-internal-error
    triggers: 'internal compiler error: '
    start: 'internal compiler error: (?:in (?<function>\S+), at (?<file>%{path}):\d+|(?<message>.+))'
    lines: 8
    find: '^\h*0x\w+ crash_signal\b.*\n(?:\h+\S+:\d+\n)?\h*0x\w+ (?<symbol>[A-Za-z_].*)'
    title: 'Internal compiler error[ in {function} at {file}][ in {symbol}][: {message}]'

  - name: cxx-exception
    triggers: [terminate called, 'terminating with uncaught', 'terminating due to uncaught']
    start:
      - 'terminate called after throwing an instance of ''(?<type>.+)'''
      - 'terminating (?:with|due to) uncaught exception of type (?<type>.+?)(?:: (?<message>(?<gist>.+)))?$'
      - '(?<type>terminate called without an active exception)'
    lines: 2
    while: '^(?:what\(\):|$)'
    unless: GoogleTestFailureException
    find: '^\h*what\(\): +(?<message>(?<gist>.+))'
    key: [type, gist]
    # The standard library's words are the same wherever it throws.
    generic: '^(?:$|std::|(?:basic_string|vector|_?[Mm]ap(?:_base)?|unordered_map|array)(?:::\w|$)|sto[a-z]+$|bad[ _])'
    key_if_generic: test
    title: 'Uncaught {type}[ in {test}][: {message}]'

  - name: heap-corruption
    triggers: ['free(): ', 'malloc(): ', 'realloc(): ', 'munmap_chunk(): ', double free or, corrupted size vs,
               corrupted double-linked, 'detected ***']
    start: '^(?<message>(?:free|malloc|realloc|munmap_chunk)\(\): .+|double free or corruption.*|corrupted (?:size vs|double-linked).*|\*\*\* .+ detected \*\*\*)'
    key: [message, test]
    weak: true
    title: '{message}[ in {test}]'

  - name: data-race
    kind: tsan
    triggers: 'ThreadSanitizer: '
    start: 'WARNING: ThreadSanitizer: (?<type>data race|heap-use-after-free)'
    lines: 200
    until: '^={18}$'
    find:
      - '(?i)(?:read|write) of size.*\n(?<stack>(?:\h*#.*\n)+)'
      - '(?i)previous .*(?:read|write) of size.*\n(?<other_stack>(?:\h*#.*\n)+)'
    stack: native
    key: [type, frames]
    title: 'ThreadSanitizer: {type}[ in {frames}]'

  - name: sanitizer-signal
    kind: native-crash
    role: crash
    triggers: ' on unknown address'
    start: 'ERROR: (?<tool>\w+Sanitizer): (?<signal>[A-Z]+) on unknown address'
    lines: 150
    until: '^==\d+==(?:ABORTING|ERROR)'
    stack: native
    key: [signal, frames]
    key_if_generic: test
    title: '{tool}: {signal}[ in {frames}][ ({test})]'

  - name: sanitizer
    triggers: 'Sanitizer: '
    start: '(?:ERROR|WARNING): (?<tool>\w+Sanitizer): (?![A-Z]+ on unknown)(?:attempting )?(?<type>[A-Za-z][\w-]*(?: (?!on |at |in )[a-z][a-z-]*)*)'
    lines: 150
    until: ['^Shadow bytes', '^={18}$', '^==\d+==(?:ABORTING|ERROR)']
    find: '^(?<stack>(?:\h*#\d.*\n)+)'
    stack: native
    key: [type, frames]
    key_if_generic: test
    title: '{tool}: {type}[ in {frames}][ ({test})]'

  - name: ubsan
    triggers: ' runtime error: '
    start: '(?<![^\s''"])(?<file>%{path}):\d+:(?<column>\d+): runtime error: (?<message>(?<gist>.+))'
    lines: 40
    while: ['^#\d', '^SUMMARY: Undef', 'note: ']
    stack: native
    key: [file, gist, message, column, frames]
    title: 'Undefined behaviour in [{frames} at ]{file}: {message}'

  - name: valgrind
    triggers: ['== Invalid ', '== Conditional jump', '== Use of uninit', '== Mismatched free']
    start: '^==\d+== (?<message>Invalid (?:read|write|free)|Conditional jump or move|Use of uninitialised value|Mismatched free)'
    lines: 30
    while: '^==\d+== +\S'
    find: '(?:at|by) 0x\w+: (?<symbol>.+) \((?!vg_replace|in )(?<file>[^:()]+):\d+\)'
    title: 'Valgrind: {message}[ in {symbol}]'

  - name: debugger-abort
    kind: abort
    role: crash
    triggers: received signal SIGABRT
    start: 'received signal (?<signal>SIGABRT), '
    before: 3
    find_before: '%{last_words}'
    require: message
    key: [signal, message]
    title: 'Aborted: {message}'

  - name: debugger-crash
    kind: native-crash
    role: crash
    triggers: [received signal SIG, terminated with signal SIG]
    start: '(?:received|terminated with) signal (?<signal>SIG[A-Z]+), '
    lines: 80
    stack: native
    require: frames
    key: [signal, frames]
    title: '{signal} in {frames}'

  - name: android-tombstone
    kind: native-crash
    role: crash
    triggers: '), code '
    start: '^signal \d+ \((?<signal>SIG[A-Z]+)\), code -?\d+ \((?<code>\w+)'
    lines: 90
    until: ['^\*\*\* \*\*\*', '^--- ---', '^stack:', '^memory near', '^signal \d+ \(']
    find:
      - '^\h*Abort message: ''(?<message>(?<gist>.+?))''?$'
      - '^\h*backtrace:\n(?<stack>(?:\h*(?:#\d|NOTE).*\n)+)'
    stack: native
    key: [signal, frames, gist]
    key_if_generic: code
    title: '{signal}[ ({code})][ in {frames}][: {message}]'

  # All that there is when the tombstone is missing.
  - name: android-signal
    kind: native-crash
    role: signal
    triggers: 'Fatal signal '
    start: 'Fatal signal \d+ \((?<signal>SIG[A-Z]+)\)(?:, code -?\d+ \((?<code>\w+))?'
    weak: true
    key: [signal, code]
    title: '{signal}[ ({code})]'
