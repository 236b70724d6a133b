/* The table `failed_reports`: a short row for each report with failures, from which daemon/views/cost.c adds up what
 * flakes cost. It names signatures, so merging and splitting leave it alone. */
#pragma once

#include "daemon/common/store/db.h"

/* Older rows are dropped. */
enum { FAILED_REPORTS_KEPT_DAYS = 360 };

/* Call for each new report, once its results and failures are stored. */
void failed_reports_add(struct db *db, int64_t report_id);
/* Call after the failures of the reports in an array of ids have changed. */
void failed_reports_refresh(struct db *db, const json_t *report_ids);
/* Notes that all failures of one signature now belong to another. */
void failed_reports_transfer(struct db *db, int64_t from_id, int64_t to_id);
