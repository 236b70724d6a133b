/* Host pressure: makes a test compete for the processor. */
#pragma once

#include "base/json.h"
#include "worker/runner.h"

struct pressure;

struct pressure_settings {
    int contention; /* busy threads for each core */
    int nice;
    bool pin;
};

/* From a job's test.host, which may be NULL. */
struct pressure_settings pressure_read(const json_t *host);
/* Applies a job's test.host to command, and keeps its cores busy until pressure_stop(). */
struct pressure *pressure_start(struct command *command, const json_t *host, int slot_number);
void pressure_stop(struct pressure *pressure);
