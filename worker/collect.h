/* Brings back the result files and dumps that a run wrote. */
#pragma once

#include <time.h>

#include "worker/job.h"

/* A moment that is after every file written so far, and not after any written from now on. */
struct timespec collect_begin(void);
/* Adds to run, as "files", those of test.collect that changed since that moment. What does not fit in
 * room_bytes of JSON is only named, in "skipped_files". */
void collect_files(json_t *run, const struct job *job, struct timespec since, int64_t room_bytes);
