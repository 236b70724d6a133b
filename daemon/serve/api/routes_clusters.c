#include <inttypes.h>

#include "base/platform.h"
#include "daemon/clusters/clusters.h"
#include "daemon/serve/api/request.h"
#include "daemon/views/cluster.h"
#include "daemon/views/cluster_list.h"

static int list_clusters(json_t **reply, struct request *request, struct error *err)
{
    const char *arch = request_text(request, "arch");
    struct cluster_filter filter = {
        .place = {arch ? platform_arch(arch) : NULL, request_text(request, "branch")},
        .states = request_text(request, "state"),
        .test = request_text(request, "test"),
        .words = request_text(request, "q"),
        .project = request->project,
    };
    if (arch && !filter.place.arch)
        return error_set(err, ERR_USAGE, "arch: expected x86-64, x86, arm or arm64, found '%s'", arch);
    struct page page = {.rank_key = "rank", .rank = INT64_MAX, .text_cursor = ""};
    if (paging_read(&page, request, err) < 0 || request_since(&filter.place.since, request, err) < 0)
        return -1;
    struct cluster_order order = {request_text(request, "sort"), page.rank, page.text_cursor};
    json_t *ranked;
    if (cluster_list(&ranked, request->db, &filter, &order, page.limit + 1, err) < 0)
        return -1;
    json_t *next = paging_trim(&page, ranked);
    json_int_t total = json_get_int(json_array_get(ranked, 0), "total", 0);
    JSON_EACH (row, ranked)
        json_array_set_new(ranked, row_index,
                           cluster_summary_in(request->db, json_get_text(row, "id", NULL), &filter.place));
    *reply = json_pack("{s:o,s:I,s:o}", "clusters", ranked, "total", total, "next", next);
    return 0;
}

static int list_branches(json_t **reply, struct request *request, struct error *err)
{
    *reply = json_pack("{s:o}", "branches", place_branches(request->db, request->project));
    return 0;
}

static int get_cluster(json_t **reply, struct request *request, struct error *err)
{
    struct cluster_ref cluster;
    if (cluster_find(&cluster, request->db, request_text(request, "id"), request_scope(request), err) < 0)
        return -1;
    *reply = cluster_view(request->db, cluster.id);
    return 0;
}

static int list_failures(json_t **reply, struct request *request, struct error *err)
{
    struct page page = {.rank_key = "created_at", .rank = INT64_MAX, .cursor = INT64_MAX};
    struct cluster_ref cluster;
    bool with_reruns = true;
    if (paging_read(&page, request, err) < 0 || request_flag(&with_reruns, request, "reruns", err) < 0 ||
        cluster_find(&cluster, request->db, request_text(request, "id"), request_scope(request), err) < 0)
        return -1;
    struct failure_place before = {page.rank, page.cursor};
    *reply = paging_reply(&page, "failures",
                          failure_list(request->db, cluster.id, with_reruns, before, page.limit + 1));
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
    {"GET", "/api/v1/branches", ROLE_READ, ACCESS_READ, list_branches, "project"},
    {"GET", "/api/v1/clusters/:id", ROLE_READ, ACCESS_READ, get_cluster},
    {"GET", "/api/v1/clusters/:id/failures", ROLE_READ, ACCESS_READ, list_failures, "reruns limit cursor"},
    {"GET", "/api/v1/failures/:id", ROLE_READ, ACCESS_READ, get_failure},
    {0},
};
