#include <string.h>

#include "daemon/api/body.h"
#include "daemon/clock.h"
#include "daemon/projects.h"
#include "daemon/reports/ingest.h"
#include "daemon/reports/uploads.h"

static int read_origin(struct origin *origin, const struct request *request, struct error *err)
{
    const char *platform = request_text(request, "platform");
    *origin = (struct origin){
        .file = request_text(request, "file"),
        .commit = request_text(request, "commit"),
        .branch = request_text(request, "branch"),
        .job = request_text(request, "job"),
        .run = request_text(request, "run"),
        .url = request_text(request, "url"),
        .test = request_text(request, "test"),
        .platform = platform ? platform : request_text(request, "arch"),
        .attempt = 1,
    };
    if (request_project(&origin->project, request, err) < 0 ||
        request_int(&origin->attempt, request, "attempt", 0, INT64_MAX, err) < 0 ||
        request_int(&origin->ran_at, request, "ran_at", 1, time(NULL) + SECONDS_PER_DAY, err) < 0 ||
        request_flag(&origin->failed, request, "failed", err) < 0 ||
        request_flag(&origin->pull_request, request, "pull_request", err) < 0 ||
        request_flag(&origin->backfill, request, "backfill", err) < 0)
        return -1;
    if (!origin->project)
        origin->project = PROJECT_DEFAULT;
    if (origin->branch && g_str_has_prefix(origin->branch, "refs/heads/"))
        origin->branch += strlen("refs/heads/");
    return 0;
}

static int ingest_file(json_t **reply, struct request *request, FILE *file, struct error *err)
{
    struct origin origin;
    return read_origin(&origin, request, err) < 0 ? -1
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

const struct route routes_reports[] = {
    {"POST", "/api/v1/reports", ROLE_REPORT, ACCESS_OWN, post_report,
     "project file commit branch job run attempt arch platform url test ran_at failed pull_request backfill upload",
     .takes_file = true},
    {"PUT", "/api/v1/uploads/:name", ROLE_UPLOAD, ACCESS_OWN, put_part, "offset", .takes_file = true},
    {"POST", "/api/v1/uploads", ROLE_WORKER, ACCESS_OWN, post_upload, "upload", .takes_file = true},
    {0},
};
