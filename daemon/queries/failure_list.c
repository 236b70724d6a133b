#include "daemon/queries/failure_list.h"

json_t *failure_view(struct db *db, int64_t id)
{
    return db_row(
        db,
        "SELECT f.id, e.line AS signature, unzstd(e.excerpt) AS excerpt, t.name AS test, f.platform, f.arch,"
        " f.stress AS \"stress:json\", coalesce(r.commit_id, o.commit_id) AS \"commit\", r.branch, r.job, r.run,"
        " r.attempt, r.url, r.file, coalesce(r.pull_request, 0) AS \"pull_request:bool\", o.hunt_id AS hunt, f.created_at"
        " FROM failures f JOIN evidence e ON e.id = f.evidence_id LEFT JOIN reports r ON r.id = f.report_id"
        " LEFT JOIN observations o ON o.id = f.observation_id LEFT JOIN tests t ON t.id = f.test_id WHERE f.id = ?",
        id);
}

json_t *failure_list(struct db *db, const char *cluster_id, bool with_reruns, int64_t before, int64_t limit)
{
    json_t *failures = db_column(
        db,
        "SELECT f.id FROM signatures s JOIN failures f ON f.id IN"
        "  (SELECT id FROM failures WHERE signature_id = s.id AND id < ?2 AND (?4 OR +report_id IS NOT NULL)"
        "   ORDER BY id DESC LIMIT ?3)"
        " WHERE s.cluster_id = ?1 ORDER BY f.id DESC LIMIT ?3",
        cluster_id, before, limit, with_reruns);
    JSON_EACH (id, failures)
        json_array_set_new(failures, id_index, failure_view(db, json_integer_value(id)));
    return failures;
}
