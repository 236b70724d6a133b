#include "daemon/views/nights.h"

#include <time.h>

#include "core/rate.h"

static json_t *cells_view(struct db *db, int64_t night_id)
{
    return db_rows(
        db,
        "SELECT c.test, c.platform, c.scenario, c.hunt_id AS hunt, CASE"
        "  WHEN h.verdict = 'untestable' THEN 'untestable'"
        "  WHEN h.state = 'finished' OR h.state = 'running' AND h.note IS NULL THEN h.state"
        "  WHEN n.state = 'running' AND c.note IS NULL AND h.state IS NOT 'failed' THEN 'waiting'"
        "  WHEN h.runs > 0 THEN 'cut-short' ELSE 'not-attempted' END AS state,"
        " coalesce(c.note, h.note) AS note, coalesce(h.runs, 0) AS runs,"
        " (SELECT coalesce(sum(runs - passes), 0) FROM observations WHERE hunt_id = h.id AND status = 'ran')"
        "  AS failures,"
        " (SELECT json_group_array(DISTINCT s.cluster_id) FROM observations o"
        "  JOIN failures f ON f.observation_id = o.id JOIN signatures s ON s.id = f.signature_id"
        "  WHERE o.hunt_id = h.id) AS \"clusters:json\""
        " FROM nights n JOIN night_cells c ON c.night_id = n.id LEFT JOIN hunts h ON h.id = c.hunt_id"
        " WHERE n.id = ? ORDER BY c.id",
        night_id);
}

json_t *nights_view(struct db *db, const char *project, int64_t id, int64_t limit)
{
    json_t *nights =
        db_rows(db,
                "SELECT n.id, p.name AS project, n.commit_id AS \"commit\", n.state, n.note, n.created_at,"
                " n.ended_at FROM nights n JOIN projects p ON p.id = n.project_id"
                " WHERE (?1 IS NULL OR p.name = ?1) AND (?2 = 0 OR n.id = ?2) ORDER BY n.id DESC LIMIT ?3",
                project, id, limit);
    JSON_EACH (night, nights)
        json_object_set_new(night, "cells", cells_view(db, json_get_int(night, "id", 0)));
    return nights;
}

/* The usual rate comes from this many periods before the digest's own. */
enum { BASELINE_PERIODS = 7, LEAST_WORSE_FAILURES = 3 };

/* The rows x, which have a cluster_id, with their clusters. ?1 is the project, and ?2 the start. */
#define SELECT_CLUSTER                                                                \
    "SELECT c.current_id AS cluster, p.name AS project, (SELECT line FROM signatures" \
    " WHERE cluster_id = c.current_id ORDER BY failures DESC, line) AS signature, "
#define JOIN_CLUSTER                                                                         \
    " x CROSS JOIN clusters c ON c.id = x.cluster_id JOIN projects p ON p.id = c.project_id" \
    " WHERE (?1 IS NULL OR p.name = ?1) AND NOT c.muted"
/* The fleet's hunts that are running or have ended since ?2. */
#define FROM_FLEET_HUNTS                                                                             \
    " FROM (SELECT * FROM hunts INDEXED BY hunts_on_request WHERE origin IN ('person', 'automatic')" \
    " AND coalesce(ended_at, 1e18) >= ?2)" JOIN_CLUSTER

/* Each cluster's failures on the branches since ?2. */
#define WITH_RECENT                                                                      \
    "WITH recent AS MATERIALIZED (SELECT s.cluster_id, sum(n) AS failures FROM"          \
    " (SELECT signature_id, count(*) AS n FROM failures INDEXED BY failures_on_branches" \
    "  WHERE on_branch AND created_at >= ?2 GROUP BY 1) JOIN signatures s ON s.id = signature_id GROUP BY 1)"

static json_t *new_clusters(struct db *db, const char *project, int64_t since)
{
    return db_rows(
        db,
        WITH_RECENT SELECT_CLUSTER
        "failures FROM recent" JOIN_CLUSTER " AND NOT EXISTS"
        " (SELECT 1 FROM signatures s JOIN failures f INDEXED BY failures_by_signature ON f.signature_id = s.id"
        "  WHERE s.cluster_id = x.cluster_id AND s.first_seen < ?2 AND f.on_branch AND f.created_at < ?2)"
        " ORDER BY failures DESC",
        project, since);
}

/* How much testing there was, so that a busy day does not look like a bad one: reports, and nights' runs. */
static int64_t exposure(struct db *db, const char *project, int64_t from, int64_t to)
{
    return db_int(db,
                  "SELECT (SELECT count(*) FROM reports WHERE project_id = p.id AND NOT pull_request"
                  "  AND created_at >= ?2 AND created_at < ?3) + (SELECT coalesce(sum(runs), 0) FROM hunts"
                  "  WHERE project_id = p.id AND origin = 'nightly' AND created_at >= ?2 AND created_at < ?3)"
                  " FROM projects p WHERE p.name = ?1",
                  project, from, to);
}

static bool is_worse(json_t *row, const json_t *exposures)
{
    int64_t now = json_get_int(row, "failures", 0), before = json_get_int(row, "failures_before", 0);
    double share = json_get_real(exposures, json_get_text(row, "project", ""), 1);
    /* If nothing had changed, this period's share of the failures would be its share of the testing. A cluster is
 * worse if even the low end of its interval means twice the earlier rate. */
    return rate_of(now, now + before).low > 2 * share / (1 + share);
}

static json_t *worse_clusters(struct db *db, const char *project, int64_t since)
{
    int64_t start = since - BASELINE_PERIODS * (time(NULL) - since);
    json_t *rows = db_rows(
        db,
        WITH_RECENT
        ", often AS MATERIALIZED (SELECT * FROM recent WHERE failures >= ?4"
        "  AND EXISTS (SELECT 1 FROM signatures WHERE cluster_id = recent.cluster_id AND first_seen < ?2)),"
        " earlier AS MATERIALIZED (SELECT s.cluster_id, sum(n) AS failures_before FROM"
        "  (SELECT signature_id, count(*) AS n FROM failures INDEXED BY failures_on_branches"
        "   WHERE on_branch AND created_at >= ?3 AND created_at < ?2"
        "   AND +signature_id IN (SELECT id FROM often JOIN signatures USING (cluster_id)) GROUP BY 1)"
        "  JOIN signatures s ON s.id = signature_id GROUP BY 1) " SELECT_CLUSTER
        "failures, coalesce(failures_before, 0) AS failures_before"
        " FROM (SELECT * FROM often LEFT JOIN earlier USING (cluster_id))" JOIN_CLUSTER
        " ORDER BY failures DESC",
        project, since, start, LEAST_WORSE_FAILURES);
    json_t *worse = json_array(), *shares = json_object();
    JSON_EACH (row, rows) {
        const char *name = json_get_text(row, "project", "");
        if (!json_object_get(shares, name))
            json_object_set_new(shares, name,
                                json_real((double)exposure(db, name, since, INT64_MAX) /
                                          (double)MAX(1, exposure(db, name, start, INT64_MAX))));
        if (is_worse(row, shares))
            json_array_append(worse, row);
    }
    json_decref(shares);
    json_decref(rows);
    return worse;
}

json_t *digest_view(struct db *db, const char *project, int64_t since)
{
    json_t *culprits = db_rows(
        db,
        SELECT_CLUSTER "x.id AS hunt, culprit, confidence" FROM_FLEET_HUNTS
                       " AND ended_at >= ?2 AND goal = 'culprit' AND culprit IS NOT NULL ORDER BY x.id",
        project, since);
    json_t *fixed = db_rows(db,
                            SELECT_CLUSTER "max(x.id) AS hunt, spec ->> 'new' AS \"commit\"" FROM_FLEET_HUNTS
                                           " AND ended_at >= ?2 AND verdict = 'fixed' GROUP BY 1",
                            project, since);
    json_t *capped = db_rows(db,
                             SELECT_CLUSTER "max(x.created_at) AS capped_at FROM events" JOIN_CLUSTER
                                            " AND kind = 'issue-capped' AND x.created_at >= ?2 GROUP BY 1",
                             project, since);
    json_t *stalled = db_rows(
        db,
        SELECT_CLUSTER "x.id AS hunt, platform, coalesce(note, verdict) AS note" FROM_FLEET_HUNTS
                       " AND (state = 'running' AND note IS NOT NULL OR ended_at >= ?2 AND"
                       "  (state = 'failed' OR verdict IN ('inconclusive', 'untestable'))) ORDER BY x.id",
        project, since);
    return json_pack("{s:I,s:o,s:o,s:o,s:o,s:o,s:o}", "since", (json_int_t)since, "new",
                     new_clusters(db, project, since), "worse", worse_clusters(db, project, since),
                     "culprits", culprits, "fixed", fixed, "capped", capped, "stalled", stalled);
}
