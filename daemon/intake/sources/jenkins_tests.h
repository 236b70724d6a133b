/* The report of Jenkins' JUnit plugin. */
#pragma once

#include "daemon/intake/sources/reading.h"

/* job is as in struct run_file. */
int jenkins_read_tests(struct reading *reading, const json_t *job, struct error *err);
