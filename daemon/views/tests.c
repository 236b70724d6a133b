#include "daemon/views/tests.h"

#include "daemon/clusters/quarantines.h"
#include "daemon/clusters/test_ids.h"
#include "daemon/common/app/clock.h"
#include "daemon/common/app/projects.h"
#include "daemon/views/hunt.h"
#include "daemon/views/place.h"

/* How many of a test's results are read one by one. */
enum { LATEST_RESULTS = 1000 };

/* The rows of ?1 (the test) and ?2 (the cluster) from day ?3 to day ?4, on the branch ?5 or on any. One failed run can
 * show several of a cluster's signatures, so there are never more hits than failed runs. Branches are added up first,
 * since rows from before they were told apart have none. */
#define WITH_COUNTS                                                                                                        \
    "WITH RECURSIVE days (day) AS (SELECT ?3 UNION ALL SELECT day + 1 FROM days WHERE day < ?4),"                          \
    " runs AS (SELECT t.day, t.platform, sum(t.passed) AS passed, sum(t.failed) AS failed"                                 \
    "  FROM days CROSS JOIN test_days t ON t.day = days.day AND t.test_id = ?1"                                            \
    "  WHERE ?5 IS NULL OR t.branch = ?5 GROUP BY 1, 2),"                                                                  \
    " counts AS (SELECT day, nullif(platform, '') AS platform, passed AS passes, iif(?2 IS NULL OR NOT failed, failed,"    \
    "  (SELECT min(max(coalesce(sum(hits), 0), 0), runs.failed) FROM hit_days h WHERE h.day = runs.day AND h.test_id = ?1" \
    "   AND h.platform = runs.platform AND (?5 IS NULL OR h.branch = ?5)"                                                  \
    "   AND +h.signature_id IN (SELECT id FROM signatures WHERE cluster_id = ?2))) AS hits FROM runs) "

int64_t test_find(struct db *db, const char *project, const char *name)
{
    return test_id_find(db, project_find(db, project), name);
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
                           subject->test_id, subject->cluster_id, subject->first_day, clock_today() + 1,
                           subject->branch);
    for (size_t i = json_array_size(rows); i-- > 0;)
        if (!place_has_arch(json_array_get(rows, i), subject->arch))
            json_array_remove(rows, i);
    return with_rates(rows, rows);
}

static json_t *counts_by_day(struct db *db, const struct ci_subject *subject)
{
    return db_rows(
        db,
        WITH_COUNTS
        "SELECT date(day * ?6, 'unixepoch') AS day, platform, hits, passes FROM counts ORDER BY 1, 2",
        subject->test_id, subject->cluster_id, subject->first_day, clock_today() + 1, subject->branch,
        SECONDS_PER_DAY);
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

enum { MAX_CLUSTERS = 20, SHOWN_RESULTS = 100 };

static json_t *clusters_of(struct db *db, int64_t test_id)
{
    return db_rows(
        db,
        "SELECT id, (SELECT line FROM signatures WHERE cluster_id = top.id ORDER BY failures DESC, line) AS signature, failures FROM"
        " (SELECT s.cluster_id AS id, sum(t.failures) AS failures FROM tallies t JOIN signatures s ON s.id = t.signature_id"
        "  WHERE t.facet = 'test' AND t.value = ? GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT ?) top",
        test_id, MAX_CLUSTERS);
}

#define SELECT_RESULTS                                                                                     \
    "SELECT t.passed, t.failed, r.commit_id AS \"commit\", r.branch, r.platform, r.job, r.url,"            \
    " r.pull_request AS \"pull_request:bool\", r.created_at, (SELECT s.cluster_id FROM failures f"         \
    "  JOIN signatures s ON s.id = f.signature_id WHERE f.report_id = r.id AND f.test_id = ?1) AS cluster" \
    " FROM test_results t CROSS JOIN reports r ON r.id = t.report_id WHERE t.test_id = ?1"

static json_t *latest_results(struct db *db, int64_t test_id)
{
    return db_rows(db, SELECT_RESULTS " ORDER BY t.created_at DESC, t.report_id DESC LIMIT ?2", test_id,
                   SHOWN_RESULTS);
}

/* There is no need to look further back than its oldest signature. */
static json_t *first_failure(struct db *db, int64_t test_id)
{
    json_t *result =
        db_row(db,
               SELECT_RESULTS
               " AND t.failed AND t.created_at >= (SELECT min(s.first_seen) FROM tallies y"
               "  CROSS JOIN signatures s ON s.id = y.signature_id WHERE y.facet = 'test' AND y.value = ?1)"
               " ORDER BY t.created_at, t.report_id LIMIT 1",
               test_id);
    return result ? result : json_null();
}

int test_history(json_t **out, struct db *db, const char *only, const char *name, int64_t first_day,
                 struct error *err)
{
    struct db_result *projects =
        db_query(db, "SELECT name FROM projects WHERE ?1 IS NULL OR name = ?1 ORDER BY name", only);
    const char *project = NULL, *second = NULL;
    int64_t id = 0;
    while (!id && db_next(projects, &project))
        id = test_find(db, project, name);
    int rc = id ? 0 : error_set(err, ERR_NOT_FOUND, "there is no test '%s'", name);
    while (rc == 0 && db_next(projects, &second))
        if (test_find(db, second, name))
            rc = error_set(err, ERR_INPUT, "%s and %s both have a test '%s': name the project", project,
                           second, name);
    if (rc == 0) {
        *out = db_row(db, "SELECT id, ? AS project, name FROM tests WHERE id = ?", project, id);
        ci_rates_add_history(*out, db, &(struct ci_subject){.test_id = id, .first_day = first_day});
        json_object_set_new(*out, "clusters", clusters_of(db, id));
        json_object_update_new(
            *out, json_pack("{s:o?}", "quarantine", quarantine_view(db, quarantine_naming_test(db, id))));
        json_object_set_new(*out, "results", latest_results(db, id));
        json_object_set_new(*out, "first_failure", first_failure(db, id));
    }
    db_result_free(projects);
    return rc;
}
