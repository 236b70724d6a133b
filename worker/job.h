/* One leased job, from its message to its result. docs/worker-protocol.md describes both. */
#pragma once

#include "worker/launcher.h"
#include "worker/slot.h"

struct job {
    struct slot *slot;
    const json_t *message, *source, *build, *test;
    const struct launcher *launcher; /* NULL to run tests directly */
    json_t *result;
    const char *status; /* to report if a step fails: the host's fault unless the step says otherwise */
    int64_t oom_kills, oom_kills_read_us;
    bool filled_disk;

    const char *checkout; /* once built */
    char *folder;         /* where commands run */
    char *lineage;
    struct cache_entry entry;
    bool holds_place;
};

/* The result, less its lease and concurrency. */
json_t *job_do(struct slot *slot, const json_t *message);

/* For its steps. These record the status of a failure that *err describes, and return -1. */
int job_untestable(struct job *job);
int job_absent(struct job *job);
/* Fails, as absent, unless the folder where commands run exists. */
int job_check_folder(struct job *job, struct error *err);
bool job_collects(const struct job *job);
/* For a command on this host, with settings applied. Free with g_strfreev(). */
char **job_environment(const struct job *job, const json_t *settings);
