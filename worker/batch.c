#include "worker/batch.h"

#include <errno.h>
#include <string.h>

#include "base/protocol.h"
#include "worker/collect.h"
#include "worker/fault.h"
#include "worker/pressure.h"
#include "worker/target.h"
#include "worker/tree.h"

enum {
    RESULT_ROOM_BYTES = PROTOCOL_MAX_BODY_BYTES - (512 << 10), /* the rest is for all that is not a run */
    /* A run that has finished must be reported, so none starts unless its output is sure to fit. */
    LARGEST_OUTPUT_BYTES = 6 * PROTOCOL_MAX_OUTPUT_BYTES,
};

struct batch {
    struct job *job;
    struct command command;
    int64_t runs, passes, room_bytes;
    double pass_seconds;
};

struct run {
    struct outcome outcome;
    char *output; /* NULL until it is needed */
    struct timespec started;
};

static bool is_pass(const struct job *job, const struct outcome *outcome)
{
    const json_t *codes = json_object_get(job->test, "pass_codes");
    JSON_EACH (code, codes)
        if (outcome->exit_code >= 0 && json_integer_value(code) == outcome->exit_code)
            return true;
    return !json_array_size(codes) && outcome->exit_code == 0;
}

static const char *output_of(struct run *run, const struct job *job)
{
    if (!run->output)
        run->output = runner_output(job->slot->runner);
    return run->output;
}

static int64_t json_bytes(const json_t *value)
{
    return (int64_t)json_dumpb(value, NULL, 0, JSON_COMPACT);
}

static json_t *describe(struct batch *batch, struct run *run)
{
    const struct outcome *outcome = &run->outcome;
    json_t *described = json_pack("{so so sb sf ss s[]}", "exit_code",
                                  outcome->exit_code >= 0 ? json_integer(outcome->exit_code) : json_null(),
                                  "signal", outcome->signal ? json_integer(outcome->signal) : json_null(),
                                  "timed_out", outcome->timed_out, "seconds", outcome->seconds, "output",
                                  output_of(run, batch->job), "files");
    if (job_collects(batch->job))
        collect_files(described, batch->job, run->started, batch->room_bytes - json_bytes(described));
    batch->room_bytes -= json_bytes(described) + 1;
    return described;
}

static int count(struct batch *batch, struct run *run, struct error *err)
{
    struct job *job = batch->job;
    if (is_pass(job, &run->outcome)) {
        if (fault_check_space(job, err) < 0)
            return -1;
        if (batch->passes++ == 0)
            json_object_set_new(job->result, "first_pass", describe(batch, run));
        batch->pass_seconds += run->outcome.seconds;
    } else if (fault_check_run(job, &run->outcome, err) < 0) {
        return error_wrap(err, "a run does not count");
    } else if (run->outcome.exit_code == PROTOCOL_EXIT_UNTESTABLE) {
        error_format(err, ERR_INPUT, "the test exited %d", PROTOCOL_EXIT_UNTESTABLE);
        return job_untestable(job);
    } else {
        json_array_append_new(json_object_get(job->result, "failures"), describe(batch, run));
    }
    batch->runs++;
    return 0;
}

/* A program that the host lacks says nothing about the commit; one that the checkout lacks does. */
static int check_present(struct job *job, const char *program, struct error *err)
{
    if (job_check_folder(job, err) < 0)
        return -1;
    char *path = g_canonicalize_filename(program, job->folder);
    bool is_missing = strchr(program, '/') && g_str_has_prefix(path, job->checkout) &&
                      !g_file_test(path, G_FILE_TEST_EXISTS);
    g_free(path);
    if (!is_missing)
        return 0;
    error_format(err, ERR_NOT_FOUND, "there is no program %s", program);
    return job_absent(job);
}

static int explain_no_start(struct batch *batch, int cause)
{
    struct job *job = batch->job;
    const char *program = batch->command.argv[0], *search = g_environ_getenv(batch->command.env, "PATH");
    bool has_folder = strchr(program, '/');
    if (cause == ENOENT && !has_folder && search && strstr(search, job->checkout))
        return job_absent(job);
    return cause == EACCES && has_folder && !g_path_is_absolute(program) ? job_untestable(job) : -1;
}

static int run_once(struct batch *batch, struct error *err)
{
    struct job *job = batch->job;
    struct run run = {0};
    if (tree_empty(job->slot->tmp, &job->slot->stop, err) < 0)
        return -1;
    fault_watch(job);
    if (job_collects(job))
        run.started = collect_begin();
    int rc;
    if (job->launcher)
        rc = target_run(&run.outcome, &run.output, job, &batch->command, err);
    else if ((rc = runner_run(&run.outcome, job->slot->runner, &batch->command, err)) < 0)
        explain_no_start(batch, run.outcome.start_errno);
    if (rc == 0 && target_is_remote(job) && job_collects(job) &&
        !(batch->passes && is_pass(job, &run.outcome))) {
        output_of(&run, job); /* before the runner is used again */
        rc = target_collect(job, err);
    }
    if (rc == 0)
        rc = count(batch, &run, err);
    g_free(run.output);
    return rc;
}

static bool is_complete(const struct batch *batch, int64_t started_us)
{
    const json_t *message = batch->job->message;
    double max_seconds = json_get_real(message, "max_seconds", 0);
    return batch->runs >= json_get_int(message, "runs", 1) || batch->room_bytes < LARGEST_OUTPUT_BYTES ||
           (batch->runs > batch->passes && json_get_bool(message, "stop_at_failure")) ||
           (max_seconds > 0 && (double)(g_get_monotonic_time() - started_us) >= max_seconds * G_USEC_PER_SEC);
}

static int repeat(struct batch *batch, struct error *err)
{
    const struct job *job = batch->job;
    struct pressure *pressure =
        pressure_start(&batch->command, target_is_remote(job) ? NULL : json_object_get(job->test, "host"),
                       job->slot->number);
    int64_t started_us = g_get_monotonic_time();
    int rc;
    do
        rc = job->slot->workshop->draining ? error_set(err, ERR_TRANSIENT, "stopped") : run_once(batch, err);
    while (rc == 0 && !is_complete(batch, started_us));
    pressure_stop(pressure);
    return rc;
}

int batch_run(struct job *job, struct error *err)
{
    struct batch batch = {
        .job = job,
        .command = {json_to_strv(json_object_get(job->test, "argv")),
                    job_environment(job, target_is_remote(job) ? NULL : json_object_get(job->test, "env")),
                    job->folder, .timeout_s = json_get_real(job->test, "timeout_s", 0)},
        .room_bytes = RESULT_ROOM_BYTES,
    };
    int rc = check_present(job, batch.command.argv[0], err) < 0 ? -1 : repeat(&batch, err);
    json_object_set_new(job->result, "passes", json_integer(batch.passes));
    json_object_set_new(job->result, "pass_seconds", json_real(batch.pass_seconds));
    g_strfreev(batch.command.argv);
    g_strfreev(batch.command.env);
    return rc;
}
