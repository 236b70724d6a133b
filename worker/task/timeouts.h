/* Learns from passing runs how long to wait for a test, for jobs that ask for that. Each worker learns for itself, since
 * machines differ, and for each way to run a test, since scenarios do. A zeroed struct is ready, and threads can share it. */
#pragma once

#include "base/job.h"
#include "base/process/supervisor.h"

struct timeouts {
    GMutex mutex;
    GTree *tests;
};

/* How long one run may take, and why. */
struct timeout {
    double seconds;
    enum timeout_kind {
        TIMEOUT_GIVEN,   /* by the job, which learns nothing */
        TIMEOUT_GUESS,   /* nothing has passed, so a run that overruns it only calls for a longer one */
        TIMEOUT_PATIENT, /* a slow pass would be no surprise */
        TIMEOUT_USUAL,
    } kind;
    bool is_cold; /* nothing had passed at this commit */
    double load;  /* runnable threads for each core, as it began; at least 1 */
};

/* Names the job's way to run its test. Free with g_free(). */
char *timeouts_key(const struct job *job);
struct timeout timeouts_next(struct timeouts *timeouts, const char *key, const struct job *job);
/* False if the run timed out but may only have been slow, so that it must not count. */
bool timeouts_learn(struct timeouts *timeouts, const char *key, const struct job *job,
                    const struct timeout *timeout, const struct outcome *outcome, bool passed);
void timeouts_clear(struct timeouts *timeouts);
