/* Reads what a job's runs printed. The worker knows only pass or not; what failed, and whether the test ran
 * at all, is decided here. */
#pragma once

#include "core/report/outcomes.h"
#include "daemon/hunts/spec.h"

/* The arrays hold struct failure. */
struct failed_run {
    struct scan_context context;
    GPtrArray *printed;
    GPtrArray *filed; /* in its result files, and not printed */
    GPtrArray *vague; /* printed with no detail, while a result file describes the failure */
    bool matches;     /* printed the text that the hunt looks for */
    struct outcomes outcomes;
    double seconds, held_seconds;
    bool overdue; /* see deadline.h */
};

struct runs {
    const struct rules *rules; /* that read them; borrowed */
    int64_t total, passes;
    double seconds;
    GArray *failed;    /* struct failed_run */
    char *no_test_ran; /* why none of them says anything about the test, or NULL */
    struct outcomes first_pass;
};

void runs_init(struct runs *runs);
/* Fills runs, which is empty. It borrows names from spec. */
void runs_read(struct runs *runs, const struct job_result *result, const struct hunt_spec *spec,
               const struct rules *rules);
void runs_clear(struct runs *runs);
/* What the runtime said, if every run ended with it refusing a stress setting; or NULL. Free with g_free(). */
char *runs_find_refusal(const struct job_result *result, const json_t *stress, const json_t *runtime);
/* Why a stress setting had no effect on one of the runs of argv; or NULL. Free with g_free(). */
char *runs_find_miss(const struct job_result *result, const json_t *argv, const json_t *stress,
                     const json_t *runtime);
/* Decodes one of a run's files, which lends its name. name may be NULL. */
GBytes *run_file_bytes(const char **name, const json_t *object);
