# A worker on the daemon's own machine. With no `stop`, it lives no longer than the daemon.
local:
  workers: 1
  slots: 0
  arrival: 1m
  settings:
    worker_options: ""
  start: |
    # Tests could read the file. The worker wipes the variable.
    export HEISEN_TOKEN="$(cat "$HEISEN_TOKEN_FILE" && rm "$HEISEN_TOKEN_FILE")"
    exec "$HEISEN_PROGRAM" "$@" --cache "$HEISEN_CACHE" \
      ${HEISEN_CA_FILE:+--ca-file "$HEISEN_CA_FILE"} $POOL_WORKER_OPTIONS
