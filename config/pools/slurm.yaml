# A batch job for each worker. Slurm keeps a job's script and environment, so the token goes by a shared folder.
slurm:
  workers: 10
  arrival: 1h
  requires: folder
  settings:
    folder: ""
    constraint: ""
    program: heisen-worker
    sbatch_options: ""
    worker_options: ""
  arches:
    x86-64: {constraint: x86-64}
    x86: {constraint: x86}
    arm: {constraint: arm}
    arm64: {constraint: arm64}
  start: |
    set -e
    umask 077
    files=$POOL_FOLDER/$HEISEN_WORKER
    cp "$HEISEN_TOKEN_FILE" "$files.token"
    [ -z "$HEISEN_CA_FILE" ] || cp "$HEISEN_CA_FILE" "$files.pem"
    sbatch --job-name="$HEISEN_WORKER" ${POOL_CONSTRAINT:+--constraint="$POOL_CONSTRAINT"} \
      --cpus-per-task="$HEISEN_SLOTS" --chdir="$POOL_FOLDER" --output="%x.log" --export=NONE --no-requeue \
      --signal=B:TERM@60 $POOL_SBATCH_OPTIONS /dev/stdin "$POOL_PROGRAM" "$@" --token-file "$files.token" \
      ${HEISEN_CA_FILE:+--ca-file "$files.pem"} $POOL_WORKER_OPTIONS <<'END'
    #!/bin/sh
    # A job may start with no PATH, which compilers need; and a test's own srun would inherit NONE.
    export PATH SLURM_EXPORT_ENV=ALL
    exec "$@" --host "$SLURMD_NODENAME"
    END
  stop: |
    rm -f "$POOL_FOLDER/$HEISEN_WORKER.token" "$POOL_FOLDER/$HEISEN_WORKER.pem"
    find "$POOL_FOLDER/" -maxdepth 1 -name 'heisen-*.log' -mtime +7 -delete
    scancel --name="$HEISEN_WORKER"
