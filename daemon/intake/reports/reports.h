/* The tables `reports` and `expired_reports`. */
#pragma once

#include "daemon/intake/reports/intake.h"

/* What a report's row holds besides its origin and its counts. */
struct report_row {
    int64_t id, project_id, ran_at;
    char *identity;         /* equal for the same bytes with the same origin */
    char *job_key;          /* equal for the uploads of one job; NULL if the origin lists the job's reports */
    char *platform, *url;   /* or NULL */
    const json_t *versions; /* NULL for none */
};

/* Sets the row's id and project_id. */
void reports_insert(struct db *db, struct report_row *row, const struct report_origin *origin,
                    const struct report *report);
/* Notes that another report counts this many of its failed runs. */
void reports_add_repeated(struct db *db, int64_t id, int64_t failed);
/* Keeps the identities of the reports in a range of ids, so that each still counts once, and deletes those that have
 * no failures. */
void reports_expire(struct db *db, int64_t after_id, int64_t last_id);
void reports_delete_if_empty(struct db *db, int64_t id);
void reports_scrub(struct db *db, const struct db_filter *text);
