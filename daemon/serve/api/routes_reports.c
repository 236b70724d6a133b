#include "daemon/intake/check/check.h"
#include "daemon/intake/reports/explain.h"
#include "daemon/intake/reports/uploads.h"
#include "daemon/serve/api/file_request.h"

static int ingest_file(json_t **reply, struct request *request, FILE *file, struct error *err)
{
    struct report_origin origin;
    return origin_read(&origin, request, err) < 0 ? -1
                                                  : ingest_report(reply, request->app, &origin, file, err);
}

static int post_report(json_t **reply, struct request *request, struct error *err)
{
    return body_read(reply, request, ingest_file, err);
}

static int put_part(json_t **reply, struct request *request, struct error *err)
{
    int64_t offset = 0;
    if (request_int(&offset, request, "offset", 0, INT64_MAX, err) < 0)
        return -1;
    return upload_put_part(request->app->store, json_get_text(request->params, "name", ""), offset,
                           request->file, err);
}

static int post_upload(json_t **reply, struct request *request, struct error *err)
{
    char *name = g_strdup(request_text(request, "upload"));
    if (!name && upload_put_whole(&name, request->app->store, request->file, err) < 0)
        return -1;
    *reply = json_pack("{s:s}", "upload", name);
    g_free(name);
    return 0;
}

/* A job with more failures than this is broken, not flaky. */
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
    json_object_update_new(failure,
                           json_pack("{s:s?,s:s?,s:b,s:s,s:s?,s:O?}", "cluster", checked->cluster, "test",
                                     checked->stored_name ? checked->stored_name : checked->given.test,
                                     "known", checked->known, "reason", checked->reason, "issue",
                                     checked->issue, "quarantine", checked->quarantine));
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
    check_failures(checked, count, request->db, request->config, &origin, &target);
    json_t *failures = json_deep_copy(given);
    for (size_t i = 0; i < count; i++) {
        add_verdict(json_array_get(failures, i), &checked[i]);
        checked_failure_clear(&checked[i]);
    }
    json_decref(target.globs);
    g_free(checked);
    *reply = json_pack("{s:o}", "failures", failures);
    return 0;
}

const struct route routes_reports[] = {
    {"POST", "/api/v1/reports", ROLE_REPORT, ACCESS_OWN, post_report, ORIGIN_QUERY, .takes_file = true},
    {"PUT", "/api/v1/uploads/:name", ROLE_UPLOAD, ACCESS_OWN, put_part, "offset", .takes_file = true},
    {"POST", "/api/v1/uploads", ROLE_WORKER, ACCESS_OWN, post_upload, "upload", .takes_file = true},
    {"POST", "/api/v1/explain", ROLE_READ, ACCESS_OWN, explain, ORIGIN_QUERY, .takes_file = true},
    {"POST", "/api/v1/check/file", ROLE_REPORT, ACCESS_OWN, explain, ORIGIN_QUERY, .takes_file = true},
    {"POST", "/api/v1/check", ROLE_REPORT, ACCESS_READ, check, ORIGIN_QUERY " target base default_branch"},
    {0},
};
