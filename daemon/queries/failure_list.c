#include "daemon/queries/failure_list.h"

json_t *failure_view(struct db *db, int64_t id)
{
    return db_row(
        db,
        "SELECT id, signature, (SELECT unzstd(excerpt) FROM evidence WHERE id = evidence_id) AS excerpt, test, platform,"
        " arch, stress AS \"stress:json\", commit_id AS \"commit\", branch, job, run, attempt, url, file,"
        " pull_request AS \"pull_request:bool\", hunt_id AS hunt, created_at FROM failure_details WHERE id = ?",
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
