#include <inttypes.h>

#include "base/platform.h"
#include "daemon/clusters/clusters.h"
#include "daemon/serve/api/paging.h"
#include "daemon/views/cluster.h"
#include "daemon/views/cluster_list.h"
#include "daemon/views/failure_list.h"

static int list_clusters(json_t **reply, struct request *request, struct error *err)
{
    const char *arch = request_text(request, "arch");
    struct cluster_filter filter = {
        .arch = arch ? platform_arch(arch) : NULL,
        .branch = request_text(request, "branch"),
        .states = request_text(request, "state"),
        .test = request_text(request, "test"),
        .words = request_text(request, "q"),
    };
    if (arch && !filter.arch)
        return error_set(err, ERR_USAGE, "arch: expected x86-64, x86, arm or arm64, found '%s'", arch);
    struct cluster_page page = {request_text(request, "sort"), request_text(request, "cursor")};
    if (request_project(&filter.project, request, err) < 0 || paging_limit(&page.limit, request, err) < 0 ||
        request_since(&filter.since, request, err) < 0)
        return -1;
    return cluster_list(reply, request->db, &filter, &page, err);
}

static int get_cluster(json_t **reply, struct request *request, struct error *err)
{
    json_t *cluster;
    if (cluster_find(&cluster, request->db, request_text(request, "id"), request_scope(request), err) < 0)
        return -1;
    *reply = cluster_view(request->db, json_get_text(cluster, "id", NULL));
    json_decref(cluster);
    return 0;
}

/* A cursor is TIME.ID, so it outlives the failure that it names. */
static int read_place(struct failure_place *place, const struct request *request, struct error *err)
{
    const char *cursor = request_text(request, "cursor");
    if (!cursor)
        return 0;
    char *end;
    place->created_at = g_ascii_strtoll(cursor, &end, 10);
    if (*end != '.' || !g_ascii_string_to_signed(end + 1, 10, 0, INT64_MAX, &place->id, NULL))
        return error_set(err, ERR_USAGE, "cursor: expected the `next` of an earlier page");
    return 0;
}

static int list_failures(json_t **reply, struct request *request, struct error *err)
{
    struct failure_place before = FAILURES_FROM_NEWEST;
    int64_t limit;
    json_t *cluster, *next = NULL;
    bool with_reruns = true;
    if (paging_limit(&limit, request, err) < 0 || read_place(&before, request, err) < 0 ||
        request_flag(&with_reruns, request, "reruns", err) < 0 ||
        cluster_find(&cluster, request->db, request_text(request, "id"), request_scope(request), err) < 0)
        return -1;
    json_t *failures =
        failure_list(request->db, json_get_text(cluster, "id", NULL), with_reruns, before, limit + 1);
    if (json_array_remove(failures, limit) == 0) {
        const json_t *last = json_array_get(failures, limit - 1);
        next = json_sprintf("%" PRId64 ".%" PRId64, json_get_int(last, "created_at", 0),
                            json_get_int(last, "id", 0));
    }
    *reply = json_pack("{s:o,s:o?}", "failures", failures, "next", next);
    json_decref(cluster);
    return 0;
}

static int get_failure(json_t **reply, struct request *request, struct error *err)
{
    int64_t id = 0;
    if (request_int(&id, request, "id", 1, INT64_MAX, err) < 0)
        return -1;
    if (!db_int(request->db, "SELECT 1 FROM failure_details WHERE id = ?1 AND (?2 IS NULL OR project = ?2)",
                id, request_scope(request)))
        return error_set(err, ERR_NOT_FOUND, "there is no failure %" PRId64, id);
    *reply = failure_view(request->db, id);
    return 0;
}

const struct route routes_clusters[] = {
    {"GET", "/api/v1/clusters", ROLE_READ, ACCESS_READ, list_clusters,
     "project state arch branch test since q sort limit cursor"},
    {"GET", "/api/v1/clusters/:id", ROLE_READ, ACCESS_READ, get_cluster},
    {"GET", "/api/v1/clusters/:id/failures", ROLE_READ, ACCESS_READ, list_failures, "reruns limit cursor"},
    {"GET", "/api/v1/failures/:id", ROLE_READ, ACCESS_READ, get_failure},
    {0},
};
