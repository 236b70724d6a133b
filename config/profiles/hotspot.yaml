# HotSpot, product builds of JDK 17 and later.
runtime:
  variable: JAVA_TOOL_OPTIONS
  first: -XX:+UnlockDiagnosticVMOptions
  echo: '^Picked up JAVA_TOOL_OPTIONS:.*'
  ignores: 'VM warning: Ignoring option (?<name>\w+).*'
  rivals: ['-XX:[+-]?(\w+)(?:=.*)?', '-X(?:int|comp|mixed)', '-Xmn.+']
  refusals:
    - 'Multiple garbage collectors selected'
    - 'The Java thread stack size specified is too small'
    - 'Too small (initial|maximum) heap'

scenarios:
  # Short tests never get to C2 at the usual thresholds.
  c2_early:
    options: [-XX:-TieredCompilation, -Xbatch, -XX:CompileThresholdScaling=0.01]
  c2_stress:
    with: c2_early
    options: [-XX:+StressLCM, -XX:+StressGCM, -XX:+StressIGVN, -XX:+StressCCP, "-XX:StressSeed={seed}"]
  xcomp:
    options: -Xcomp
  c1_only:
    options: [-Xcomp, -XX:TieredStopAtLevel=1]
  frequent_gc:
    options: -Xmn2m
  verify_gc:
    with: frequent_gc
    options: [-XX:+VerifyBeforeGC, -XX:+VerifyAfterGC]
  safepoints:
    options: [-XX:+SafepointALot, -XX:+HandshakeALot, -XX:GuaranteedSafepointInterval=1]
  check_jni:
    options: -Xcheck:jni

accepts:
  - '-XX:[+-](Stress\w+|Verify\w+|\w+ALot|Use\w+GC|UseCompressed\w+|UseCompactObjectHeaders|TieredCompilation)'
  - '-XX:(RepeatCompilation|CompileThreshold|UseAVX|UseSSE|UseSVE|GuaranteedSafepointInterval)=\d+'

switches:
  - -Xint
  - -XX:TieredStopAtLevel=1
  - -XX:-Inline
  - -XX:-DoEscapeAnalysis
  - -XX:-UseSuperWord
  - -XX:-UseLoopPredicate
  - -XX:-RangeCheckElimination
  - -XX:-UseOnStackReplacement
  - -XX:-OptimizeStringConcat
  - -XX:-UseCompressedOops

knobs:
  - {setting: "-XX:MaxInlineLevel={high}", high: 15}
  - {setting: "-XX:LoopOptsCount={high}", low: 5, high: 43}
