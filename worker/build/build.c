#include "worker/build/build.h"

#include "base/files/tree.h"
#include "worker/build/checkout.h"
#include "worker/build/companions.h"
#include "worker/build/outputs.h"
#include "worker/task/fault.h"
#include "worker/task/guard.h"
#include "worker/toolchains/python.h"

static void enter(struct task *task, const char *checkout)
{
    task->checkout = checkout;
    g_free(task->folder);
    task->folder = g_canonicalize_filename(task->job.source.folder, checkout);
}

static int judge_failure(struct task *task, const struct outcome *outcome, struct error *err)
{
    char *output = runner_output(task->slot->runner);
    if (fault_check_build(task, outcome, output, err) == 0) {
        runner_explain(task->slot->runner, err);
        task_untestable(task);
    }
    g_free(output);
    return error_wrap(err, "the build failed");
}

static bool has_command(const struct task *task)
{
    return *task->job.build.command;
}

static int make_environment(char ***out, const struct task *task, struct error *err)
{
    char *hook = NULL;
    if (!task->is_in_place && python_hook_install(&hook, task->slot->state->cache.dir, err) < 0)
        return -1;
    *out = task_environment(task, task->job.build.env);
    const char *before = g_environ_getenv(*out, "PYTHONPATH");
    if (hook) {
        /* An empty entry would put the current folder on Python's path. */
        char *search = g_strjoin(":", hook, before && *before ? before : NULL, NULL);
        *out = g_environ_setenv(*out, "PYTHONPATH", search, TRUE);
        g_free(search);
        char *folders = g_strjoinv(":", workspace_private_folders(task->slot->workspace));
        *out = g_environ_setenv(*out, "HEISEN_PRIVATE_FOLDERS", folders, TRUE);
        g_free(folders);
    }
    g_free(hook);
    return 0;
}

static int run_command(struct task *task, struct error *err)
{
    const char *line = task->job.build.command;
    if (!has_command(task))
        return 0;
    if (task_check_folder(task, err) < 0 || tree_empty(task->slot->tmp, &task->slot->stop, err) < 0)
        return -1;
    struct process_spec command = {
        .argv = (char *[]){"/bin/sh", "-c", (char *)line, NULL},
        .folder = task->folder,
        .timeout_s = task->job.build.timeout_s,
        .sandboxed = guard_has_sandbox(task),
    };
    if (make_environment(&command.env, task, err) < 0)
        return -1;
    fault_watch(task);
    struct outcome outcome;
    struct workspace *workspace = task->slot->workspace;
    int rc = task->is_in_place
                 ? 0
                 : workspace_enter_build(workspace, task->checkout, task->hold.start == CHECKOUT_MOVE, err);
    if (rc == 0)
        rc = runner_run(&outcome, task->slot->runner, &command, err);
    workspace_leave(workspace);
    g_strfreev(command.env);
    if (rc != 0)
        return -1;
    task->result.built = true;
    task->result.build_seconds += outcome.seconds;
    return outcome.exit_code == 0 ? fault_check_space(task, err) : judge_failure(task, &outcome, err);
}

/* ERR_CONFLICT is how the cache and a checkout say that the commit is to blame. */
static int blame_conflict(struct task *task, const struct error *err)
{
    return err->code == ERR_CONFLICT ? task_untestable(task) : -1;
}

static bool is_untestable(const struct task *task)
{
    return task->status_if_failed == JOB_UNTESTABLE;
}

static void count_wait(struct task *task, int64_t since_us)
{
    task->result.wait_seconds += (double)(g_get_monotonic_time() - since_us) / G_USEC_PER_SEC;
}

static int acquire_in_place(struct task *task, const char *folder, struct error *err)
{
    struct in_place *place = &task->slot->state->in_place;
    enter(task, folder);
    bool must_build;
    int64_t since_us = g_get_monotonic_time();
    int rc = in_place_acquire(&must_build, place, &task->job, task->slot->runner, err);
    count_wait(task, since_us);

    if (rc < 0)
        return blame_conflict(task, err);
    task->is_in_place = true;
    if (!must_build)
        return 0;
    rc = run_command(task, err);
    if (rc == 0 || is_untestable(task))
        in_place_settle(place, rc == 0 ? NULL : err->message);
    return rc;
}

static int acquire_entry(struct task *task, bool claim, struct error *err)
{
    int64_t since_us = g_get_monotonic_time();
    int rc = cache_acquire(&task->hold, &task->slot->state->cache, claim, task->slot->runner, err);
    count_wait(task, since_us);
    if (rc < 0)
        return blame_conflict(task, err);
    if (task->hold.path)
        enter(task, task->hold.path);
    return 0;
}

static int make_from_source(struct task *task, struct source_repo *repo, struct error *err)
{
    if (checkout_commit(task->checkout, repo, &task->job.source, task->hold.start, err) < 0 ||
        companions_check_out(task->checkout, repo, &task->job.source, err) < 0 ||
        checkout_overlay(task->checkout, repo, &task->job.source, err) < 0)
        return blame_conflict(task, err);
    return guard_make_stand_ins(task, err) < 0 ? -1 : run_command(task, err);
}

/* Only a build from nothing can show that a commit is broken. */
static int make_incrementally(struct task *task, struct source_repo *repo, struct error *err)
{
    int rc = make_from_source(task, repo, err);
    if (rc == 0 || !is_untestable(task) || !task->result.built)
        return rc;
    task->status_if_failed = JOB_HOST_FAULT;
    task->hold.start = CHECKOUT_SCRUB;
    return make_from_source(task, repo, err);
}

static int make(struct task *task, struct source_repo *repo, bool fetches, struct error *err)
{
    struct slot *slot = task->slot;
    bool is_incremental = task->hold.start == CHECKOUT_MOVE && has_command(task);
    int rc = fetches          ? outputs_fetch(task, err)
             : is_incremental ? make_incrementally(task, repo, err)
                              : make_from_source(task, repo, err);
    if (rc == 0)
        return cache_settle(&task->hold, &slot->state->cache, NULL, slot->runner, err);
    /* A build that was killed may have left half a file that looks up to date, so it stays unsettled. */
    struct error ignored;
    if (is_untestable(task) && runner_outcome(slot->runner)->exit_code >= 0)
        cache_settle(&task->hold, &slot->state->cache, err->message, slot->runner, &ignored);
    return -1;
}

/* The branches are part of it, so a cached build also proves that its commit is on one of them. So are the
 * private folders, which hold what the build installed. */
static char *lineage_of(const struct task *task)
{
    json_t *parts =
        json_pack("[s s O? o]", task->job.build.key, task->job.source.repository, task->job.source.branches,
                  json_from_strv((const char *const *)workspace_private_folders(task->slot->workspace)));
    char *digest = json_digest(parts);
    json_decref(parts);
    return digest;
}

static int find_repo(struct task *task, struct source_repo *repo, struct error *err)
{
    if (source_repo_find(repo, &task->job.source, err) == 0)
        return 0;
    task->status_if_failed = err->code == ERR_FORBIDDEN ? JOB_REFUSED : JOB_HOST_FAULT;
    return -1;
}

int build_acquire(struct task *task, struct source_repo *repo, struct error *err)
{
    const char *in_place = task->job.source.in_place;
    if (in_place)
        return acquire_in_place(task, in_place, err);

    task->lineage = lineage_of(task);
    const struct job_build *build = &task->job.build;
    bool fetches = build->fetch.sha256;
    /* Fetched outputs are as clean as the job that packed them, which had the same key. */
    task->hold = (struct cache_hold){task->lineage, build->key, task->job.source.commit, build->maker,
                                     .wants_clean = build->clean && !fetches};
    if (acquire_entry(task, fetches, err) < 0)
        return -1;
    /* Claiming a folder may evict another build, so first make sure that the commit can be had. */
    if (!task->hold.path && (find_repo(task, repo, err) < 0 || acquire_entry(task, true, err) < 0))
        return -1;
    int rc = task->hold.is_built ? 0 : make(task, repo, fetches, err);
    task->result.clean = fetches ? build->clean : task->hold.is_clean;
    return rc;
}

void build_release(struct task *task)
{
    if (task->is_in_place)
        in_place_release(&task->slot->state->in_place);
    cache_release(&task->hold);
    g_free(task->lineage);
    g_free(task->folder);
}
