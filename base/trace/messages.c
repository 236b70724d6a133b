#include "base/trace/messages.h"

const struct field trace_request_fields[] =
    FIELDS(struct trace_request, NESTED(tracing, job_tracing_fields), run, checkout);

const struct field trace_report_fields[] =
    FIELDS(struct trace_report, OPTIONAL(pauses), OPTIONAL(reached), OPTIONAL(refusal), OPTIONAL(doubt));
