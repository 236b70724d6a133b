/* A task is one job while a slot works on it: the job, its result so far, and what the steps share. */
#pragma once

#include "base/job.h"
#include "worker/task/slot.h"

struct task {
    struct slot *slot;
    struct job job; /* texts that were absent are empty, but for source.in_place and build.fetch */
    const struct launcher *launcher;       /* NULL to run tests directly */
    struct job_result result;              /* the task owns its JSON */
    char *outputs_sha256, *outputs_upload; /* which the result borrows */
    enum job_status status_if_failed;      /* JOB_HOST_FAULT unless the step that failed says otherwise */
    int64_t oom_kills, oom_kills_read_us;
    bool filled_disk;

    const char *checkout; /* once built */
    char *folder;         /* where commands run */
    char *lineage;
    struct cache_hold hold;
    bool is_in_place; /* it holds the user's own folder, and nothing of the cache */
};

/* message is borrowed until task_clear(). */
struct task task_new(struct slot *slot, const json_t *message);
void task_clear(struct task *task);
/* Fails if the job is malformed, or not for this worker. */
int task_check_job(const struct task *task, struct error *err);

/* These record the status of a failure that *err describes, and return -1. */
int task_untestable(struct task *task);
int task_absent(struct task *task);
/* Fails, as absent, unless the folder where commands run exists. */
int task_check_folder(struct task *task, struct error *err);
bool task_collects(const struct task *task);

/* The environment for a command on this host. settings is a job's env, or NULL: null unsets a variable, and
 * {checkout} and {inherited} are replaced in values. Free with g_strfreev(). */
char **task_environment(const struct task *task, const json_t *settings);
/* The text around each {inherited} in a setting's value, with {checkout} replaced. Free with g_strfreev(). */
char **task_split_setting(const char *value, const char *checkout);
