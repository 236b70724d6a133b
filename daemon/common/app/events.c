#include "daemon/common/app/events.h"

int64_t events_append(struct db *db, int64_t project_id, const char *cluster_id, const char *kind,
                      json_t *detail)
{
    int64_t id = db_insert(
        db, "INSERT INTO events (project_id, cluster_id, kind, detail) VALUES (?, ?, ?, coalesce(?, '{}'))",
        project_id, cluster_id, kind, detail);
    json_decref(detail);
    return id;
}

void events_set_first_signature(struct db *db, const char *cluster_id, const char *line)
{
    db_exec(
        db,
        "UPDATE events SET detail = json_set(detail, '$.signature', ?) WHERE cluster_id = ? AND kind = 'cluster-created'",
        line, cluster_id);
}

void events_scrub(struct db *db, const struct db_filter *json)
{
    db_filter_column(db, "events", "detail", json);
}
