/* The jobs that a worker has in hand: which may start, which must stop, and whose lease is due for renewal.
 *
 * A seat goes IDLE -> WAITING (for a job that must be alone) -> WORKING -> SENDING -> IDLE. Its lease is
 * renewed in every phase but IDLE. Its slot's stop flag is set when the worker is stopping, when it is
 * draining and the seat is IDLE or WAITING, and when the daemon wants no more of a job that is not yet being
 * sent. */
#pragma once

#include "worker/slot.h"

enum seat_phase { SEAT_IDLE, SEAT_WAITING, SEAT_WORKING, SEAT_SENDING };

struct seat {
    struct slot slot;
    enum seat_phase phase;
    char *job_path, *lease;
    int64_t renew_every_us, renew_at_us;
    bool is_alone, is_unwanted;
    int concurrency;
};

struct crew {
    struct workshop *workshop;
    struct seat *seats;
    int size;
    atomic_bool is_dismissed; /* ends crew_renew_leases(), and calls that are still waiting */

    GMutex mutex; /* guards the rest, and all of a seat but its slot */
    GCond changed;
    bool is_stopping;
    int64_t idle_since_us;
};

/* Holds the lease of job, and waits until it may start. */
void crew_begin(struct crew *crew, struct seat *seat, const json_t *job);
/* Returns the most jobs that ran at once during this one. */
int crew_finish(struct crew *crew, struct seat *seat);
/* Lets the lease go. */
void crew_forget(struct crew *crew, struct seat *seat);

void crew_drain(struct crew *crew);
void crew_stop(struct crew *crew);
void crew_dismiss(struct crew *crew);
/* A thread's body; data is the crew. Also drains a crew that has been idle for too long. */
void *crew_renew_leases(void *data);
