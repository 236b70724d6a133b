#include "daemon/intake/reports/reports.h"

#include "daemon/common/app/projects.h"

#define HAS_NO_FAILURES " NOT EXISTS (SELECT 1 FROM failures WHERE report_id = reports.id)"

void reports_insert(struct db *db, struct report_row *row, const struct report_origin *origin,
                    const struct report *report)
{
    row->project_id = project_id(db, origin->project);
    row->id = db_insert(
        db,
        "INSERT INTO reports (project_id, identity, file, commit_id, branch, job, run, attempt, platform, url,"
        " pull_request, backfill, tests, failed, skipped, created_at, job_key, result_sources, versions, received_at)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, unixepoch())",
        row->project_id, row->identity, origin->file, origin->commit, origin->branch, origin->job,
        origin->run, origin->attempt, row->platform, row->url, origin->pull_request, origin->backfill,
        report->tests, report->failed, report->skipped, row->ran_at, row->job_key,
        report->sources & (SOURCE_RESULTS | SOURCE_STREAM), row->versions);
    project_count_report(db, row->project_id);
}

void reports_add_repeated(struct db *db, int64_t id, int64_t failed)
{
    db_exec(db, "UPDATE reports SET repeated = min(repeated + ?, failed) WHERE id = ?", failed, id);
}

void reports_expire(struct db *db, int64_t after_id, int64_t last_id)
{
    db_exec(db, "INSERT INTO expired_reports SELECT identity, id FROM reports WHERE id > ? AND id <= ?",
            after_id, last_id);
    db_exec(db, "DELETE FROM reports WHERE id > ? AND id <= ? AND" HAS_NO_FAILURES, after_id, last_id);
}

void reports_delete_if_empty(struct db *db, int64_t id)
{
    db_exec(db, "DELETE FROM reports WHERE id = ? AND" HAS_NO_FAILURES, id);
}

void reports_scrub(struct db *db, const struct db_filter *text)
{
    db_filter_column(db, "reports", "url", text);
}
