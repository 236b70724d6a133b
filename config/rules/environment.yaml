# Where and how the tests ran.
patterns:
  any_arch: '(?<name>x86[-_]64|x86|x64|amd64|aarch64|arm64|arm32|armv7l?|arm|i[3-6]86)(?![a-z0-9])'

arch:
  # What the process or its emulator says
  - '(?:ABI: ''|CPU=|qemu-|-mtriple=|-triple |--target=|GOARCH=)%{any_arch}'
  # The job's target, which need not be its machine's: "windows x86 Checked", linux-arm, darwin/arm64
  - '(?:[Ll]inux|musl|[Ww]indows(?:_NT)?|osx|OSX|darwin|android|ios|freebsd)[ ._/-]%{any_arch}'
  # Any mention: a queue, a triple, a path
  - '(?<![A-Za-z0-9])(?<name>x86[-_]64|x64|[Aa]md64|AMD64|aarch64|[Aa]rm64|ARM64|[Aa]rm32|armv7l?|armhf|i[36]86|arm(?=-linux|eabi|/))(?![0-9])'

os:
  - '(?:(?<name>android)(?:\.runtime| test| arm| x)|(?<name>linux|[Ww]indows|osx|darwin|macos|freebsd)[ ._/-](?:x86|x64|amd64|arm|aarch64|gnu|msvc))'

rules:
  - name: runtime-variables
    role: setting
    triggers: [DOTNET_, COMPlus_, MONO_ENV_OPTIONS, MONO_GC_, MONO_DEBUG, GODEBUG=, GOMAXPROCS=, GOGC=, TR_Options,
               RUBY_GC_, RUBY_YJIT_ENABLE, PYTHONMALLOC, PYTHON_JIT, PYTHON_GIL, JSC_use, JSC_threshold, JSC_collect, JSC_force]
    start: >-
      (?<![\w$%{])(?<name>(?:DOTNET|COMPlus)_(?!\w*(?:Dump|StdOutFile|Disasm|LogFile|(?<!_GC)Name\b))(?i:Jit|GC|Tier|TC_|OSR_|ReadyToRun|Zap|HeapVerify|Enable(?:AVX|SSE|HW|Arm|Incomplete|WriteXor)|ForceRelocs|Tailcall|Interp|Stress|PreferredVector|MaxVector)\w*|MONO_(?:ENV_OPTIONS|GC_DEBUG|GC_PARAMS|DEBUG)|GODEBUG|GOMAXPROCS|GOGC|TR_Options|RUBY_(?:GC_\w+|YJIT_ENABLE)|PYTHON(?:MALLOC|_JIT\w*|_GIL)|JSC_(?!dump|verbose|log|report)[a-z]\w+)(?:=|: )["']?(?<value>[^\s"'$%;\\][^\s"';\\]*(?:(?<=[A-Z0-9]) STRESS_\w+)*)

  # Options that a JVM gets besides its command line stay in force until their source is printed again.
  - name: runtime-options
    role: setting
    replaces: true
    triggers: [-Xjit, -Xnojit, -Xaot, -Xcomp, -Xbatch, -Xint, -Xgc, '-XX:', --stress-, --gc-interval, --jitless,
               --always-, --yjit, --zjit, JIT=false, JIT=true, --collectCont, 'variation: NoOptions',
               -Xnocomp, -Xaggr, -Xconc, -Xcheck, -Xmn, -Xnoaot, -XlockRes, 'Picked up ', -Dtest.vm.opts, -Dtest.java.opts]
    start:
      - '(?<source>^Picked up \w+_OPTIONS:|-Dtest\.(?:vm|java)\.opts(?==))'
      - '(?<![^\s"''=])(?<name>-Xjit:(?:counts=(?:"[-\d ]+"|[-\d]+(?: -(?= )| \d+)*)|[^\s"''])+)'
      - '(?<![^\s"''=])(?<name>-X(?:aot:|gc:|gcpolicy:|check:(?:jni|gc))[^\s"'']*)'
      - '(?<![^\s"''=])(?<name>-X(?:comp|batch|int|no(?:jit|aot)|(?:no)?compressedrefs|aggressive|lockReservation|concurrentlevel\d+|mn\d+[kKmMgG]))\b'
      - '(?<![^\s"''=])(?<name>-XX:[+-]?(?=\w*(?:Stress|Tiered|Deoptimize|Verify|ALot|GC\b|CompileThreshold|Compressed|CompactObject|SafepointInterval|RepeatCompilation|UseSSE|UseAVX|UseSVE))\w+)(?:=(?<value>[^\s"'']+))?'
      - '(?<![^\s"''=])(?<name>--(?:stress-[\w-]+|gc-interval|jitless|always-(?:turbofan|opt|sparkplug)))(?:=(?<value>[^\s"'']+))?'
      - '(?<![^\s"''=])(?<name>--[yz]jit(?:-(?!stats|dump|trace|log|perf)[a-z-]+)?)(?:=(?<value>[^\s"'']+))?(?![\w-])'
      - '(?<![^\s"''=])(?<name>--(?:use\w*(?:JIT|LLInt|GC)|thresholdFor\w+|collectContinuously|verifyGC|scribbleFreeCells))=(?<value>\w+)'
      - '^variation: NoOptions'
