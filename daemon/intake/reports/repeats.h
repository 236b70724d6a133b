/* A failure that several files of one job show, such as its log and its result file, counts once.
 *
 * A file's failures are first stored like any others, and then paired with those of the job's other kinds of file. A
 * failure takes one partner of each kind, so two logs or two result files that show it are two runs. Of each pair, the
 * row from the more exact file stays, whichever came first, and gains what only the other knew. */
#pragma once

#include "daemon/common/store/db.h"

/* Where the other files of a job are. Borrows everything. */
struct job_files {
    const char *key;          /* of uploads, as in failures.job_key; or: */
    const json_t *report_ids; /* those that a source knows to be of the job */
    int64_t from, until;      /* when the uploads ran */
    const char *platform;     /* those of another platform are of another job; or NULL */
};

/* Call it before the report is stored, which can rename the tests of earlier ones. failures are the report's. NULL
 * if none of them can be a repeat. */
GArray *repeats_begin(struct db *db, const struct job_files *job, const GPtrArray *failures);
/* Takes what repeats_begin() gave, which may be NULL, and joins what the stored report repeats. */
void repeats_finish(GArray *candidates, struct db *db, int64_t report_id);
/* The job's reports that may list the same passes as one with these sources: `go test -json` beside JUnit XML, for
 * one. Rows of id and created_at, or NULL. */
json_t *repeats_earlier_results(struct db *db, const struct job_files *job, unsigned sources);
/* The failures of a report as it gave them, with today's clusters. */
json_t *repeats_reported_failures(struct db *db, int64_t report_id);
/* For a signature that is joined into another. */
void repeats_move_signature(struct db *db, int64_t from_id, int64_t to_id);
void repeats_scrub(struct db *db, const struct db_filter *text, const struct db_filter *json);
