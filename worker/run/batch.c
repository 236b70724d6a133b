#include "worker/run/batch.h"

#include <string.h>

#include "base/files/tree.h"
#include "base/protocol.h"
#include "worker/linux/pressure.h"
#include "worker/run/collect.h"
#include "worker/run/conditions.h"
#include "worker/run/test_list.h"
#include "worker/run/tracing.h"
#include "worker/run/turns.h"
#include "worker/task/fault.h"
#include "worker/task/guard.h"

enum {
    RESULT_ROOM_BYTES = PROTOCOL_MAX_BODY_BYTES - (512 << 10), /* the rest is for all that is not a run */
    /* A run that has finished must be reported, so none starts unless its output is sure to fit. */
    LARGEST_OUTPUT_BYTES = 6 * PROTOCOL_MAX_OUTPUT_BYTES + TRACE_REPORT_BYTES,
};

struct batch {
    struct task *task;
    const struct backend *backend;
    struct process_spec command;
    char *timeout_key;
    int64_t runs, room_bytes;
    int64_t largest_pass_bytes; /* the next pass needs room for its result files too */
    struct timespec run_started;
    struct tracing tracing;
};

static bool is_pass(const struct task *task, const struct outcome *outcome)
{
    const json_t *codes = task->job.test.pass_codes;
    JSON_EACH (code, codes)
        if (outcome->exit_code >= 0 && json_integer_value(code) == outcome->exit_code)
            return true;
    return !json_array_size(codes) && outcome->exit_code == 0;
}

static const char *output_of(struct test_run *run, const struct task *task)
{
    if (!run->output)
        run->output = runner_output(task->slot->runner);
    return run->output;
}

static int64_t json_bytes(const json_t *value)
{
    return (int64_t)json_dumpb(value, NULL, 0, JSON_COMPACT);
}

static json_t *describe(struct batch *batch, struct test_run *run)
{
    const struct outcome *outcome = &run->outcome;
    struct job_run record = {outcome->exit_code,          outcome->signal,
                             outcome->timed_out,          outcome->seconds,
                             output_of(run, batch->task), json_array()};
    record.pauses = json_array_size(batch->tracing.report.pauses) ? batch->tracing.report.pauses : NULL;
    record.held_seconds = outcome->held_seconds;
    json_t *described = job_run_encode(&record);
    if (task_collects(batch->task)) {
        collect_files(&record, batch->task, batch->run_started, batch->room_bytes - json_bytes(described));
        json_decref(described);
        described = job_run_encode(&record);
    }
    json_decref(record.files);
    json_decref(record.skipped_files);
    batch->room_bytes -= json_bytes(described) + 1;
    if (is_pass(batch->task, outcome))
        batch->largest_pass_bytes = MAX(batch->largest_pass_bytes, json_bytes(described));
    return described;
}

/* Only the daemon can read a result file, which may say that a test failed whatever the exit status. */
static void keep_if_it_left_files(struct batch *batch, struct test_run *run)
{
    struct job_result *result = &batch->task->result;
    int64_t room_bytes = batch->room_bytes;
    json_t *described = describe(batch, run);
    if (json_array_size(job_run_decode(described).files)) {
        result->later_passes = result->later_passes ? result->later_passes : json_array();
        json_array_append(result->later_passes, described);
    } else {
        batch->room_bytes = room_bytes;
    }
    json_decref(described);
}

static int count(struct batch *batch, struct test_run *run, struct error *err)
{
    struct task *task = batch->task;
    if (is_pass(task, &run->outcome)) {
        if (fault_check_space(task, err) < 0)
            return -1;
        if (task->result.passes++ == 0)
            task->result.first_pass = describe(batch, run);
        else if (task_collects(task))
            keep_if_it_left_files(batch, run);
        task->result.pass_seconds += run->outcome.seconds;
    } else if (fault_check_run(task, &run->outcome, err) < 0) {
        return error_wrap(err, "a run does not count");
    } else if (run->outcome.exit_code == PROTOCOL_EXIT_UNTESTABLE) {
        error_format(err, ERR_INPUT, "the test exited %d", PROTOCOL_EXIT_UNTESTABLE);
        return task_untestable(task);
    } else {
        json_array_append_new(task->result.failures, describe(batch, run));
    }
    tracing_count_run(&batch->tracing, &task->result);
    batch->runs++;
    return 0;
}

/* A program that the host lacks says nothing about the commit; one that the checkout lacks does. */
static int check_present(struct task *task, const char *program, struct error *err)
{
    if (task_check_folder(task, err) < 0)
        return -1;
    char *path = g_canonicalize_filename(program, task->folder);
    bool is_missing = strchr(program, '/') && g_str_has_prefix(path, task->checkout) &&
                      !g_file_test(path, G_FILE_TEST_EXISTS);
    g_free(path);
    if (!is_missing)
        return 0;
    error_format(err, ERR_NOT_FOUND, "there is no program %s", program);
    return task_absent(task);
}

/* A run counts unless it may have seen another's files, or timed out when it may only have been slow. */
static bool is_sound(const struct batch *batch, const struct outcome *outcome, const struct timeout *timeout)
{
    const struct task *task = batch->task;
    return workspace_is_undisturbed(task->slot->workspace) &&
           timeouts_learn(&task->slot->state->timeouts, batch->timeout_key, &task->job, timeout, outcome,
                          is_pass(task, outcome));
}

static int run_once(struct batch *batch, struct error *err)
{
    struct task *task = batch->task;
    const struct backend *backend = batch->backend;
    struct test_run run = {0};
    struct turn turn;
    if (tree_empty(task->slot->tmp, &task->slot->stop, err) < 0 || turn_begin(&turn, task, err) < 0)
        return -1;
    struct timeout timeout = timeouts_next(&task->slot->state->timeouts, batch->timeout_key, &task->job);
    batch->command.timeout_s = timeout.seconds;
    fault_watch(task);
    if (task_collects(task))
        batch->run_started = collect_begin();
    tracing_before_run(&batch->tracing, &batch->command);
    int rc = conditions_run(&run, task, backend, &batch->command, err);
    if (rc == 0)
        rc = tracing_after_run(&batch->tracing, task, is_pass(task, &run.outcome), err);
    struct error ignored;
    if (backend->kill && rc < 0)
        backend->kill(task, &ignored);
    else if (backend->kill && run.outcome.timed_out)
        rc = backend->kill(task, err);
    if (rc == 0 && backend->collect && task_collects(task)) {
        output_of(&run, task); /* before the runner is used again */
        rc = backend->collect(task, err);
    }
    /* Its files decide whether this is a pass, and they may not be its own. */
    if (rc == 0 && is_pass(task, &run.outcome) && turn_was_shared(&turn) &&
        collect_finds_shared(task, batch->run_started))
        turn_insist(&turn);
    else if (rc == 0 && !is_sound(batch, &run.outcome, &timeout))
        task->result.prepare_seconds += run.outcome.seconds;
    else if (rc == 0)
        rc = count(batch, &run, err);
    turn_end(&turn);
    g_free(run.output);
    return rc;
}

static int run_from_build(struct batch *batch, struct error *err)
{
    struct workspace *workspace = batch->task->slot->workspace;
    int rc = workspace_begin_run(workspace, err) < 0 ? -1 : run_once(batch, err);
    workspace_end_run(workspace);
    return rc;
}

static int list_tests(struct batch *batch, struct error *err)
{
    struct task *task = batch->task;
    batch->command.timeout_s = task->job.test.timeout_s;
    int rc = workspace_begin_run(task->slot->workspace, err) < 0
                 ? -1
                 : test_list_read(task, batch->backend, &batch->command, err);
    workspace_end_run(task->slot->workspace);
    return rc;
}

static bool is_complete(const struct batch *batch, int64_t started_us)
{
    const struct job *job = &batch->task->job;
    return batch->runs >= job->runs || batch->room_bytes < LARGEST_OUTPUT_BYTES + batch->largest_pass_bytes ||
           (batch->runs > batch->task->result.passes && job->stop_at_failure) ||
           (job->max_seconds > 0 &&
            (double)(g_get_monotonic_time() - started_us) >= job->max_seconds * G_USEC_PER_SEC);
}

static int repeat(struct batch *batch, struct error *err)
{
    const struct task *task = batch->task;
    struct pressure *pressure = pressure_start(
        &batch->command, batch->backend->is_remote ? NULL : task->job.test.host, task->slot->number);
    int64_t started_us = g_get_monotonic_time();
    int rc = tracing_start(&batch->tracing, batch->task, batch->backend, &batch->command, err);
    while (rc == 0 && (!batch->runs || !is_complete(batch, started_us)))
        rc = task->slot->state->draining ? error_set(err, ERR_TRANSIENT, "stopped")
                                         : run_from_build(batch, err);
    tracing_clear(&batch->tracing);
    pressure_stop(pressure);
    return rc;
}

int batch_run(struct task *task, const struct backend *backend, struct error *err)
{
    struct batch batch = {
        .task = task,
        .backend = backend,
        .command = {json_to_strv(task->job.test.argv),
                    task_environment(task, backend->is_remote ? NULL : task->job.test.env), task->folder,
                    .sandboxed = guard_has_sandbox(task) && !backend->is_remote},
        .timeout_key = timeouts_key(&task->job),
        .room_bytes = RESULT_ROOM_BYTES,
    };
    struct workspace *workspace = task->slot->workspace;
    int rc = check_present(task, batch.command.argv[0], err);
    if (rc == 0 && !task->is_in_place && !backend->is_remote)
        rc = workspace_enter_runs(workspace, &(struct site){task->checkout, task->hold.id, task->lineage},
                                  err);
    if (rc == 0)
        rc = conditions_check(task, backend, &batch.command, err);
    if (rc == 0 && task->job.test.list)
        rc = list_tests(&batch, err);
    if (rc == 0)
        rc = repeat(&batch, err);
    workspace_leave(workspace);
    g_free(batch.timeout_key);
    g_strfreev(batch.command.argv);
    g_strfreev(batch.command.env);
    return rc;
}
