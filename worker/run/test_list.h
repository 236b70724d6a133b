/* Lists of tests: the one that a project's command prints, and the one that HEISEN_TESTS gives to its runner. */
#pragma once

#include "worker/run/backend.h"

#define TEST_LIST_VARIABLE "HEISEN_TESTS"
#define TEST_LIST_FILE "heisen-tests" /* in the run's temporary folder */

/* If the job has a test.list, runs it as the test would be, and sets the result's listing. A command that fails is
 * no error. */
int test_list_read(struct task *task, const struct backend *backend, const struct process_spec *test,
                   struct error *err);
/* If the job has test.tests, writes them to a file and names it in *env. */
int test_list_write(char ***env, const struct task *task, struct error *err);
/* That file's content. Free with g_free(). */
char *test_list_text(const struct task *task);
