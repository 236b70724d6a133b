/* Sets of pauses. A pool makes each set once, so two sets are equal exactly when their addresses are. */
#pragma once

#include <stdint.h>

/* The most that a set holds. A run that had more is known by its first ones. */
enum { PAUSE_SET_MAX = 256 };

/* As struct job_pause (base/job.h). */
struct pause {
    const char *place;
    int64_t hold_us;
    int which;
};

struct pause_set {
    const char *commit; /* whose source the places refer to; NULL for a working tree */
    int count;
    struct pause items[]; /* in the order of their places */
};

struct pause_pool;

struct pause_pool *pause_pool_new(void);
void pause_pool_free(struct pause_pool *pool);
/* The pool owns the set and copies its text.  */
const struct pause_set *pause_set_of(struct pause_pool *pool, const char *commit, const struct pause *items,
                                     int count);
