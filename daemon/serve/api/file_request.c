#include "daemon/serve/api/file_request.h"

#include <string.h>
#include <unistd.h>

#include "daemon/common/app/clock.h"
#include "daemon/common/app/projects.h"
#include "daemon/common/git/repo.h"
#include "daemon/intake/reports/uploads.h"

const char *origin_branch(const struct request *request, const char *name)
{
    const char *branch = request_text(request, name);
    return branch && g_str_has_prefix(branch, "refs/heads/") ? branch + strlen("refs/heads/") : branch;
}

/* A report is answered without a fetch, so the only names that are known to mean a commit are the project's branches. */
static int check_commit(const struct report_origin *origin, const struct request *request, struct error *err)
{
    const struct project *project = config_find_project(request->config, origin->project);
    if (!origin->commit || commit_is_id(origin->commit) ||
        (project && json_has_text(project->branches, origin->commit)))
        return 0;
    return error_set(err, ERR_USAGE, "commit: '%.100s' cannot be resolved; give the commit's id",
                     origin->commit);
}

int origin_read(struct report_origin *origin, const struct request *request, struct error *err)
{
    const char *platform = request_text(request, "platform");
    *origin = (struct report_origin){
        .file = request_text(request, "file"),
        .commit = request_text(request, "commit"),
        .branch = origin_branch(request, "branch"),
        .job = request_text(request, "job"),
        .run = request_text(request, "run"),
        .url = request_text(request, "url"),
        .test = request_text(request, "test"),
        .with = request_text(request, "with"),
        .stress = request_text(request, "stress"),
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
    return check_commit(origin, request, err);
}

static int read_path(json_t **reply, struct request *request, const char *path, body_reader *reader,
                     struct error *err)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return error_from_errno(err, "cannot open the upload");
    int rc = reader(reply, request, file, err);
    fclose(file);
    return rc;
}

static int read_upload(json_t **reply, struct request *request, const char *name, body_reader *reader,
                       struct error *err)
{
    struct store *store = request->app->store;
    json_t *call = json_pack("[s,O,s?]", request->path, request->params, request_scope(request));
    char *path = NULL;
    int rc = upload_path(&path, store, name, err) < 0 ? -1 : read_path(reply, request, path, reader, err);
    if (rc == 0)
        rc = upload_keep_receipt(store, call, *reply, err);
    else if (err->code == ERR_NOT_FOUND && !*reply && (*reply = upload_find_receipt(store, call)))
        rc = 0;
    if (path && (rc == 0 || err->code != ERR_TRANSIENT))
        unlink(path);
    g_free(path);
    json_decref(call);
    return rc;
}

int body_read(json_t **reply, struct request *request, body_reader *reader, struct error *err)
{
    const char *upload = request_text(request, "upload");
    if (upload)
        return read_upload(reply, request, upload, reader, err);
    return request->file ? reader(reply, request, request->file, err)
                         : read_path(reply, request, "/dev/null", reader, err);
}
