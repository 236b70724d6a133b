/* The worker's loop: one thread for each slot, which leases a job, does it and sends the result. */
#pragma once

#include "base/api_client.h"

/* Everything is borrowed for the life of the worker. A zero field has its default. */
struct worker_options {
    const char *name;
    int slots;
    const char *cache_dir; /* clones, checkouts and temporary folders; other processes may share it */
    bool embedded; /* runs inside heisen for the user who typed the command: accepts source.in_place */
};

struct worker;

int worker_start(struct worker **out, struct api_client *client, const struct worker_options *options,
                 struct error *err);
/* Kills what is running, sends the runs that had finished, joins the threads and frees the worker. */
void worker_stop(struct worker *worker);
