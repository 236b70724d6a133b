#include "daemon/views/cluster_summary.h"

#include "daemon/clusters/tallies.h"
#include "daemon/common/app/clock.h"
#include "daemon/views/ci_rates.h"
#include "daemon/views/reruns.h"

enum { RECENT_DAYS = 30 };

/* Failures in CI and nights on each day from first_day, oldest first. */
static json_t *trend(struct db *db, const char *id, int64_t first_day)
{
    json_t *counts = json_array();
    for (int i = 0; i < RECENT_DAYS; i++)
        json_array_append_new(counts, json_integer(0));
    json_t *days = db_rows(
        db,
        "SELECT t.value - ?2 AS place, t.failures FROM signatures s JOIN tallies t ON t.signature_id = s.id"
        " WHERE s.cluster_id = ?1 AND t.facet = 'day' AND t.value >= ?2",
        id, first_day);
    JSON_EACH (day, days) {
        json_t *count = json_array_get(counts, json_get_int(day, "place", 0));
        json_integer_set(count, json_integer_value(count) + json_get_int(day, "failures", 0));
    }
    json_decref(days);
    return counts;
}

static json_t *culprit(struct db *db, const char *id)
{
    return db_row(
        db,
        "SELECT h.culprit AS \"commit\", h.confidence, h.id AS hunt,"
        " h.belief ->> '$.suspects[0].subject' AS subject, h.belief ->> '$.suspects[0].author' AS author,"
        " h.belief ->> '$.suspects[0].time' AS time FROM clusters c JOIN hunts h ON h.cluster_id = c.id"
        " WHERE c.current_id = ? AND h.goal = 'culprit' AND h.culprit IS NOT NULL ORDER BY h.id DESC LIMIT 1",
        id);
}

json_t *cluster_summary(struct db *db, const char *id)
{
    int64_t today = clock_today(), first_day = today - RECENT_DAYS + 1;
    json_t *cluster = db_row(
        db,
        "SELECT id, project, signature, kind, failures, rerun_failures, first_seen, last_seen,"
        " muted AS \"muted:bool\", infrastructure AS \"infrastructure:bool\", test,"
        " coalesce((SELECT state FROM cluster_marks WHERE cluster_id = ?1 ORDER BY precedence), 'seen') AS state,"
        " (SELECT coalesce(sum(t.failures), 0) FROM signatures s CROSS JOIN tallies t ON t.signature_id = s.id"
        "  WHERE s.cluster_id = ?1 AND t.facet = 'origin' AND t.value = 'nightly') AS nightly_failures,"
        " (SELECT total(exp(impact - ?2)) FROM signatures WHERE cluster_id = ?1) AS impact"
        " FROM cluster_totals WHERE id = ?1",
        id, (double)today * IMPACT_DECAY_PER_DAY);
    struct ci_subject subject = {
        .test_id =
            test_find(db, json_get_text(cluster, "project", NULL), json_get_text(cluster, "test", NULL)),
        .cluster_id = id,
        .first_day = first_day,
    };
    json_t *rates = ci_rates_by_platform(db, &subject);
    json_t *issue =
        db_row(db, "SELECT number, url, state FROM cluster_issues WHERE cluster_id = ? AND number", id);
    json_object_update_new(cluster,
                           json_pack("{s:o,s:O?,s:o?,s:o?,s:o?}", "trend", trend(db, id, first_day),
                                     "ci_rate", json_array_get(rates, 0), "rerun_rate",
                                     reruns_best_rate(db, id), "culprit", culprit(db, id), "issue", issue));
    json_decref(rates);
    return cluster;
}
