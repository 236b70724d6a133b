#include "daemon/clusters/clusters.h"
#include "daemon/serve/api/request.h"
#include "daemon/triage/triage.h"

typedef int project_task(json_t *posts, struct app *app, const char *project, struct error *err);

/* A problem is part of the reply: what was posted before it must still be listed, and the client must not retry. */
static int run_for_each(json_t **reply, struct request *request, const json_t *projects, project_task *task)
{
    json_t *posts = json_array(), *problems = json_array();
    JSON_EACH (project, projects) {
        struct error err;
        if (task(posts, request->app, json_string_value(project), &err) < 0)
            json_array_append_new(problems,
                                  json_pack("{s:O,s:s}", "project", project, "problem", err.message));
    }
    *reply = json_pack("{s:o,s:o}", "posts", posts, "problems", problems);
    return 0;
}

static int run_with_trackers(json_t **reply, struct request *request, project_task *task, struct error *err)
{
    const char *only = request->project;
    json_t *projects = json_array();
    ARRAY_EACH (const struct project, project, request->config->projects)
        if (project->triage.tracker.kind != TRACKER_NONE && (!only || g_str_equal(only, project->name)))
            json_array_append_new(projects, json_string(project->name));
    int rc = json_array_size(projects)
                 ? run_for_each(reply, request, projects, task)
                 : error_set(
                       err, ERR_INPUT,
                       "the configuration has no triage.tracker for %s; `heisen triage --dry-run` needs none",
                       only ? only : "any project");
    json_decref(projects);
    return rc;
}

static int triage(json_t **reply, struct request *request, struct error *err)
{
    return run_with_trackers(reply, request, triage_by_hand, err);
}

static int import_known(json_t **reply, struct request *request, struct error *err)
{
    return run_with_trackers(reply, request, triage_import_known, err);
}

static int preview(json_t **reply, struct request *request, struct error *err)
{
    const char *only = request->project;
    struct db *db = store_read(request->app->store);
    json_t *projects =
        db_column(db, "SELECT name FROM projects WHERE ?1 IS NULL OR name = ?1 ORDER BY name", only);
    int rc = store_end(request->app->store, db, 0, err);
    if (rc == 0 && only && !json_array_size(projects) && !config_find_project(request->config, only))
        rc = error_set(err, ERR_NOT_FOUND, "there is no project '%s'", only);
    if (rc == 0)
        rc = run_for_each(reply, request, projects, triage_preview);
    json_decref(projects);
    return rc;
}

static int link_cluster(json_t **reply, struct request *request, struct error *err)
{
    if (!request_text(request, "issue"))
        return error_set(err, ERR_USAGE, "expected the parameter 'issue'");
    struct cluster_ref cluster;
    struct db *db = store_read(request->app->store);
    int rc = cluster_find(&cluster, db, request_text(request, "id"), request_scope(request), err);
    if ((rc = store_end(request->app->store, db, rc, err)) == 0) {
        *reply = json_pack("{s:[],s:[]}", "posts", "problems");
        rc = triage_link(json_object_get(*reply, "posts"), request->app, cluster.project, cluster.id,
                         request_text(request, "issue"), err);
    }
    return rc;
}

const struct route routes_triage[] = {
    {"GET", "/api/v1/triage", ROLE_READ, ACCESS_OWN, preview, "project"},
    {"POST", "/api/v1/triage", ROLE_ADMIN, ACCESS_OWN, triage, "project"},
    {"POST", "/api/v1/known-issues/import", ROLE_ADMIN, ACCESS_OWN, import_known, "project"},
    {"POST", "/api/v1/clusters/:id/issue", ROLE_ADMIN, ACCESS_OWN, link_cluster, "issue"},
    {0},
};
