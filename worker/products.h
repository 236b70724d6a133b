/* An incremental build leaves behind whatever it no longer makes, such as a test that was added after the
 * commit. So the files that a job names are removed first, and must come back. */
#pragma once

#include "worker/job.h"

/* Removes the checkout's files that test.argv or build.outputs name; the next checkout restores tracked ones.
 * Gives the paths of those that must come back; free them with g_ptr_array_unref(). */
GPtrArray *products_remove(const struct job *job);
bool products_are_back(const GPtrArray *paths);
