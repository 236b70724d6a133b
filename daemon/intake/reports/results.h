/* Stores how each test of a report fared: the table result_blocks, and the daily totals. */
#pragma once

#include "core/report/report.h"
#include "daemon/common/store/db.h"

/* As in the view test_results. */
enum { TESTS_PER_BLOCK = 64 };

struct results_origin {
    int64_t project_id, report_id, ran_at;
    const char *platform; /* or NULL */
    bool pull_request;
    const json_t *earlier; /* reports, by id and created_at, whose results this one only repeats; or NULL */
};

/* Takes back that a log showed the test to fail, for a run that a more exact file counts. elsewhere: in another
 * report. */
void results_forget_failure(struct db *db, int64_t report_id, int64_t test_id, bool elsewhere);
void results_store(struct db *db, const struct report *report, const struct results_origin *origin);
