#include "daemon/views/cluster.h"

#include "core/signature/failure.h"
#include "daemon/clusters/branch_fixes.h"
#include "daemon/clusters/quarantines.h"
#include "daemon/clusters/tallies.h"
#include "daemon/common/app/clock.h"
#include "daemon/views/hunt.h"
#include "daemon/views/reruns.h"
#include "daemon/views/tests.h"

json_t *failure_for_people(json_t *failure)
{
    char *excerpt = failure_shown_excerpt(json_get_text(failure, "excerpt", ""));
    json_object_set_new(failure, "excerpt", json_text(excerpt));
    g_free(excerpt);
    return failure;
}

json_t *failure_view(struct db *db, int64_t id)
{
    return failure_for_people(db_row(
        db,
        "SELECT id, cluster_id AS cluster, signature,"
        " (SELECT unzstd(excerpt) FROM evidence WHERE id = evidence_id) AS excerpt, test, platform,"
        " arch, stress AS \"stress:json\", commit_id AS \"commit\", branch, job, run, attempt, url, file,"
        " pull_request AS \"pull_request:bool\", hunt_id AS hunt, created_at FROM failure_details WHERE id = ?",
        id));
}

json_t *failure_list(struct db *db, const char *cluster_id, bool with_reruns, struct failure_place before,
                     int64_t limit)
{
    json_t *failures = db_column(
        db,
        "SELECT f.id FROM signatures s JOIN failures f ON f.id IN"
        "  (SELECT id FROM failures WHERE signature_id = s.id AND (created_at, id) < (?2, ?3)"
        "   AND (?5 OR +report_id IS NOT NULL OR +on_branch) ORDER BY created_at DESC, id DESC LIMIT ?4)"
        " WHERE s.cluster_id = ?1 ORDER BY f.created_at DESC, f.id DESC LIMIT ?4",
        cluster_id, before.created_at, before.id, limit, with_reruns);
    JSON_EACH (id, failures)
        json_array_set_new(failures, id_index, failure_view(db, json_integer_value(id)));
    return failures;
}

enum { MAX_COUNTS = 20, MAX_SCENARIO_COUNTS = 100, MAX_EVENTS = 100 };
enum { RECENT_DAYS = 30, MAX_SIMILAR = 5, LEAST_LIKENESS = 3 };

/* Failures in CI and nights on each day from first_day, oldest first. */
static json_t *trend(struct db *db, const char *id, int64_t first_day)
{
    json_t *counts = json_array();
    for (int i = 0; i < RECENT_DAYS; i++)
        json_array_append_new(counts, json_integer(0));
    struct db_result *days =
        db_query(db,
                 "SELECT t.value - ?2, t.failures FROM signatures s JOIN tallies t ON t.signature_id = s.id"
                 " WHERE s.cluster_id = ?1 AND t.facet = 'day' AND t.value >= ?2",
                 id, first_day);
    for (int64_t day, failures; db_next(days, &day, &failures);) {
        json_t *count = json_array_get(counts, day);
        json_integer_set(count, json_integer_value(count) + failures);
    }
    db_result_free(days);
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
    return cluster_summary_in(db, id, &(struct place){0});
}

json_t *cluster_summary_in(struct db *db, const char *id, const struct place *place)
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
        .first_day = MAX(first_day, place->since / SECONDS_PER_DAY),
        .arch = place->arch,
        .branch = place->branch,
    };
    json_t *rates = ci_rates_by_platform(db, &subject);
    json_t *issue =
        db_row(db, "SELECT number, url, state FROM cluster_issues WHERE cluster_id = ? AND number", id);
    json_object_update_new(cluster, json_pack("{s:o,s:O?,s:o?,s:o?,s:o?}", "trend", trend(db, id, first_day),
                                              "ci_rate", json_array_get(rates, 0), "rerun_rate",
                                              reruns_best_rate(db, id, place->arch), "culprit",
                                              culprit(db, id), "issue", issue));
    json_object_update_new(
        cluster, json_pack("{s:o?}", "quarantine", quarantine_view(db, quarantine_of_cluster(db, id))));
    json_object_set_new(
        cluster, "owners",
        db_column(
            db,
            "SELECT value FROM cluster_issues kept JOIN issues i ON i.id = kept.id, json_each(i.routed, '$.owners')"
            " WHERE kept.cluster_id = ?",
            id));
    json_decref(rates);
    if (place_is_narrow(place))
        place_narrow_counts(cluster, db, place);
    return cluster;
}

/* The ?3 most frequent values of the facet ?2 in the cluster ?1. */
#define FROM_COUNTS                                                                                             \
    " FROM (SELECT t.value, sum(t.failures) AS failures, sum(t.rerun_failures) AS rerun_failures"               \
    " FROM signatures s CROSS JOIN tallies t ON t.signature_id = s.id WHERE s.cluster_id = ?1 AND t.facet = ?2" \
    " GROUP BY 1 ORDER BY 2 DESC, 3 DESC, 1 LIMIT ?3)"

static const struct {
    const char *key, *facet, *query;
    int most;
} counts[] = {
    {"tests", "test",
     "SELECT (SELECT name FROM tests WHERE id = value) AS name, failures, rerun_failures" FROM_COUNTS,
     MAX_COUNTS},
    {"branches", "branch", "SELECT value AS branch, failures" FROM_COUNTS, MAX_COUNTS},
    {"arches", "arch", "SELECT value AS arch, failures, rerun_failures" FROM_COUNTS, MAX_COUNTS},
    {"scenarios", "scenario",
     "SELECT value ->> 0 AS arch, value -> 1 AS \"stress:json\", failures" FROM_COUNTS, MAX_SCENARIO_COUNTS},
};

static json_t *hunts_of(struct db *db, const char *id)
{
    json_t *hunts = reruns_hunts(db, id);
    JSON_EACH (hunt, hunts)
        json_array_set_new(hunts, hunt_index, hunt_view(db, json_get_int(hunt, "id", 0), NULL));
    return hunts;
}

/* The hunts' answers, gathered: their rates, and the newest recipe. */
static void add_findings(json_t *cluster)
{
    json_t *rates = json_array();
    const json_t *reproducer = NULL;
    JSON_EACH (hunt, json_object_get(cluster, "hunts")) {
        rates_gather(rates, hunt);
        if (!reproducer && json_object_get(hunt, "command"))
            reproducer = hunt;
    }
    json_object_update_new(cluster, json_pack("{s:o,s:O?,s:O?,s:O?}", "rates", rates, "command",
                                              json_object_get(reproducer, "command"), "recipe",
                                              json_object_get(reproducer, "recipe"), "recipe_hunt",
                                              json_object_get(reproducer, "id")));
}

/* The newest failure in CI or a night or, if there is none, in a hunt. */
static json_t *latest_evidence(struct db *db, const char *id)
{
    json_t *failure = NULL;
    for (int with_reruns = 0; with_reruns <= 1 && !failure; with_reruns++) {
        json_t *newest = failure_list(db, id, with_reruns, FAILURES_FROM_NEWEST, 1);
        failure = json_incref(json_array_get(newest, 0));
        json_decref(newest);
    }
    return failure ? failure : json_null();
}

/* A few clusters that may be the same bug, most alike first. shares names the fields that agree. */
static json_t *similar_clusters(struct db *db, const char *id)
{
    /* Fields are stored in one spelling, so a substring test finds them without parsing every signature. The same
     * file, type or caller is common among unrelated bugs, and needs a second sign. */
    return db_rows(
        db,
        "WITH own AS MATERIALIZED (SELECT project_id, fields FROM signatures WHERE cluster_id = ?1"
        "  ORDER BY failures DESC LIMIT 1),"
        " signs (name, weight, text) AS MATERIALIZED ("
        "  SELECT key, CASE key WHEN 'expression' THEN iif(length(value) > 12, 3, 1) WHEN 'message' THEN 2 ELSE 1 END,"
        "   json_quote(key) || ':' || json_quote(value) FROM own, json_each(fields) WHERE type = 'text'"
        "  UNION ALL SELECT 'frames', iif(key = 0, 2, 1), json_quote(value) FROM own, json_each(fields, '$.frames'))"
        " SELECT cluster_id AS id, line AS signature, failures, shares AS \"shares:json\" FROM ("
        "  SELECT cluster_id, line, failures, shares, max(likeness) AS likeness FROM ("
        "   SELECT s.cluster_id, s.line, s.failures, sum(weight) AS likeness, json_group_array(DISTINCT name) AS shares"
        "   FROM own CROSS JOIN signatures s NOT INDEXED CROSS JOIN signs"
        "   WHERE s.project_id = own.project_id AND s.cluster_id <> ?1 AND instr(s.fields, text)"
        "   GROUP BY s.id HAVING likeness >= ?2) GROUP BY cluster_id)"
        " ORDER BY likeness DESC, failures DESC, id LIMIT ?3",
        id, LEAST_LIKENESS, MAX_SIMILAR);
}

json_t *cluster_view(struct db *db, const char *id)
{
    json_t *cluster = cluster_summary(db, id);
    json_object_set_new(cluster, "signatures",
                        db_rows(db,
                                "SELECT key, kind, line, fields AS \"fields:json\", files AS \"files:json\","
                                " weak AS \"weak:bool\", failures FROM signatures WHERE cluster_id = ?"
                                " ORDER BY failures DESC, line",
                                id));
    json_object_set_new(
        cluster, "aliases",
        db_column(db, "SELECT id FROM clusters WHERE current_id = ?1 AND id <> ?1 ORDER BY id", id));
    json_object_update_new(cluster, json_pack("{s:o?}", "fix", branch_fixes_view(db, id)));
    json_object_set_new(cluster, "evidence", latest_evidence(db, id));
    json_object_set_new(cluster, "hunts", hunts_of(db, id));
    json_object_set_new(
        cluster, "events",
        db_rows(
            db,
            "SELECT e.id, e.kind, e.detail AS \"detail:json\", e.created_at,"
            " d.event_id IS NOT NULL AND d.undone_by IS NULL AND NOT d.final AS \"undoable:bool\" FROM clusters c"
            " JOIN events e ON e.cluster_id = c.id LEFT JOIN decisions d ON d.event_id = e.id"
            " WHERE c.current_id = ? ORDER BY e.id DESC LIMIT ?",
            id, MAX_EVENTS));
    json_object_set_new(cluster, "similar", similar_clusters(db, id));
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        json_object_set_new(cluster, counts[i].key,
                            db_rows(db, counts[i].query, id, counts[i].facet, counts[i].most));
    add_findings(cluster);
    return cluster;
}
