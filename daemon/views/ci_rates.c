#include "daemon/views/ci_rates.h"

#include "daemon/clusters/test_ids.h"
#include "daemon/common/app/clock.h"
#include "daemon/views/hunt.h"

/* How many of a test's results are read one by one. */
enum { LATEST_RESULTS = 1000 };

/* The rows of ?1 (the test) and ?2 (the cluster) from day ?3 to day ?4. One failed run can show several of a
 * cluster's signatures, so there are never more hits than failed runs. */
#define WITH_COUNTS                                                                                                     \
    "WITH RECURSIVE days (day) AS (SELECT ?3 UNION ALL SELECT day + 1 FROM days WHERE day < ?4),"                       \
    " counts AS (SELECT t.day, nullif(t.platform, '') AS platform, t.passed AS passes, iif(?2 IS NULL, t.failed,"       \
    "  (SELECT min(coalesce(sum(hits), 0), t.failed) FROM hit_days h WHERE h.day = t.day AND h.test_id = ?1"            \
    "   AND h.platform = t.platform AND +h.signature_id IN (SELECT id FROM signatures WHERE cluster_id = ?2))) AS hits" \
    "  FROM days CROSS JOIN test_days t ON t.day = days.day AND t.test_id = ?1) "

int64_t test_find(struct db *db, const char *project, const char *name)
{
    return test_id_find(db, db_int(db, "SELECT id FROM projects WHERE name = ?", project), name);
}

static bool has_passes(const json_t *platforms, const json_t *row)
{
    JSON_EACH (platform, platforms)
        if (json_equal(json_object_get(platform, "platform"), json_object_get(row, "platform")))
            return json_get_bool(platform, "passes");
    return false;
}

static json_t *with_rates(json_t *rows, const json_t *platforms)
{
    JSON_EACH (row, rows) {
        if (has_passes(platforms, row) && (json_get_bool(row, "hits") || json_get_bool(row, "passes")))
            rate_annotate(row);
        else
            json_object_update_new(row, json_pack("{s:n,s:n}", "rate", "interval"));
    }
    return rows;
}

json_t *ci_rates_by_platform(struct db *db, const struct ci_subject *subject)
{
    if (!subject->test_id)
        return json_array();
    json_t *rows = db_rows(db,
                           WITH_COUNTS "SELECT platform, sum(hits) AS hits, sum(passes) AS passes FROM counts"
                                       " GROUP BY 1 ORDER BY 2 DESC, 3 DESC, 1",
                           subject->test_id, subject->cluster_id, subject->first_day, clock_today() + 1);
    return with_rates(rows, rows);
}

static json_t *counts_by_day(struct db *db, const struct ci_subject *subject)
{
    return db_rows(
        db,
        WITH_COUNTS
        "SELECT date(day * ?5, 'unixepoch') AS day, platform, hits, passes FROM counts ORDER BY 1, 2",
        subject->test_id, subject->cluster_id, subject->first_day, clock_today() + 1, SECONDS_PER_DAY);
}

static json_t *counts_by_commit(struct db *db, const struct ci_subject *subject)
{
    return db_rows(
        db,
        "SELECT r.commit_id AS \"commit\", r.platform, min(min(r.created_at)) OVER (PARTITION BY r.commit_id) AS first_seen,"
        " sum(iif(?2 IS NULL, t.failed, (SELECT min(count(*), t.failed) FROM failures f"
        "  WHERE f.report_id = r.id AND f.test_id = ?1"
        "  AND +f.signature_id IN (SELECT id FROM signatures WHERE cluster_id = ?2)))) AS hits, sum(t.passed) AS passes"
        " FROM (SELECT * FROM test_results WHERE test_id = ?1 AND created_at >= ?3"
        "  ORDER BY created_at DESC, report_id DESC LIMIT ?4) t"
        " CROSS JOIN reports r ON r.id = t.report_id"
        " WHERE NOT r.pull_request AND r.commit_id IS NOT NULL"
        " GROUP BY 1, 2 ORDER BY 3, min(r.id)",
        subject->test_id, subject->cluster_id, subject->first_day * SECONDS_PER_DAY, LATEST_RESULTS);
}

void ci_rates_add_history(json_t *history, struct db *db, const struct ci_subject *subject)
{
    json_t *platforms = ci_rates_by_platform(db, subject);
    json_object_set_new(history, "platforms", platforms);
    json_object_set_new(history, "days", with_rates(counts_by_day(db, subject), platforms));
    json_object_set_new(history, "commits", with_rates(counts_by_commit(db, subject), platforms));
}
