#include "daemon/clusters/clusters.h"
#include "daemon/clusters/quarantines.h"
#include "daemon/clusters/test_ids.h"
#include "daemon/common/app/projects.h"
#include "daemon/serve/api/request.h"

/* *cluster holds what *out borrows. */
static int read_subject(struct quarantine_subject *out, struct cluster_ref *cluster,
                        const struct request *request, struct error *err)
{
    const char *prefix = request_text(request, "cluster"), *test = request_text(request, "test");
    if (!prefix == !test)
        return error_set(err, ERR_USAGE, "expected either a cluster or a test");
    if (test)
        g_strlcpy(cluster->project, request->project ? request->project : PROJECT_DEFAULT,
                  sizeof cluster->project);
    else if (cluster_find(cluster, request->db, prefix, request->project, err) < 0)
        return -1;
    int64_t project_id = project_find(request->db, cluster->project);
    *out = (struct quarantine_subject){project_id, prefix ? cluster->id : NULL,
                                       test_id_find(request->db, project_id, test)};
    return test && !out->test_id
               ? error_set(err, ERR_NOT_FOUND, "the project '%s' has no test '%s'", cluster->project, test)
               : 0;
}

static const char *read_by(const struct request *request)
{
    return request_text(request, "by") ? request_text(request, "by") : "admin";
}

static int begin(json_t **reply, struct request *request, struct error *err)
{
    struct quarantine_order order = {.reason = request_text(request, "reason"), .by = read_by(request)};
    struct cluster_ref cluster;
    int64_t id;
    if (read_subject(&order.subject, &cluster, request, err) < 0)
        return -1;
    const struct project *project = config_find_project(request->config, cluster.project);
    order.seconds = project ? project->quarantine.duration_s : QUARANTINE_DEFAULT_S;
    if (request_duration(&order.seconds, request, "for", err) < 0 ||
        quarantine_begin(&id, request->db, &order, err) < 0)
        return -1;
    *reply = quarantine_view(request->db, id);
    return 0;
}

static int lift(json_t **reply, struct request *request, struct error *err)
{
    struct quarantine_subject subject;
    struct cluster_ref cluster;
    return read_subject(&subject, &cluster, request, err) < 0
               ? -1
               : quarantine_lift(request->db, &subject, read_by(request), err);
}

static int list(json_t **reply, struct request *request, struct error *err)
{
    struct page page = {0};
    if (paging_read(&page, request, err) < 0)
        return -1;
    *reply = paging_reply(&page, "quarantines",
                          quarantines_list(request->db, request->project, page.cursor, page.limit + 1));
    return 0;
}

static int list_tests(json_t **reply, struct request *request, struct error *err)
{
    *reply = json_pack("{s:o}", "tests",
                       quarantines_tests(request->db, request->project ? request->project : PROJECT_DEFAULT));
    return 0;
}

const struct route routes_quarantines[] = {
    {"GET", "/api/v1/quarantines", ROLE_READ, ACCESS_READ, list, "project limit cursor"},
    {"POST", "/api/v1/quarantines", ROLE_ADMIN, ACCESS_WRITE, begin, "project cluster test reason for by"},
    {"DELETE", "/api/v1/quarantines", ROLE_ADMIN, ACCESS_WRITE, lift, "project cluster test by"},
    {"GET", "/api/v1/quarantines/tests", ROLE_REPORT, ACCESS_READ, list_tests, "project"},
    {0},
};
