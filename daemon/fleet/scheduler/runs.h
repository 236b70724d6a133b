/* Reads what a job's runs printed. The worker knows only pass or not; what failed, and whether the test ran
 * at all, is decided here. */
#pragma once

#include "core/report/outcomes.h"

/* The arrays hold struct failure. */
struct failed_run {
    struct scan_context context;
    GPtrArray *printed;
    GPtrArray *filed; /* in its result files, and not printed */
    GPtrArray *vague; /* printed too, but only as the bare fact of a failure that a result file describes */
    bool matches;     /* printed the text that the hunt looks for */
    struct outcomes outcomes;
};

struct runs {
    int64_t total, passes;
    double seconds;
    GArray *failed;    /* struct failed_run */
    char *no_test_ran; /* why none of them says anything about the test, or NULL */
    struct outcomes first_pass;
};

/* Borrows names from spec (daemon/hunts/hunts.h). */
void runs_read(struct runs *out, const json_t *result, const json_t *spec, const struct rules *rules);
void runs_clear(struct runs *runs);
/* The content of one of a run's files. */
GBytes *run_file_bytes(const json_t *file);
