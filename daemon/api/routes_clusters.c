#include "base/platform.h"
#include "daemon/api/paging.h"
#include "daemon/clusters/clusters.h"
#include "daemon/clusters/view.h"
#include "daemon/queries/cluster_list.h"
#include "daemon/queries/failure_list.h"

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

static int list_failures(json_t **reply, struct request *request, struct error *err)
{
    struct page page = {.cursor = INT64_MAX};
    json_t *cluster;
    bool with_reruns = true;
    if (paging_read(&page, request, err) < 0 || request_flag(&with_reruns, request, "reruns", err) < 0 ||
        cluster_find(&cluster, request->db, request_text(request, "id"), request_scope(request), err) < 0)
        return -1;
    *reply = paging_reply(&page, "failures",
                          failure_list(request->db, json_get_text(cluster, "id", NULL), with_reruns,
                                       page.cursor, page.limit + 1));
    json_decref(cluster);
    return 0;
}

const struct route routes_clusters[] = {
    {"GET", "/api/v1/clusters", ROLE_READ, ACCESS_READ, list_clusters,
     "project state arch branch test since q sort limit cursor"},
    {"GET", "/api/v1/clusters/:id", ROLE_READ, ACCESS_READ, get_cluster},
    {"GET", "/api/v1/clusters/:id/failures", ROLE_READ, ACCESS_READ, list_failures, "reruns limit cursor"},
    {0},
};
