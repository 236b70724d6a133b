/* The worker's loop: one thread for each slot, which leases a job, does it and sends the result. */
#pragma once

#include "base/api_client.h"

struct launcher;

/* Everything is borrowed for the life of the worker. A zero field has its default. */
struct worker_options {
    const char *name;
    int slots;
    const char *cache_dir; /* clones, checkouts and temporary folders; other processes may share it */
    bool embedded; /* runs inside heisen for the user who typed the command: accepts source.in_place */
    bool quiet;    /* logs only the jobs that met a fault of the host */
    int cache_builds;
    int64_t cache_bytes;
    const char *host;
    const char *const *platforms; /* run directly; by default this host's own, unless there are launchers */
    bool emulated;                /* this program is itself under emulation */
    const struct launcher *launchers;
    const char *const *labels;
    const char *const *secrets; /* variables that no command may inherit */
    bool no_build;
    double idle_exit_s; /* drains after this long with no job */
};

struct worker;

int worker_start(struct worker **out, struct api_client *client, const struct worker_options *options,
                 struct error *err);
/* Takes no more jobs, and ends each one in hand after its current build or run. */
void worker_drain(struct worker *worker);
/* Whether it has drained. If the daemon turned it away, *err says why; otherwise its code is 0. */
bool worker_has_ended(struct worker *worker, struct error *err);
/* Kills what is running, sends the runs that had finished, joins the threads and frees the worker. */
void worker_stop(struct worker *worker);
/* Fails if the worker was refused or, being embedded, could not hand in a result. */
int worker_check(struct worker *worker, struct error *err);
