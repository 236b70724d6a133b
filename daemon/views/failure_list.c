#include "daemon/views/failure_list.h"

#include "core/signature/failure.h"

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
