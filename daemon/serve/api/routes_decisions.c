#include "daemon/clusters/clusters.h"
#include "daemon/serve/api/request.h"
#include "daemon/upkeep/decisions.h"
#include "daemon/upkeep/recluster.h"

#define BY "admin"

/* Free *id with g_free(). */
static int find_id(char **id, const struct request *request, const char *parameter, struct error *err)
{
    json_t *cluster;
    if (!request_text(request, parameter))
        return error_set(err, ERR_USAGE, "expected the parameter '%s'", parameter);
    if (cluster_find(&cluster, request->db, request_text(request, parameter), request_scope(request), err) <
        0)
        return -1;
    *id = g_strdup(json_get_text(cluster, "id", NULL));
    json_decref(cluster);
    return 0;
}

static json_t *describe(struct db *db, int64_t event_id)
{
    return db_row(
        db, "SELECT id, kind, cluster_id AS cluster, detail AS \"detail:json\" FROM events WHERE id = ?",
        event_id);
}

static int merge(json_t **reply, struct request *request, struct error *err)
{
    char *from = NULL, *into = NULL;
    int64_t decision;
    int rc = find_id(&from, request, "id", err) < 0 || find_id(&into, request, "into", err) < 0
                 ? -1
                 : cluster_merge(&decision, request->db, from, into, BY, err);
    if (rc == 0)
        *reply = describe(request->db, decision);
    g_free(into);
    g_free(from);
    return rc;
}

static int split(json_t **reply, struct request *request, struct error *err)
{
    char *id;
    int64_t decision;
    if (find_id(&id, request, "id", err) < 0)
        return -1;
    int rc =
        cluster_split(&decision, request->db, id, json_get_text(request->params, "signature", ""), BY, err);
    if (rc == 0)
        *reply = describe(request->db, decision);
    g_free(id);
    return rc;
}

static int mute(json_t **reply, struct request *request, struct error *err)
{
    char *id;
    int64_t decision;
    bool muted = true;
    if (request_flag(&muted, request, "muted", err) < 0 || find_id(&id, request, "id", err) < 0)
        return -1;
    int rc = cluster_mute(&decision, request->db, id, muted, BY, err);
    if (rc == 0)
        *reply = describe(request->db, decision);
    g_free(id);
    return rc;
}

static int undo(json_t **reply, struct request *request, struct error *err)
{
    int64_t decision = 0, undoing;
    if (request_int(&decision, request, "id", 1, INT64_MAX, err) < 0 ||
        decision_undo(&undoing, request->db, decision, request_scope(request), BY, err) < 0)
        return -1;
    *reply = describe(request->db, undoing);
    return 0;
}

static int post_recluster(json_t **reply, struct request *request, struct error *err)
{
    const char *project;
    int64_t cursor = 0;
    json_t *changes;
    if (request_project(&project, request, err) < 0 ||
        request_int(&cursor, request, "cursor", 0, INT64_MAX, err) < 0)
        return -1;
    int rc = recluster(&changes, &cursor, request->app, project, err);
    *reply = json_pack("{s:o,s:o}", "changes", changes, "next", cursor ? json_integer(cursor) : json_null());
    return rc;
}

const struct route routes_decisions[] = {
    {"POST", "/api/v1/clusters/:id/merge", ROLE_ADMIN, ACCESS_WRITE, merge, "into"},
    {"POST", "/api/v1/clusters/:id/split", ROLE_ADMIN, ACCESS_WRITE, split, "signature"},
    {"POST", "/api/v1/clusters/:id/mute", ROLE_ADMIN, ACCESS_WRITE, mute, "muted"},
    {"POST", "/api/v1/decisions/:id/undo", ROLE_ADMIN, ACCESS_WRITE, undo},
    {"POST", "/api/v1/recluster", ROLE_ADMIN, ACCESS_OWN, post_recluster, "project cursor"},
    {0},
};
