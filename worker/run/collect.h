/* Brings back the result files and dumps that a run wrote. */
#pragma once

#include <time.h>

#include "worker/task/task.h"

/* A moment that is after every file written so far, and not after any written from now on. */
struct timespec collect_begin(void);
/* Adds to run->files those of test.collect that changed since that moment. What does not fit in
 * room_bytes of JSON is only named, in run->skipped_files, which the caller frees. */
void collect_files(struct job_run *run, const struct task *task, struct timespec since, int64_t room_bytes);
/* Whether one of those files has changed in the folder where the test runs, which other slots share. */
bool collect_finds_shared(const struct task *task, struct timespec since);
