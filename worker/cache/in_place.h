/* Which build a folder of the user's own holds. It holds one at a time, and only a build that this worker
 * made counts. A zeroed struct is ready for use. */
#pragma once

#include "base/job.h"
#include "base/process/runner.h"

struct in_place {
    GMutex mutex;
    char *folder, *key, *commit;
    char *failure;
    bool is_settled;
    int users;
};

/* Waits until the folder holds the job's build, or is free for the caller to make it (*must_build). On success,
 * call in_place_release(). ERR_CONFLICT: the build was tried, and failed. */
int in_place_acquire(bool *must_build, struct in_place *place, const struct job *job, struct runner *runner,
                     struct error *err);
/* failure is NULL if the build worked. */
void in_place_settle(struct in_place *place, const char *failure);
void in_place_release(struct in_place *place);
/* Adds what it holds to a list of builds. */
void in_place_list(struct in_place *place, json_t *builds);
void in_place_clear(struct in_place *place);
