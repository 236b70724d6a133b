/* What a job has to work with: its slot, and the state that all of a worker's slots share. */
#pragma once

#include "base/api_client.h"
#include "worker/cache/cache.h"
#include "worker/cache/in_place.h"
#include "worker/task/timeouts.h"
#include "worker/workspace/workspace.h"

struct launcher;

/* Everything is borrowed for the life of the worker. A zero field has its default. */
struct worker_options {
    const char *name;
    int slots;
    const char *cache_dir; /* clones, checkouts and temporary folders; other processes may share it */
    bool embedded; /* runs inside heisen for the user who typed the command: accepts source.in_place */
    bool quiet;    /* logs only the jobs that met a fault of the host */
    int cache_builds;
    int64_t cache_bytes;
    const char *host;
    const char *const *platforms; /* run directly; by default this host's own, unless there are launchers */
    bool emulated;                /* this program is itself under emulation */
    const struct launcher *launchers;
    const char *const *labels;
    const char *const *secrets;           /* variables that no command may inherit */
    const char *hidden_list, *token_file; /* what no command may read, as in struct workspace_options */
    bool needs_sandbox;
    bool no_build;
    double idle_exit_s; /* drains after this long with no job */
};

struct worker_state {
    struct worker_options options; /* with defaults filled in */
    struct api_client *client;
    struct cache cache;
    struct in_place in_place;
    struct timeouts timeouts;
    atomic_bool draining; /* start no further run */
};

struct slot {
    struct worker_state *state;
    atomic_bool stop; /* cancels the runner */
    struct runner *runner;
    struct workspace *workspace;

    int number; /* HEISEN_SLOT */
    int number_claim;
    char *scratch; /* for our own files */
    char *tmp;     /* TMPDIR */
    int scratch_lock;

    /* The rest belongs to worker/leases.c, and is guarded by its mutex. */
    enum slot_phase { SLOT_IDLE, SLOT_WAITING, SLOT_WORKING, SLOT_SENDING } phase;
    char *job_path, *lease;
    int64_t renew_every_us, renew_at_us;
    bool is_alone, is_unwanted;
    int concurrency;
};

/* Call slot_close() even if this fails. */
int slot_open(struct slot *slot, struct worker_state *state, struct error *err);
void slot_close(struct slot *slot);
/* Repeats a call until the daemon answers or the slot is stopped, so that it rides out a restart or a partition. It
 * is always tried once. A file is sent from its start. */
int slot_call(json_t **reply, struct slot *slot, const struct api_call *call, struct error *err);
/* What the worker holds, as a lease or a result lists it. */
json_t *worker_state_builds(struct worker_state *state);
