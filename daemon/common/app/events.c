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
