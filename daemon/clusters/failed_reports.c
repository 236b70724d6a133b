#include "daemon/clusters/failed_reports.h"

#include "daemon/common/app/clock.h"

/* GitHub lets a job be run again for this long. */
enum { LATEST_RETRY_DAYS = 30 };

static void mark_earlier_attempts(struct db *db, int64_t report_id)
{
    db_exec(
        db,
        "WITH RECURSIVE later AS (SELECT day, project_id, job, attempt FROM fresh_failed_reports WHERE report_id = ?1),"
        " ages (age) AS (SELECT 0 UNION ALL SELECT age + 1 FROM ages WHERE age < ?2)"
        " UPDATE failed_reports SET retried = 1"
        " WHERE (day, project_id, job) IN (SELECT day - age, project_id, job FROM later, ages)"
        " AND attempt < (SELECT attempt FROM later) AND NOT retried",
        report_id, LATEST_RETRY_DAYS);
}

void failed_reports_add(struct db *db, int64_t report_id)
{
    if (db_int(db, "SELECT attempt > 1 FROM reports WHERE id = ?", report_id))
        mark_earlier_attempts(db, report_id);
    if (db_exec(
            db,
            "INSERT OR REPLACE INTO failed_reports SELECT * FROM fresh_failed_reports WHERE report_id = ?1"
            " AND EXISTS (SELECT 1 FROM failures WHERE report_id = ?1)",
            report_id))
        db_exec(db, "DELETE FROM failed_reports WHERE day < ?", clock_today() - FAILED_REPORTS_KEPT_DAYS);
}

void failed_reports_refresh(struct db *db, const json_t *report_ids)
{
    db_exec(db,
            "INSERT OR REPLACE INTO failed_reports SELECT * FROM fresh_failed_reports"
            " WHERE report_id IN (SELECT value FROM json_each(?)) AND day >= ?",
            report_ids, clock_today() - FAILED_REPORTS_KEPT_DAYS);
}

void failed_reports_transfer(struct db *db, int64_t from_id, int64_t to_id)
{
    db_exec(db, "UPDATE joined_signatures SET into_id = ?2 WHERE into_id = ?1", from_id, to_id);
    db_exec(db, "INSERT OR REPLACE INTO joined_signatures (id, into_id) VALUES (?, ?)", from_id, to_id);
}
