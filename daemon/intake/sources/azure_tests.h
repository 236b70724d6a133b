/* The test runs that an Azure build published, with the Helix consoles behind their failures. */
#pragma once

#include "daemon/intake/sources/reading.h"

#define AZURE_API_VERSION "7.1"

/* A new query with what every call needs. */
json_t *azure_query(void);
/* Appends the build's test runs, each with the one of jobs, an object, that published it. */
int azure_list_tests(json_t *test_runs, struct reading *reading, json_t *jobs, struct error *err);
/* Stores those that job published or, for NULL, those whose job is not known. */
int azure_read_tests(struct reading *reading, const json_t *test_runs, const json_t *job, struct error *err);
