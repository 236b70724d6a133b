/* A job's pauses: asks the tracer for them in each run, and takes its answers into the result. */
#pragma once

#include "worker/run/backend.h"

/* Zeroed, it does nothing. */
struct tracing {
    bool is_on;
    struct trace_request request;
    char *request_text;
    json_t *answer;
    struct trace_report report; /* of the last run */
};

/* Fails, as unsupported, if the job has pauses that this back end cannot make. May change command->env. */
int tracing_start(struct tracing *tracing, struct task *task, const struct backend *backend,
                  struct process_spec *command, struct error *err);
void tracing_clear(struct tracing *tracing);
void tracing_before_run(struct tracing *tracing, struct process_spec *command);
/* Fails, as unsupported, if the run says nothing about the test. */
int tracing_after_run(struct tracing *tracing, struct task *task, bool has_passed, struct error *err);
/* For a run that counts. */
void tracing_count_run(const struct tracing *tracing, struct job_result *result);
