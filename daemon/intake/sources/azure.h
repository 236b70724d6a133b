/* Azure Pipelines. azure.c reads builds, their jobs and their logs. azure_tests.c reads the test runs that a build
 * published, with the Helix consoles behind their failures. */
#pragma once

#include "daemon/intake/sources/import.h"

#define AZURE_API_VERSION "7.1"

struct azure_job {
    struct ci_job job;
    const char *identifier; /* STAGE.PHASE.JOB, or PHASE.JOB in a pipeline without stages */
    int64_t log_id;         /* 0 if it has no log */
    bool has_warnings;
};

struct azure_test_run {
    int64_t id, total, passed;
    const char *name;
    struct ci_job job; /* that published it */
};

/* Azure's words are compared in any case. text may be NULL. */
bool azure_is(const char *text, const char *word);
/* A new query with what every call needs. */
json_t *azure_query(void);
/* Appends the build's test runs, as struct azure_test_run. jobs are struct azure_job. */
int azure_list_tests(GArray *test_runs, struct import *import, const GPtrArray *jobs, struct error *err);
/* Stores those that the job with that key published or, for NULL, those whose job is not known. */
int azure_read_tests(struct import *import, const GArray *test_runs, const char *job_key, struct error *err);
