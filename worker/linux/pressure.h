/* Host pressure: makes a test compete for the processor. */
#pragma once

#include "base/job.h"
#include "base/process/runner.h"

struct pressure;

/* Decodes a job's test.host, which may be NULL, and keeps it within bounds. */
struct job_pressure pressure_read(const json_t *host);
/* Applies a job's test.host to command, and keeps its cores busy until pressure_stop(). */
struct pressure *pressure_start(struct process_spec *command, const json_t *host, int slot_number);
void pressure_stop(struct pressure *pressure);
