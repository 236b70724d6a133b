#include "worker/job.h"

#include "worker/batch.h"
#include "worker/build.h"
#include "worker/cargo.h"
#include "worker/environment.h"
#include "worker/fault.h"
#include "worker/outputs.h"
#include "worker/target.h"
#include "worker/tree.h"

int job_untestable(struct job *job)
{
    job->status = "untestable";
    return -1;
}

int job_absent(struct job *job)
{
    job->status = "absent";
    return -1;
}

int job_check_folder(struct job *job, struct error *err)
{
    if (g_file_test(job->folder, G_FILE_TEST_IS_DIR))
        return 0;
    error_format(err, ERR_NOT_FOUND, "there is no folder %s",
                 json_get_text(job->source, "folder", job->folder));
    return job_absent(job);
}

bool job_collects(const struct job *job)
{
    return json_array_size(json_object_get(job->test, "collect")) > 0;
}

char **job_environment(const struct job *job, const json_t *settings)
{
    char **env = runner_environment(job->slot->runner);
    if (!job->holds_place)
        env = cargo_keep_outputs_in(environment_without_git(env), job->checkout, job->folder);
    char number[16];
    g_snprintf(number, sizeof number, "%d", job->slot->number);
    env = g_environ_setenv(env, "TMPDIR", job->slot->tmp, TRUE);
    env = environment_apply(env, settings, job->checkout);
    env = g_environ_setenv(env, "PWD", job->folder, TRUE);
    env = g_environ_setenv(env, "HEISEN_CHECKOUT", job->checkout, TRUE);
    return g_environ_setenv(env, "HEISEN_SLOT", number, TRUE);
}

static bool is_commit_id(const char *text)
{
    return g_regex_match_simple("^([0-9a-f]{40}|[0-9a-f]{64})\\z", text, 0, 0);
}

static int check_message(const struct job *job, struct error *err)
{
    const struct worker_options *options = &job->slot->workshop->options;
    const char *in_place = json_get_text(job->source, "in_place", NULL);
    bool fetches = json_is_object(json_object_get(job->build, "fetch"));
    if (in_place && !options->embedded)
        return error_set(err, ERR_INPUT, "only a worker inside heisen runs in a folder as it stands");
    if (in_place && !g_path_is_absolute(in_place))
        return error_set(err, ERR_INPUT, "source.in_place is not an absolute path");
    if (!in_place && !is_commit_id(json_get_text(job->source, "commit", "")))
        return error_set(err, ERR_INPUT, "source.commit is not a full commit id");
    if (options->no_build && !fetches)
        return error_set(err, ERR_INPUT, "this worker does not build, and the job has no outputs to fetch");
    if (!tree_is_inside(json_get_text(job->source, "folder", "")))
        return error_set(err, ERR_INPUT, "source.folder leads out of the checkout");
    if (job->test && !json_is_string(json_array_get(json_object_get(job->test, "argv"), 0)))
        return error_set(err, ERR_INPUT, "test.argv is empty");
    if (environment_check(json_object_get(job->build, "env"), err) < 0)
        return -1;
    return environment_check(json_object_get(job->test, "env"), err);
}

static int prepare(struct job *job, struct error *err)
{
    int64_t started_us = g_get_monotonic_time();
    bool failed = build_acquire(job, err) < 0 || outputs_publish(job, err) < 0 ||
                  (job->test && target_deploy(job, err) < 0);
    double seconds = (double)(g_get_monotonic_time() - started_us) / G_USEC_PER_SEC -
                     json_get_real(job->result, "build_seconds", 0) -
                     json_get_real(job->result, "wait_seconds", 0);
    json_object_set_new(job->result, "prepare_seconds", json_real(MAX(seconds, 0)));
    return failed ? -1 : 0;
}

static int work(struct job *job, struct error *err)
{
    if (job->slot->workshop->draining || job->slot->stop)
        return error_set(err, ERR_TRANSIENT, "stopped");
    if (check_message(job, err) < 0 || prepare(job, err) < 0)
        return -1;
    return job->test ? batch_run(job, err) : 0;
}

/* Whether the host is to blame. */
static bool record_failure(struct job *job, const struct error *err)
{
    const struct slot *slot = job->slot;
    if (!job->status && err->code == ERR_TRANSIENT && (slot->stop || slot->workshop->draining)) {
        json_object_set_new(job->result, "stopped", json_true());
        return false;
    }
    json_object_set_new(job->result, "status", json_string(job->status ? job->status : "host-fault"));
    json_object_set_new(job->result, "message", json_text(err->message));
    return !job->status;
}

/* Or what filled the disk would stay there, and fail every later job. */
static void make_room(struct slot *slot)
{
    struct error ignored;
    tree_empty(slot->tmp, &slot->stop, &ignored);
    cache_shed(&slot->workshop->cache, slot->runner);
}

json_t *job_do(struct slot *slot, const json_t *message)
{
    const json_t *test = json_object_get(message, "test");
    struct job job = {
        .slot = slot,
        .message = message,
        .source = json_object_get(message, "source"),
        .build = json_object_get(message, "build"),
        .test = json_is_object(test) ? test : NULL,
        .launcher = launcher_find(slot->workshop->options.launchers, json_get_text(message, "platform", ""),
                                  json_get_bool(message, "emulated")),
        .result = json_pack("{ss sb sf sf si sf s[]}", "status", "done", "built", false, "build_seconds", 0.0,
                            "prepare_seconds", 0.0, "passes", 0, "pass_seconds", 0.0, "failures"),
    };
    struct error err;
    bool is_fault = work(&job, &err) < 0 && record_failure(&job, &err);
    bool lacks_room = is_fault && fault_is_of_space(&job, err.message);
    build_release(&job);
    if (lacks_room)
        make_room(slot);
    json_object_set_new(job.result, "builds", workshop_builds(slot->workshop));
    return job.result;
}
