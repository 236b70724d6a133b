# For any program: changes to scheduling, to time and to the C library's allocator.
scenarios:
  # Holds threads at random places, and learns which pauses make the test fail.
  pauses:
    host: {explore: true}
  contention:
    host: {contention: 2}
  one_core:
    host: {pin: true}
  one_busy_core:
    host: {pin: true, contention: 1}
  starved:
    host: {contention: 1, nice: 10}
  # These three can make a sound test miss its deadline, so they are tried only once the hunted failure is known.
  freeze:
    host: {freeze: "{seed}"}
  fast_clock:
    host: {clock_speed: 5}
  shifted_clock:
    host: {clock_date: "{seed}"}
  # Fills new and freed memory. glibc's per-thread cache would bypass that for small blocks.
  malloc_perturb:
    env: {MALLOC_PERTURB_: "165", GLIBC_TUNABLES: glibc.malloc.tcache_count=0}
