#include "daemon/views/cluster.h"

#include "daemon/views/cluster_summary.h"
#include "daemon/views/failure_list.h"
#include "daemon/views/hunt.h"
#include "daemon/views/reruns.h"
#include "daemon/views/similar.h"

enum { MAX_COUNTS = 20, MAX_SCENARIO_COUNTS = 100, MAX_EVENTS = 100 };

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
    json_object_set_new(cluster, "similar", cluster_similar(db, id));
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        json_object_set_new(cluster, counts[i].key,
                            db_rows(db, counts[i].query, id, counts[i].facet, counts[i].most));
    add_findings(cluster);
    return cluster;
}
