#include "daemon/hunts/request.h"

#include <string.h>

#include "base/platform.h"
#include "core/profile/profile.h"
#include "daemon/hunts/isolation.h"

/* Of the budget, for each platform on which the failure is only measured. */
static const double MEASURING_SHARE = 0.25;

/* CI's own word is better than a rerun's, and a branch's than a pull request's. A commit that is gone comes last. */
static json_t *starting_failure(struct db *db, const struct hunt_request *request)
{
    return db_row(
        db,
        "SELECT p.name AS project, p.id AS project_id, r.branch, f.platform,"
        " coalesce(h.spec ->> 'test_name', t.name) AS test, coalesce(r.job, h.spec ->> 'job_name') AS job,"
        " f.stress AS \"stress:json\", coalesce((SELECT home_id FROM signatures WHERE id = f.signature_id), c.id) AS home_id,"
        " CASE WHEN NOT coalesce(r.pull_request, 0) THEN coalesce(r.commit_id, o.commit_id) END AS commit_id"
        " FROM clusters c JOIN projects p ON p.id = c.project_id"
        " LEFT JOIN failures f ON f.id = coalesce(nullif(?2, 0),"
        "  (SELECT f.id FROM signatures s JOIN failures f ON f.signature_id = s.id"
        "   LEFT JOIN reports r ON r.id = f.report_id WHERE s.cluster_id = c.id"
        "   ORDER BY EXISTS (SELECT 1 FROM hunts gone WHERE gone.missing_revision = r.commit_id"
        "    AND gone.project_id = s.project_id), coalesce(r.pull_request, 2), f.created_at DESC, f.id DESC LIMIT 1))"
        " LEFT JOIN reports r ON r.id = f.report_id LEFT JOIN observations o ON o.id = f.observation_id"
        " LEFT JOIN hunts h ON h.id = o.hunt_id LEFT JOIN tests t ON t.id = f.test_id WHERE c.id = ?1",
        request->cluster_id, request->failure_id);
}

/* Where reruns saw it fail is better than where CI did: their observations can be used again. */
static char *failing_commit(struct db *db, const struct hunt_request *request, const json_t *failure,
                            const char *platform)
{
    char *commit = db_text(
        db,
        "SELECT commit_id FROM observation_hits WHERE phase = 'measure' AND hits > 0 AND platform = ?2"
        " AND hunt_id IN (SELECT h.id FROM clusters c JOIN hunts h ON h.cluster_id = c.id"
        "  WHERE c.current_id = ?1 AND h.origin <> 'local') ORDER BY id DESC LIMIT 1",
        request->cluster_id, platform);
    return commit ? commit : g_strdup(json_get_text(failure, "commit_id", NULL));
}

static int set_ends(json_t *spec, struct db *db, const struct hunt_request *request, const json_t *failure,
                    const char *platform, struct error *err)
{
    bool fails_at_old = hunt_fails_at_old_end(request->goal);
    char *old = request->old || !fails_at_old ? g_strdup(request->old)
                                              : failing_commit(db, request, failure, platform);
    const char *new = request->new;
    if (!new && !fails_at_old)
        new = json_get_text(failure, "commit_id", json_get_text(failure, "branch", NULL));
    json_object_set_new(spec, "new", json_text(new));
    json_object_set_new(spec, "old", json_pack("[s*]", old));
    int rc = fails_at_old && !old
                 ? error_set(err, ERR_INPUT, "no commit is known at which this cluster failed: name one")
                 : 0;
    g_free(old);
    return rc;
}

/* Whether a fix works is asked of today's tip, which a running hunt may be behind. */
static int64_t running_twin(struct db *db, const struct hunt_request *request, const char *platform)
{
    if (request->old || request->new || request->fresh || hunt_fails_at_old_end(request->goal))
        return 0;
    int64_t id = db_int(
        db,
        "SELECT h.id FROM clusters c JOIN hunts h ON h.cluster_id = c.id WHERE c.current_id = ?"
        " AND h.state = 'running' AND h.origin IN ('person', 'automatic') AND h.goal = ? AND h.platform = ?",
        request->cluster_id, hunt_goal_names[request->goal], platform);
    if (id && request->origin == ORIGIN_PERSON)
        hunt_promote(db, id, request->budget_seconds);
    return id;
}

int hunt_fleet_spec(json_t **spec, const struct config *config, const json_t *project,
                    const struct test_names *names, struct error *err)
{
    if (commands_resolve(spec, config, project, names, err) < 0)
        return -1;
    json_object_set_new(*spec, "isolation", isolation_for_any_run());
    json_object_set(*spec, "jobs", json_object_get(json_object_get(project, "hunts"), "jobs"));
    return 0;
}

static int start_on(int64_t *id, struct db *db, const struct config *config,
                    const struct hunt_request *request, const json_t *failure, const char *platform,
                    struct error *err)
{
    const json_t *project = config_project(config, json_get_text(failure, "project", ""));
    const json_t *settings = json_object_get(project, "hunts");
    struct test_names names = {json_get_text(failure, "job", NULL), json_get_text(failure, "test", NULL),
                               platform};
    json_t *spec;
    if ((*id = running_twin(db, request, platform)))
        return 0;
    if (hunt_fleet_spec(&spec, config, project, &names, err) < 0)
        return -1;
    profile_adopt(json_object_get(spec, "profile"), json_object_get(failure, "stress"));
    if (request->goal == GOAL_CULPRIT)
        json_object_set(spec, "minimise", json_object_get(settings, "minimise"));
    if (request->goal == GOAL_CULPRIT || request->goal == GOAL_REPRODUCE)
        json_object_set(spec, "measure_runs", json_object_get(settings, "measure_runs"));
    if (request->old && request->origin == ORIGIN_AUTOMATIC && request->failure_id)
        json_object_set_new(spec, "guess_from", json_integer(request->failure_id));
    int rc = set_ends(spec, db, request, failure, platform, err);
    if (rc == 0)
        *id = hunt_create(db, &(struct hunt_order){json_get_int(failure, "project_id", 0),
                                                   json_get_text(failure, "home_id", NULL), request->goal,
                                                   request->origin, platform, spec, request->budget_seconds,
                                                   request->fresh});
    json_decref(spec);
    return rc;
}

static void measure_elsewhere(struct db *db, const struct config *config, struct hunt_request request,
                              const json_t *failure, const char *hunted_on)
{
    const json_t *project = config_project(config, json_get_text(failure, "project", ""));
    request.goal = GOAL_REPRODUCE;
    request.old = NULL;
    request.budget_seconds *= MEASURING_SHARE;
    JSON_EACH (platform, json_object_get(project, "platforms")) {
        /* A platform for which the rules have no command is simply not measured. */
        struct error ignored;
        int64_t id;
        if (strcmp(json_string_value(platform), hunted_on) != 0)
            start_on(&id, db, config, &request, failure, json_string_value(platform), &ignored);
    }
}

/* A log seldom names the flavour, so the project's own spelling of the platform is preferred. */
int hunt_choose_platform(char **out, const json_t *project, const char *asked, struct error *err)
{
    const json_t *configured = json_object_get(project, "platforms");
    struct platform parsed;
    if (platform_parse(&parsed, asked ? asked : json_string_value(json_array_get(configured, 0)), err) < 0)
        return -1;
    *out = platform_name(&parsed);
    JSON_EACH (name, configured)
        if (!json_has_text(configured, *out) && platform_serves(*out, json_string_value(name))) {
            g_free(*out);
            *out = g_strdup(json_string_value(name));
        }
    return 0;
}

int hunt_request(int64_t *id, struct db *db, const struct config *config, const struct hunt_request *request,
                 struct error *err)
{
    json_t *failure = starting_failure(db, request);
    const char *name = json_get_text(failure, "project", "");
    const json_t *project = config_project(config, name);
    struct hunt_request filled = *request;
    if (filled.budget_seconds <= 0)
        filled.budget_seconds = json_get_real(json_object_get(project, "hunts"), "budget", 0);

    char *platform = NULL;
    int rc = 0;
    if (!project)
        rc = error_set(err, ERR_INPUT,
                       "the configuration does not say how to build and test the project '%s'", name);
    else if (hunt_choose_platform(
                 &platform, project,
                 request->platform ? request->platform : json_get_text(failure, "platform", NULL), err) < 0 ||
             start_on(id, db, config, &filled, failure, platform, err) < 0)
        rc = -1;
    else if (request->goal == GOAL_CULPRIT && !request->platform)
        measure_elsewhere(db, config, filled, failure, platform);
    g_free(platform);
    json_decref(failure);
    return rc;
}
