#include "daemon/serve/api/origin.h"

#include <string.h>

#include "daemon/common/app/clock.h"
#include "daemon/common/app/projects.h"
#include "daemon/common/git/commit.h"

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
