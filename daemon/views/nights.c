#include "daemon/views/nights.h"

#include <inttypes.h>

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

#define SELECT_NIGHTS                                                                                                \
    "SELECT n.id, p.name AS project, n.commit_id AS \"commit\", n.branch, n.state, n.note, n.created_at, n.ended_at" \
    " FROM nights n CROSS JOIN projects p ON p.id = n.project_id WHERE (?1 IS NULL OR p.name = ?1)"

json_t *night_list(struct db *db, const char *project, int64_t before, int64_t limit)
{
    return db_rows(db, SELECT_NIGHTS " AND n.id < ?2 ORDER BY n.id DESC LIMIT ?3", project, before, limit);
}

void night_add_cells(json_t *night, struct db *db)
{
    json_object_set_new(night, "cells", cells_view(db, json_get_int(night, "id", 0)));
}

/* In order of urgency. */
enum change { CHANGE_NEW, CHANGE_BACK, CHANGE_WORSE, CHANGE_SAME, CHANGE_UNSEEN, CHANGE_FIXED, CHANGE_COUNT };
static const char *const change_names[] = {"new", "back", "worse", "same", "unseen", "fixed"};

/* A cluster's runs in the cells where it failed on either night. */
struct comparison {
    const char *cluster, *signature;
    int64_t hits, runs, hits_before, runs_before;
    /* The same, of the cells that ran on both. */
    int64_t shared_hits, shared_runs, shared_hits_before, shared_runs_before;
    bool known; /* to the earlier night, or to one before that */
};

/* If nothing had changed, tonight's share of the hits would be its share of the runs. */
static enum change judge(const struct comparison *seen)
{
    if (!seen->known)
        return CHANGE_NEW;
    if (!seen->shared_runs)
        return seen->hits ? CHANGE_SAME : CHANGE_UNSEEN;
    struct rate share = rate_of(seen->shared_hits, seen->shared_hits + seen->shared_hits_before);
    double expected = (double)seen->shared_runs / (double)(seen->shared_runs + seen->shared_runs_before);
    if (!seen->hits)
        return share.high < expected ? CHANGE_FIXED : CHANGE_UNSEEN;
    if (!seen->hits_before && seen->shared_hits)
        return CHANGE_BACK;
    return share.low > expected ? CHANGE_WORSE : CHANGE_SAME;
}

static struct db_result *compare_nights(struct db *db, int64_t id, int64_t against)
{
    return db_query(
        db,
        "WITH hits AS MATERIALIZED (SELECT s.cluster_id, c.test, c.platform, c.scenario,"
        "  count(DISTINCT o.id || ' ' || f.run) FILTER (WHERE c.night_id = ?1) AS now,"
        "  count(DISTINCT o.id || ' ' || f.run) FILTER (WHERE c.night_id = ?2) AS before"
        "  FROM night_cells c CROSS JOIN observations o ON o.hunt_id = c.hunt_id"
        "  CROSS JOIN failures f ON f.observation_id = o.id CROSS JOIN signatures s ON s.id = f.signature_id"
        "  WHERE c.night_id IN (?1, ?2) GROUP BY 1, 2, 3, 4),"
        " cells AS MATERIALIZED (SELECT x.*, total(h.runs) FILTER (WHERE c.night_id = ?1) AS runs,"
        "  total(h.runs) FILTER (WHERE c.night_id = ?2) AS runs_before FROM hits x"
        "  CROSS JOIN night_cells c INDEXED BY night_cells_alike USING (test, platform, scenario)"
        "  CROSS JOIN hunts h ON h.id = c.hunt_id WHERE c.night_id IN (?1, ?2) GROUP BY 1, 2, 3, 4)"
        " SELECT cluster_id, (SELECT line FROM signatures WHERE cluster_id = cells.cluster_id ORDER BY failures DESC, line),"
        " sum(now), sum(runs), sum(before), sum(runs_before),"
        " sum(now * (runs_before > 0)), sum(runs * (runs_before > 0)), sum(before * (runs > 0)), sum(runs_before * (runs > 0)),"
        " EXISTS (SELECT 1 FROM signatures s CROSS JOIN failures f INDEXED BY failures_in_nights"
        "  ON f.signature_id = s.id AND f.observation_id IS NOT NULL AND f.on_branch"
        "  CROSS JOIN observations o ON o.id = f.observation_id LEFT JOIN night_cells c ON c.hunt_id = o.hunt_id"
        "  WHERE s.cluster_id = cells.cluster_id AND coalesce(c.night_id, 0) <= ?2)"
        " FROM cells GROUP BY 1 ORDER BY 3 DESC, 5 DESC, 1",
        id, against);
}

static json_t *changes_view(struct db *db, int64_t id, int64_t against)
{
    json_t *by_change[CHANGE_COUNT], *changes = json_array();
    for (int i = 0; i < CHANGE_COUNT; i++)
        by_change[i] = json_array();
    struct db_result *rows = compare_nights(db, id, against);
    struct comparison seen;
    while (db_next(rows, &seen.cluster, &seen.signature, &seen.hits, &seen.runs, &seen.hits_before,
                   &seen.runs_before, &seen.shared_hits, &seen.shared_runs, &seen.shared_hits_before,
                   &seen.shared_runs_before, &seen.known)) {
        enum change change = judge(&seen);
        json_array_append_new(by_change[change],
                              json_pack("{s:s,s:o,s:s,s:I,s:I,s:I,s:I}", "cluster", seen.cluster, "signature",
                                        json_text(seen.signature), "change", change_names[change], "hits",
                                        (json_int_t)seen.hits, "runs", (json_int_t)seen.runs, "hits_before",
                                        (json_int_t)seen.hits_before, "runs_before",
                                        (json_int_t)seen.runs_before));
    }
    db_result_free(rows);
    for (int i = 0; i < CHANGE_COUNT; i++) {
        json_array_extend(changes, by_change[i]);
        json_decref(by_change[i]);
    }
    return changes;
}

/* The other nights n of the project of the night ?1. */
#define FROM_SIBLINGS " FROM nights n WHERE +project_id = (SELECT project_id FROM nights WHERE id = ?1)"

int night_view(json_t **out, struct db *db, const char *scope, int64_t id, int64_t against, struct error *err)
{
    json_t *night = db_row(db, SELECT_NIGHTS " AND n.id = ?2", scope, id);
    if (!night)
        return error_set(err, ERR_NOT_FOUND, "there is no night %" PRId64, id);
    if (against && !db_int(db, "SELECT 1" FROM_SIBLINGS " AND id = ?2 AND id < ?1", id, against)) {
        json_decref(night);
        return error_set(err, ERR_USAGE, "against: %" PRId64 " is not an earlier night of the same project",
                         against);
    }
    if (!against)
        against = db_int(db,
                         "SELECT id" FROM_SIBLINGS
                         " AND id < ?1 AND branch <> (SELECT branch FROM nights WHERE id = ?1) IS NOT TRUE"
                         " AND EXISTS (SELECT 1 FROM night_cells c CROSS JOIN hunts h ON h.id = c.hunt_id"
                         "  WHERE c.night_id = n.id AND h.runs > 0) ORDER BY id DESC",
                         id);
    night_add_cells(night, db);
    json_object_update_new(night, db_row(db,
                                         "SELECT (SELECT id" FROM_SIBLINGS
                                         " AND id < ?1 ORDER BY id DESC) AS earlier,"
                                         " (SELECT id" FROM_SIBLINGS
                                         " AND id > ?1 ORDER BY id) AS later, nullif(?2, 0) AS against",
                                         id, against));
    json_object_set_new(night, "changes", changes_view(db, id, against));
    *out = night;
    return 0;
}
