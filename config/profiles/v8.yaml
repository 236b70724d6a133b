# V8, in node or d8. NODE_OPTIONS refuses most of these, so they go on the command line.
runtime:
  programs: [node, nodejs, d8]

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
