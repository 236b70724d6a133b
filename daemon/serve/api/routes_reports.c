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

const struct route routes_reports[] = {
    {"POST", "/api/v1/reports", ROLE_REPORT, ACCESS_OWN, post_report, ORIGIN_QUERY, .takes_file = true},
    {"PUT", "/api/v1/uploads/:name", ROLE_UPLOAD, ACCESS_OWN, put_part, "offset", .takes_file = true},
    {"POST", "/api/v1/uploads", ROLE_WORKER, ACCESS_OWN, post_upload, "upload", .takes_file = true},
    {0},
};
