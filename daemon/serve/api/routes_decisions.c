#include "daemon/clusters/clusters.h"
#include "daemon/serve/api/request.h"
#include "daemon/upkeep/decisions.h"
#include "daemon/upkeep/recluster.h"

#define BY "admin"

static int find(struct cluster_ref *out, const struct request *request, const char *parameter,
                struct error *err)
{
    const char *prefix = request_text(request, parameter);
    return prefix ? cluster_find(out, request->db, prefix, request_scope(request), err)
                  : error_set(err, ERR_USAGE, "expected the parameter '%s'", parameter);
}

static json_t *describe(struct db *db, int64_t event_id)
{
    return db_row(
        db, "SELECT id, kind, cluster_id AS cluster, detail AS \"detail:json\" FROM events WHERE id = ?",
        event_id);
}

static int merge(json_t **reply, struct request *request, struct error *err)
{
    struct cluster_ref from, into;
    int64_t decision;
    if (find(&from, request, "id", err) < 0 || find(&into, request, "into", err) < 0 ||
        cluster_merge(&decision, request->db, from.id, into.id, BY, err) < 0)
        return -1;
    *reply = describe(request->db, decision);
    return 0;
}

static int split(json_t **reply, struct request *request, struct error *err)
{
    const char *key_prefix = json_get_text(request->params, "signature", "");
    struct cluster_ref cluster;
    int64_t decision;
    if (find(&cluster, request, "id", err) < 0 ||
        cluster_split(&decision, request->db, cluster.id, key_prefix, BY, err) < 0)
        return -1;
    *reply = describe(request->db, decision);
    return 0;
}

static int mute(json_t **reply, struct request *request, struct error *err)
{
    struct cluster_ref cluster;
    int64_t decision;
    bool muted = true;
    if (request_flag(&muted, request, "muted", err) < 0 || find(&cluster, request, "id", err) < 0 ||
        cluster_mute(&decision, request->db, cluster.id, muted, BY, err) < 0)
        return -1;
    *reply = describe(request->db, decision);
    return 0;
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
    int64_t cursor = 0;
    json_t *changes;
    if (request_int(&cursor, request, "cursor", 0, INT64_MAX, err) < 0)
        return -1;
    int rc = recluster(&changes, &cursor, request->app, request->project, err);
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
