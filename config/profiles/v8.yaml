# V8, in node or d8. NODE_OPTIONS refuses most of these, so they go on the command line.
runtime:
  programs: [node, nodejs, d8]
  refusals: 'Contradictory (weak )?flag implications|Cycle in flag implications|conflicts with explicit specification'

scenarios:
  always_turbofan:
    options: --always-turbofan
  always_sparkplug:
    options: [--sparkplug, --always-sparkplug]
  deopt:
    with: always_turbofan
    options: --deopt-every-n-times=100
  instruction_scheduling:
    with: always_turbofan
    options: [--turbo-instruction-scheduling, --turbo-stress-instruction-scheduling, "--random-seed={seed}"]
  # Newer versions have no --always-turbofan, and node 20 has none of these thresholds. Each drops what it refuses.
  early_turbofan:
    options: [--no-lazy-feedback-allocation, --no-concurrent-recompilation, --no-maglev, --invocation-count-for-turbofan=1]
  early_deopt:
    with: early_turbofan
    options: --deopt-every-n-times=100
  early_instruction_scheduling:
    with: early_turbofan
    options: [--turbo-instruction-scheduling, --turbo-stress-instruction-scheduling, "--random-seed={seed}"]
  stress_incremental_marking:
    options: --stress-incremental-marking
  stress_scavenge:
    options: [--stress-scavenge=20, "--fuzzer-random-seed={seed}"]
  stress_compaction:
    options: --stress-compaction

# These need d8, or a V8 that was built with support for them.
spare:
  slow_path:
    options: --force-slow-path
  stress_concurrent_allocation:
    options: --stress-concurrent-allocation
  stress_concurrent_inlining:
    options: --stress-concurrent-inlining
  stress_maglev:
    options: [--maglev, --stress-maglev, --optimize-on-next-call-optimizes-to-maglev]
  stress_snapshot:
    options: --stress-snapshot
  stress_delay_tasks:
    options: --stress-delay-tasks

accepts: '--((random-)?gc-interval|stress-marking)=\d+|--stress-compaction-random'

switches:
  - --jitless
  - --no-turbofan
  - --no-turbo-inlining
  - --no-turbo-escape
  - --no-use-osr
  - --no-concurrent-recompilation
  - --single-threaded-gc

knobs:
  - {setting: "--max-optimized-bytecode-size={high}", high: 61440}
