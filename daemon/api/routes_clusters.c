#include "daemon/api/request.h"
#include "daemon/clusters/clusters.h"
#include "daemon/clusters/view.h"

static int list_clusters(json_t **reply, struct request *request, struct error *err)
{
    const char *project;
    if (request_project(&project, request, err) < 0)
        return -1;
    *reply = json_pack("{s:o}", "clusters", cluster_list(request->db, project));
    return 0;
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

const struct route routes_clusters[] = {
    {"GET", "/api/v1/clusters", ROLE_READ, ACCESS_READ, list_clusters, "project"},
    {"GET", "/api/v1/clusters/:id", ROLE_READ, ACCESS_READ, get_cluster},
    {0},
};
