/* How each test of a report fared: the tables `result_blocks` and `test_days`. */
#pragma once

#include "core/report/report.h"
#include "daemon/common/store/db.h"

struct results_origin {
    int64_t project_id, report_id, ran_at;
    const char *platform; /* or NULL */
    bool pull_request;
    const json_t *earlier; /* reports, by id and created_at, whose results this one only repeats; or NULL */
};

void results_store(struct db *db, const struct report *report, const struct results_origin *origin);
/* Stops counting a test's failed run in this report, because a more exact file counts it. elsewhere says that that
 * file is another report. */
void results_forget_failure(struct db *db, int64_t report_id, int64_t test_id, bool elsewhere);
/* Deletes up to limit rows of expired reports, from a range of blocks. Returns how many it deleted. */
int64_t results_delete_expired(struct db *db, int64_t first_block, int64_t end_block, int64_t limit);
