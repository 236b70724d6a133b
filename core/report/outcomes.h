/* Which tests one run of a harness passed or skipped, and how many it ran. A test that is not among the
 * failures may have passed, or may never have started; this tells the two apart. */
#pragma once

#include "core/report/report.h"

struct outcomes {
    GTree *tests; /* enum test_outcome, by outcomes_path(); only TEST_PASSED and TEST_SKIPPED */
    bool counted; /* the harness ended with totals, and did not say that it stopped early */
    int64_t ran, failed, skipped;
};

void outcomes_init(struct outcomes *outcomes);
/* Reads what the harness printed. */
void outcomes_read_text(struct outcomes *outcomes, const char *text);
void outcomes_read_report(struct outcomes *outcomes, const struct report *report);
void outcomes_clear(struct outcomes *outcomes);
/* A test's name with a dot around each of its parts, like tests.path in the database. Free with g_free(). */
char *outcomes_path(const char *name);
