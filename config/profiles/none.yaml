# No stress, however rare the failure is.
scenarios: {}
