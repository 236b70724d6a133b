#include "worker/build.h"

#include "worker/fault.h"
#include "worker/outputs.h"
#include "worker/products.h"
#include "worker/python/hook.h"
#include "worker/tree.h"

static void add_seconds(struct job *job, const char *key, double seconds)
{
    json_object_set_new(job->result, key, json_real(json_get_real(job->result, key, 0) + seconds));
}

static void enter(struct job *job, const char *checkout)
{
    job->checkout = checkout;
    g_free(job->folder);
    job->folder = g_canonicalize_filename(json_get_text(job->source, "folder", ""), checkout);
}

static int judge_failure(struct job *job, const struct outcome *outcome, struct error *err)
{
    char *output = runner_output(job->slot->runner);
    if (fault_check_build(job, outcome, output, err) == 0) {
        runner_explain(job->slot->runner, err);
        job_untestable(job);
    }
    g_free(output);
    return error_wrap(err, "the build failed");
}

static bool has_command(const struct job *job)
{
    return *json_get_text(job->build, "command", "");
}

static int make_environment(char ***out, const struct job *job, struct error *err)
{
    char *hook = NULL;
    if (!job->holds_place && python_hook_install(&hook, job->slot->workshop->cache.dir, err) < 0)
        return -1;
    *out = job_environment(job, json_object_get(job->build, "env"));
    const char *before = g_environ_getenv(*out, "PYTHONPATH");
    if (hook) {
        /* An empty entry would put the current folder on Python's path. */
        char *search = g_strjoin(":", hook, before && *before ? before : NULL, NULL);
        *out = g_environ_setenv(*out, "PYTHONPATH", search, TRUE);
        g_free(search);
    }
    g_free(hook);
    return 0;
}

static int run_command(struct job *job, struct error *err)
{
    const char *line = json_get_text(job->build, "command", "");
    if (!has_command(job))
        return 0;
    if (job_check_folder(job, err) < 0 || tree_empty(job->slot->tmp, &job->slot->stop, err) < 0)
        return -1;
    struct command command = {
        .argv = (char *[]){"/bin/sh", "-c", (char *)line, NULL},
        .folder = job->folder,
        .timeout_s = json_get_real(job->build, "timeout_s", 0),
    };
    if (make_environment(&command.env, job, err) < 0)
        return -1;
    fault_watch(job);
    struct outcome outcome;
    int rc = runner_run(&outcome, job->slot->runner, &command, err);
    g_strfreev(command.env);
    if (rc < 0)
        return -1;
    json_object_set_new(job->result, "built", json_true());
    add_seconds(job, "build_seconds", outcome.seconds);
    return outcome.exit_code == 0 ? fault_check_space(job, err) : judge_failure(job, &outcome, err);
}

/* ERR_CONFLICT is how the cache and a checkout say that the commit is to blame. */
static int blame_conflict(struct job *job, const struct error *err)
{
    return err->code == ERR_CONFLICT ? job_untestable(job) : -1;
}

static bool is_untestable(const struct job *job)
{
    return g_strcmp0(job->status, "untestable") == 0;
}

static void count_wait(struct job *job, int64_t since_us)
{
    add_seconds(job, "wait_seconds", (double)(g_get_monotonic_time() - since_us) / G_USEC_PER_SEC);
}

static int acquire_in_place(struct job *job, const char *folder, struct error *err)
{
    struct in_place *place = &job->slot->workshop->in_place;
    json_t *build = json_pack("{ss ss ss}", "folder", folder, "key", json_get_text(job->build, "key", ""),
                              "commit", json_get_text(job->source, "commit", ""));
    enter(job, folder);
    bool must_build;
    int64_t since_us = g_get_monotonic_time();
    int rc = in_place_acquire(&must_build, place, build, job->slot->runner, err);
    count_wait(job, since_us);
    json_decref(build);
    if (rc < 0)
        return blame_conflict(job, err);
    job->holds_place = true;
    if (!must_build)
        return 0;
    rc = run_command(job, err);
    if (rc == 0 || is_untestable(job))
        in_place_settle(place, rc == 0 ? NULL : err->message);
    return rc;
}

static int acquire_entry(struct job *job, bool claim, struct error *err)
{
    int64_t since_us = g_get_monotonic_time();
    int rc = cache_acquire(&job->entry, &job->slot->workshop->cache, claim, job->slot->runner, err);
    count_wait(job, since_us);
    if (rc < 0)
        return blame_conflict(job, err);
    if (job->entry.path)
        enter(job, job->entry.path);
    return 0;
}

static int make_from_source(struct job *job, struct error *err)
{
    const struct origin *origin = &job->slot->origin;
    if (checkout_commit(job->checkout, origin, job->entry.commit, job->entry.start, err) < 0 ||
        checkout_overlay(job->checkout, origin, job->source, err) < 0)
        return blame_conflict(job, err);
    return run_command(job, err);
}

/* Only a build from nothing can show that a commit is broken, or that it lacks the test. */
static int make_incrementally(struct job *job, struct error *err)
{
    GPtrArray *products = products_remove(job);
    int rc = make_from_source(job, err);
    bool is_in_doubt =
        rc == 0 ? !products_are_back(products) : is_untestable(job) && json_get_bool(job->result, "built");
    g_ptr_array_unref(products);
    if (!is_in_doubt)
        return rc;
    job->status = NULL;
    job->entry.start = CHECKOUT_SCRUB;
    return make_from_source(job, err);
}

static int make(struct job *job, bool fetches, struct error *err)
{
    struct slot *slot = job->slot;
    bool is_incremental = job->entry.start == CHECKOUT_MOVE && has_command(job);
    int rc = fetches          ? outputs_fetch(job, err)
             : is_incremental ? make_incrementally(job, err)
                              : make_from_source(job, err);
    if (rc == 0)
        return cache_settle(&job->entry, &slot->workshop->cache, NULL, slot->runner, err);
    /* A build that was killed may have left half a file that looks up to date, so it stays unsettled. */
    struct error ignored;
    if (is_untestable(job) && runner_outcome(slot->runner)->exit_code >= 0)
        cache_settle(&job->entry, &slot->workshop->cache, err->message, slot->runner, &ignored);
    return -1;
}

/* With the branches in it, a cached build is also proof that its commit is on one of them. */
static char *lineage_of(const struct job *job)
{
    json_t *parts =
        json_pack("[s s O?]", json_get_text(job->build, "key", ""),
                  json_get_text(job->source, "repository", ""), json_object_get(job->source, "branches"));
    char *digest = json_digest(parts);
    json_decref(parts);
    return digest;
}

static int find_origin(struct job *job, struct error *err)
{
    if (origin_find(&job->slot->origin, job->source, err) == 0)
        return 0;
    job->status = err->code == ERR_FORBIDDEN ? "refused" : NULL;
    return -1;
}

/* Holds the entry's folder to build it again, unless another job has done that meanwhile. */
static int acquire_again(struct job *job, struct error *err)
{
    char *id = g_strdup(job->entry.id);
    cache_release(&job->entry);
    job->entry.doubted_id = id;
    int rc = acquire_entry(job, true, err);
    job->entry.doubted_id = NULL;
    g_free(id);
    return rc;
}

int build_acquire(struct job *job, struct error *err)
{
    const char *in_place = json_get_text(job->source, "in_place", NULL);
    if (in_place)
        return acquire_in_place(job, in_place, err);

    job->lineage = lineage_of(job);
    job->entry = (struct cache_entry){job->lineage, json_get_text(job->build, "key", ""),
                                      json_get_text(job->source, "commit", "")};
    bool fetches = json_is_object(json_object_get(job->build, "fetch"));
    if (acquire_entry(job, fetches, err) < 0)
        return -1;
    /* Before claiming a folder, which may cost another build its place. */
    if (!job->entry.path && (find_origin(job, err) < 0 || acquire_entry(job, true, err) < 0))
        return -1;
    while (job->entry.is_built && !fetches && has_command(job) && products_may_be_stale(job))
        if (find_origin(job, err) < 0 || acquire_again(job, err) < 0)
            return -1;
    return job->entry.is_built ? 0 : make(job, fetches, err);
}

void build_release(struct job *job)
{
    if (job->holds_place)
        in_place_release(&job->slot->workshop->in_place);
    cache_release(&job->entry);
    g_free(job->lineage);
    g_free(job->folder);
}
