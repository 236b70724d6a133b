#include "worker/run/tracing.h"

enum { LEAST_GO_PROCESSORS = 8 };

static int refuse(struct task *task, const char *reason, struct error *err)
{
    error_format(err, ERR_FORBIDDEN, "threads cannot be paused: %s", reason);
    task->result.unsupported = true;
    return task_untestable(task);
}

int tracing_start(struct tracing *tracing, struct task *task, const struct backend *backend,
                  struct process_spec *command, struct error *err)
{
    struct job_tracing *wanted = &tracing->request.tracing;
    record_decode(wanted, job_tracing_fields, task->job.test.host);
    tracing->request.checkout = task->checkout;
    tracing->is_on = json_array_size(wanted->pauses) || wanted->explore.seed;
    if (!tracing->is_on)
        return 0;
    if (backend != &backend_here)
        return refuse(task, "the test runs through a launcher", err);
    /* A goroutine that is held keeps its processor, and the others need one to run on. */
    if (g_get_num_processors() < LEAST_GO_PROCESSORS || command->pinned) {
        char number[8];
        g_snprintf(number, sizeof number, "%d", LEAST_GO_PROCESSORS);
        command->env = g_environ_setenv(command->env, "GOMAXPROCS", number, FALSE);
    }
    return command->freeze_seed ? refuse(task, "the test is also to be frozen", err) : 0;
}

void tracing_clear(struct tracing *tracing)
{
    free(tracing->request_text);
    json_decref(tracing->answer);
}

void tracing_before_run(struct tracing *tracing, struct process_spec *command)
{
    if (!tracing->is_on)
        return;
    json_t *request = record_encode(&tracing->request, trace_request_fields);
    free(tracing->request_text);
    command->trace_request = tracing->request_text = json_dumps(request, JSON_COMPACT);
    json_decref(request);
    tracing->request.run++;
}

int tracing_after_run(struct tracing *tracing, struct task *task, bool has_passed, struct error *err)
{
    if (!tracing->is_on)
        return 0;
    json_decref(tracing->answer);
    tracing->answer = json_loads(runner_trace_report(task->slot->runner), 0, NULL);
    struct trace_report *report = &tracing->report;
    *report = (struct trace_report){0};
    record_decode(report, trace_report_fields, tracing->answer);
    if (report->refusal || (report->doubt && !has_passed))
        return refuse(task, report->refusal ? report->refusal : report->doubt, err);
    return 0;
}

void tracing_count_run(const struct tracing *tracing, struct job_result *result)
{
    for (size_t i = 0; i < json_array_size(tracing->report.reached); i++) {
        result->reached = result->reached ? result->reached : json_array();
        if (i == json_array_size(result->reached))
            json_array_append_new(result->reached, json_integer(0));
        json_t *runs = json_array_get(result->reached, i);
        json_integer_set(runs,
                         json_integer_value(runs) + json_is_true(json_array_get(tracing->report.reached, i)));
    }
}
