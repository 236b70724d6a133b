/* The leases that a worker holds: which job may start, which must stop, and which lease is due for renewal.
 *
 * A slot goes IDLE -> WAITING (for a job that must be alone) -> WORKING -> SENDING -> IDLE. Its lease is renewed in
 * every phase but IDLE. Its stop flag is set when the worker is stopping, when it is draining and the slot is IDLE
 * or WAITING, and when the daemon wants no more of a job that is not yet being sent. */
#pragma once

#include "base/job.h"
#include "worker/task/slot.h"

struct leases {
    struct worker_state *state;
    struct slot *slots;
    int size;
    atomic_bool is_closed; /* ends leases_renew(), and calls that are still waiting */

    GMutex mutex; /* guards the rest, and each slot's lease */
    GCond changed;
    bool is_stopping;
    int64_t idle_since_us;
};

/* Holds the lease of job, and waits until it may start. */
void leases_begin(struct leases *leases, struct slot *slot, const struct job *job);
/* Returns the most jobs that ran at once during this one. */
int leases_finish(struct leases *leases, struct slot *slot);
/* Stops renewing the slot's lease. */
void leases_release(struct leases *leases, struct slot *slot);

/* Each step includes those before it: start no more runs, kill those in progress, and give up on the daemon. */
enum wind_down { LEASES_DRAIN, LEASES_STOP, LEASES_CLOSE };
void leases_wind_down(struct leases *leases, enum wind_down step);
/* The body of the thread that renews; data is the struct leases. It also drains a worker that is idle for too long. */
void *leases_renew(void *data);
