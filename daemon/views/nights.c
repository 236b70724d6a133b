#include "daemon/views/nights.h"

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
