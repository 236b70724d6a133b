/* What a worker asks of the tracer in its supervisor for one run, and the answer. They travel as JSON. */
#pragma once

#include "base/job.h"

enum { TRACE_REPORT_BYTES = 128 << 10 };

struct trace_request {
    struct job_tracing tracing;
    int64_t run; /* in its job; with the seed, it decides what is drawn */
    const char *checkout;
};

struct trace_report {
    json_t *pauses;      /* of struct job_pause: those that held a thread */
    json_t *reached;     /* for each given pause, whether it did */
    const char *refusal; /* why the test cannot be traced; the run means nothing */
    const char *doubt;   /* why a failure of this run may be the tracer's doing */
};

extern const struct field trace_request_fields[], trace_report_fields[];
