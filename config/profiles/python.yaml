# CPython.
scenarios:
  # The order of sets of strings. Python draws a seed by itself, but this one is recorded.
  hash_seed:
    env: {PYTHONHASHSEED: "{seed}"}
  # Threads take turns every 5 ms by default. The worker passes this on to sys.setswitchinterval().
  switch_often:
    env: {HEISEN_PYTHON_SWITCH_INTERVAL: "0.000001"}
  # Fills new and freed memory, for bugs in extensions.
  debug_allocator:
    env: {PYTHONMALLOC: debug}
