#include "daemon/clusters/view.h"

#include "daemon/clusters/similar.h"
#include "daemon/hunts/view.h"

enum { MAX_TESTS = 20, MAX_HUNTS = 12 };

#define CLUSTER_SUMMARY                                                                                 \
    "SELECT c.id, p.name AS project,"                                                                   \
    " (SELECT line FROM signatures WHERE cluster_id = c.id ORDER BY failures DESC, line) AS signature," \
    " min(s.kind) AS kind, sum(s.failures) AS failures, sum(s.rerun_failures) AS rerun_failures,"       \
    " min(s.first_seen) AS first_seen, max(s.last_seen) AS last_seen, c.muted AS \"muted:bool\","       \
    " min(s.infrastructure) AS \"infrastructure:bool\""                                                 \
    " FROM clusters c JOIN signatures s ON s.cluster_id = c.id JOIN projects p ON p.id = c.project_id"

json_t *cluster_list(struct db *db, const char *project)
{
    return db_rows(db,
                   CLUSTER_SUMMARY " WHERE ?1 IS NULL OR p.name = ?1 GROUP BY c.id"
                                   " HAVING sum(s.failures + s.rerun_failures) > 0"
                                   " ORDER BY sum(s.failures) DESC, sum(s.rerun_failures) DESC, c.id",
                   project);
}

static json_t *hunts_of(struct db *db, const char *id)
{
    json_t *ids =
        db_column(db,
                  "SELECT h.id FROM clusters c JOIN hunts h ON h.cluster_id = c.id WHERE c.current_id = ?"
                  " ORDER BY h.culprit IS NULL, h.id DESC LIMIT ?",
                  id, MAX_HUNTS);
    json_t *hunts = json_array();
    JSON_EACH (hunt_id, ids)
        json_array_append_new(hunts, hunt_view(db, json_integer_value(hunt_id), NULL));
    json_decref(ids);
    return hunts;
}

/* The hunts' answers, gathered: every rate, and the newest culprit and recipe. */
static void add_findings(json_t *cluster)
{
    json_t *rates = json_array();
    const json_t *blamer = NULL, *reproducer = NULL;
    JSON_EACH (hunt, json_object_get(cluster, "hunts")) {
        json_array_extend(rates, json_object_get(hunt, "rates"));
        if (!blamer && json_get_text(hunt, "culprit", NULL) &&
            g_strcmp0(json_get_text(hunt, "goal", ""), "culprit") == 0)
            blamer = hunt;
        if (!reproducer && json_object_get(hunt, "command"))
            reproducer = hunt;
    }
    json_t *culprit = json_copy(json_array_get(json_object_get(blamer, "suspects"), 0));
    json_object_update_new(
        culprit, json_pack("{s:O?,s:O?,s:O?}", "commit", json_object_get(blamer, "culprit"), "confidence",
                           json_object_get(blamer, "confidence"), "hunt", json_object_get(blamer, "id")));
    json_object_update_new(cluster, json_pack("{s:o,s:o?,s:O?,s:O?,s:O?}", "rates", rates, "culprit", culprit,
                                              "command", json_object_get(reproducer, "command"), "recipe",
                                              json_object_get(reproducer, "recipe"), "recipe_hunt",
                                              json_object_get(reproducer, "id")));
}

json_t *cluster_view(struct db *db, const char *id)
{
    json_t *cluster = db_row(db, CLUSTER_SUMMARY " WHERE c.id = ?", id);
    json_object_set_new(cluster, "signatures",
                        db_rows(db,
                                "SELECT key, kind, line, fields AS \"fields:json\", files AS \"files:json\","
                                " weak AS \"weak:bool\", failures FROM signatures WHERE cluster_id = ?"
                                " ORDER BY failures DESC, line",
                                id));
    json_object_set_new(cluster, "tests",
                        db_rows(db,
                                "SELECT t.name, count(*) AS failures FROM signatures s"
                                " JOIN failures f ON f.signature_id = s.id JOIN tests t ON t.id = f.test_id"
                                " WHERE s.cluster_id = ? GROUP BY t.id ORDER BY 2 DESC, 1 LIMIT ?",
                                id, MAX_TESTS));
    json_t *latest =
        db_row(db,
               "SELECT unzstd(e.excerpt) AS excerpt, t.name AS test, f.platform,"
               " f.stress AS \"stress:json\", r.commit_id AS \"commit\", r.job, r.url, f.created_at"
               " FROM failures f JOIN evidence e ON e.id = f.evidence_id"
               " LEFT JOIN reports r ON r.id = f.report_id LEFT JOIN tests t ON t.id = f.test_id"
               " WHERE f.id = (SELECT f.id FROM signatures s JOIN failures f ON f.signature_id = s.id"
               "  WHERE s.cluster_id = ? ORDER BY f.report_id IS NULL, f.id DESC LIMIT 1)",
               id);
    json_object_set_new(cluster, "evidence", latest ? latest : json_null());
    json_object_set_new(cluster, "hunts", hunts_of(db, id));
    json_object_set_new(
        cluster, "events",
        db_rows(db,
                "SELECT e.id, e.kind, e.detail AS \"detail:json\", e.created_at FROM clusters c"
                " JOIN events e ON e.cluster_id = c.id WHERE c.current_id = ? ORDER BY e.id DESC LIMIT 100",
                id));
    json_object_set_new(cluster, "similar", cluster_similar(db, id));
    add_findings(cluster);
    return cluster;
}
