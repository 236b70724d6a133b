#include "daemon/intake/check/check.h"
#include "daemon/intake/reports/explain.h"
#include "daemon/serve/api/file_request.h"

/* A job with more has no mere flakes. */
enum { MAX_CHECKED_FAILURES = 1000 };

static int explain_file(json_t **reply, struct request *request, FILE *file, struct error *err)
{
    struct report_origin origin;
    return origin_read(&origin, request, err) < 0 ? -1
                                                  : explain_report(reply, request->app, &origin, file, err);
}

static int explain(json_t **reply, struct request *request, struct error *err)
{
    return body_read(reply, request, explain_file, err);
}

static void add_verdict(json_t *failure, const struct checked_failure *checked)
{
    json_object_update_new(
        failure, json_pack("{s:s?,s:s?,s:b,s:s,s:s?}", "cluster", checked->cluster, "test",
                           checked->stored_name ? checked->stored_name : checked->given.test, "known",
                           checked->known, "reason", checked->reason, "issue", checked->issue));
}

static int check(json_t **reply, struct request *request, struct error *err)
{
    struct report_origin origin;
    if (origin_read(&origin, request, err) < 0)
        return -1;
    const json_t *given = json_object_get(request->body, "failures");
    if (!json_is_array(given))
        return error_set(err, ERR_INPUT, "expected {\"failures\": [...]}, as /api/v1/check/file gives them");
    if (json_array_size(given) > MAX_CHECKED_FAILURES)
        return error_set(err, ERR_TOO_LARGE, "%zu failures are too many to be flakes; at most %d are checked",
                         json_array_size(given), MAX_CHECKED_FAILURES);
    size_t count = json_array_size(given);
    struct checked_failure *checked = g_new(struct checked_failure, count);
    for (size_t i = 0; i < count; i++)
        checked[i] = (struct checked_failure){explained_failure_decode(json_array_get(given, i))};
    struct target_branches target = target_branches_choose(
        config_find_project(request->config, origin.project), &origin,
        (struct branch_hints){origin_branch(request, "target"), origin_branch(request, "base"),
                              origin_branch(request, "default_branch")});
    check_failures(checked, count, request->db, &origin, &target);
    json_t *failures = json_deep_copy(given);
    for (size_t i = 0; i < count; i++) {
        add_verdict(json_array_get(failures, i), &checked[i]);
        checked_failure_clear(&checked[i]);
    }
    target_branches_clear(&target);
    g_free(checked);
    *reply = json_pack("{s:o}", "failures", failures);
    return 0;
}

const struct route routes_check[] = {
    {"POST", "/api/v1/explain", ROLE_READ, ACCESS_OWN, explain, ORIGIN_QUERY, .takes_file = true},
    {"POST", "/api/v1/check/file", ROLE_REPORT, ACCESS_OWN, explain, ORIGIN_QUERY, .takes_file = true},
    {"POST", "/api/v1/check", ROLE_REPORT, ACCESS_READ, check, ORIGIN_QUERY " target base default_branch"},
    {0},
};
