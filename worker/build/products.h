/* An incremental build leaves behind whatever it no longer makes, such as a test that was added after the
 * commit. So the files that a job may run are removed first, and must come back. */
#pragma once

#include "worker/task/task.h"

/* Removes the checkout's files that test.argv or build.outputs name, and the programs that are named after a source
 * which the job's commit lacks; the next checkout restores tracked ones. Gives the paths of those that must come
 * back; free them with g_ptr_array_unref(). */
GPtrArray *products_remove(const struct task *task);
bool products_are_back(const GPtrArray *paths);
/* Whether the job's test names a file that the build, made for another test, may have inherited. */
bool products_may_be_stale(const struct task *task);
