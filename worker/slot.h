/* What a job has to work with: its slot, and the workshop that all of a worker's slots share. */
#pragma once

#include "worker/cache.h"
#include "worker/in_place.h"
#include "worker/worker.h"

struct workshop {
    struct worker_options options; /* with defaults filled in */
    struct api_client *client;
    struct cache cache;
    struct in_place in_place;
    atomic_bool draining; /* start no further run */
};

struct slot {
    struct workshop *workshop;
    atomic_bool stop; /* cancels the runner */
    struct runner *runner;
    struct origin origin;
    int number; /* HEISEN_SLOT */
    int number_claim;
    char *scratch; /* for our own files */
    char *tmp;     /* TMPDIR */
    int scratch_lock;
};

/* Call slot_close() even if this fails. */
int slot_open(struct slot *slot, struct workshop *workshop, struct error *err);
void slot_close(struct slot *slot);
/* What the worker holds, as a lease or a result lists it. */
json_t *workshop_builds(struct workshop *workshop);
