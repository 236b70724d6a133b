/* The pauses of one run: which arrivals each of them holds, and what each has done. */
#pragma once

#include "base/job.h"
#include "base/trace/choice/call_place.h"
#include "base/trace/code/places.h"

enum { MAX_PAUSES = 64 };

/* Bit n stands for the n-th pause. */
typedef uint64_t pause_set;

struct pause {
    char *place;
    int64_t hold_us;
    int which;
    struct place_name name; /* for a place in code */
    struct call_place call; /* for the others */

    int arrivals, holds;
    const struct image *image; /* where it first held a thread */
    uint32_t offset;
};

struct pauses {
    struct pause all[MAX_PAUSES];
    int count;
    pause_set live; /* those that may still hold a thread */
    pause_set at_calls;
};

/* Does nothing if there is no room. */
void pauses_add(struct pauses *pauses, const struct job_pause *pause);
void pauses_clear(struct pauses *pauses);
bool pauses_have_place(const struct pauses *pauses, const char *place);
/* The live pauses at calls of this name. With a call, only those that match it. */
pause_set pauses_at_call(const struct pauses *pauses, const char *name, const struct call_place *call,
                         const char *program);
/* Counts a thread's arrival at these pauses, and returns how long to hold it. image is NULL for a call. */
int64_t pauses_arrive(struct pauses *pauses, pause_set set, const struct image *image, uint32_t offset);
/* Those that held a thread, as struct job_pause. */
json_t *pauses_taken(const struct pauses *pauses, const char *checkout);
