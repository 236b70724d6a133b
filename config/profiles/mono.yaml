# Mono with the SGen collector.
runtime:
  variable: MONO_ENV_OPTIONS

scenarios:
  interpreter:
    options: --interpreter
  all_optimisations:
    options: -O=all
  small_nursery:
    env: {MONO_GC_PARAMS: nursery-size=64k}
  verify_heap:
    with: small_nursery
    env: {MONO_GC_DEBUG: "check-remset-consistency,verify-nursery-at-minor-gc"}
  clear_at_gc:
    with: small_nursery
    env: {MONO_GC_DEBUG: clear-at-gc}
  nursery_canaries:
    env: {MONO_GC_DEBUG: nursery-canaries}
  split_nursery:
    env: {MONO_GC_PARAMS: minor=split}
  parallel_major:
    env: {MONO_GC_PARAMS: major=marksweep-conc-par}

# These need a runtime built with LLVM, or assemblies compiled ahead of time.
spare:
  llvm:
    options: --llvm
  full_aot:
    options: --full-aot
  hybrid_aot:
    options: --hybrid-aot

accepts: 'MONO_GC_DEBUG=(collect-before-allocs(=\d+)?|check-mark-bits|verify-before-collections)'

switches:
  - --nollvm
  - --interpreter
  - -O=-inline
  - -O=-deadce
  - -O=-linears
  - -O=-intrins
  - -O=-aot
  - MONO_GC_PARAMS=major=marksweep

knobs:
  - {setting: "MONO_INLINELIMIT={high}", high: 20}
