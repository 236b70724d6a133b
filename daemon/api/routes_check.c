#include "daemon/api/body.h"
#include "daemon/api/origin.h"
#include "daemon/check/check.h"
#include "daemon/clusters/clusters.h"
#include "daemon/reports/explain.h"

/* A job with more has no mere flakes. */
enum { MAX_CHECKED_FAILURES = 1000 };

static int explain_file(json_t **reply, struct request *request, FILE *file, struct error *err)
{
    struct origin origin;
    return origin_read(&origin, request, err) < 0 ? -1
                                                  : explain_report(reply, request->app, &origin, file, err);
}

static int explain(json_t **reply, struct request *request, struct error *err)
{
    return body_read(reply, request, explain_file, err);
}

static int check(json_t **reply, struct request *request, struct error *err)
{
    struct origin origin;
    if (origin_read(&origin, request, err) < 0)
        return -1;
    const json_t *given = json_object_get(request->body, "failures");
    if (!json_is_array(given))
        return error_set(err, ERR_INPUT, "expected {\"failures\": [...]}, as /api/v1/check/file gives them");
    if (json_array_size(given) > MAX_CHECKED_FAILURES)
        return error_set(err, ERR_TOO_LARGE, "%zu failures are too many to be flakes; at most %d are checked",
                         json_array_size(given), MAX_CHECKED_FAILURES);
    json_t *failures = json_deep_copy(given);
    JSON_EACH (failure, failures) {
        /* From the key, so that a caller learns nothing of other projects. */
        char *cluster = signature_cluster(request->db, origin.project, json_get_text(failure, "key", ""));
        json_object_set_new(failure, "cluster", json_text(cluster));
        g_free(cluster);
    }
    check_failures(failures, request->db, config_project(request->config, origin.project), &origin,
                   origin_branch(request, "target"));
    *reply = json_pack("{s:o}", "failures", failures);
    return 0;
}

const struct route routes_check[] = {
    {"POST", "/api/v1/explain", ROLE_READ, ACCESS_OWN, explain, ORIGIN_QUERY, .takes_file = true},
    {"POST", "/api/v1/check/file", ROLE_REPORT, ACCESS_OWN, explain, ORIGIN_QUERY, .takes_file = true},
    {"POST", "/api/v1/check", ROLE_REPORT, ACCESS_READ, check, ORIGIN_QUERY " target"},
    {0},
};
