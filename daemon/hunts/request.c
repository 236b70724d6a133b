#include "daemon/hunts/request.h"

#include <string.h>

#include "base/platform.h"
#include "daemon/common/git/repo.h"
#include "daemon/hunts/isolation.h"
#include "daemon/hunts/versions.h"

/* The share of the budget for each platform on which the failure is only measured. */
static const double MEASURING_SHARE = 0.25;

/* The failure that a hunt starts from. Members that it does not tell are NULL. */
struct starting_failure {
    const char *project;
    int64_t project_id;
    const char *branch, *platform, *test, *job;
    json_t *stress;
    const char *home_id; /* the cluster that its signature started */
    const char *commit;  /* NULL for a pull request's */
    json_t *versions;    /* owned; see versions.h */
};

/* A failure in CI is preferred to one in a rerun, and one on a branch to one in a pull request. One whose commit is
 * gone comes last. *out borrows from the result. */
static struct db_result *read_starting_failure(struct starting_failure *out, struct db *db,
                                               const struct hunt_request *request)
{
    struct db_result *row = db_query(
        db,
        "SELECT p.name, p.id, r.branch, f.platform,"
        " coalesce(h.spec ->> 'test_name', t.name), coalesce(r.job, h.spec ->> 'job_name'),"
        " f.stress, coalesce((SELECT home_id FROM signatures WHERE id = f.signature_id), c.id),"
        " CASE WHEN NOT coalesce(r.pull_request, 0) THEN coalesce(r.commit_id, o.commit_id) END, f.id, coalesce(r.pull_request, 0)"
        " FROM clusters c JOIN projects p ON p.id = c.project_id"
        " LEFT JOIN failures f ON f.id = coalesce(nullif(?2, 0),"
        "  (SELECT f.id FROM signatures s JOIN failures f ON f.signature_id = s.id"
        "   LEFT JOIN reports r ON r.id = f.report_id WHERE s.cluster_id = c.id"
        "   ORDER BY EXISTS (SELECT 1 FROM hunts gone WHERE gone.missing_revision = r.commit_id"
        "    AND gone.project_id = s.project_id), coalesce(r.pull_request, 2), f.created_at DESC, f.id DESC LIMIT 1))"
        " LEFT JOIN reports r ON r.id = f.report_id LEFT JOIN observations o ON o.id = f.observation_id"
        " LEFT JOIN hunts h ON h.id = o.hunt_id LEFT JOIN tests t ON t.id = f.test_id WHERE c.id = ?1",
        request->cluster_id, request->failure_id);
    *out = (struct starting_failure){.project = ""};
    int64_t id = 0;
    bool is_pull_request = false;
    db_next(row, &out->project, &out->project_id, &out->branch, &out->platform, &out->test, &out->job,
            &out->stress, &out->home_id, &out->commit, &id, &is_pull_request);
    out->versions = versions_of_failure(db, id);
    if (!is_pull_request)
        out->commit = json_get_text(out->versions, VERSION_OF_COMMIT, out->commit);
    return row;
}

/* A commit at which reruns saw it fail is preferred to where CI did, because their observations can be used again. */
static char *failing_commit(struct db *db, const struct hunt_request *request,
                            const struct starting_failure *failure, const char *platform)
{
    char *commit = db_text(
        db,
        "SELECT commit_id FROM observation_hits WHERE phase = 'measure' AND hits > 0 AND platform = ?2"
        " AND probe -> 'pins' ISNULL"
        " AND hunt_id IN (SELECT h.id FROM clusters c JOIN hunts h ON h.cluster_id = c.id"
        "  WHERE c.current_id = ?1 AND h.origin <> 'local' AND h.spec ->> 'pull_request' IS NULL) ORDER BY id DESC LIMIT 1",
        request->cluster_id, platform);
    return commit ? commit : g_strdup(failure->commit);
}

static int set_ends(struct hunt_spec *spec, struct db *db, const struct hunt_request *request,
                    const struct starting_failure *failure, const char *platform, struct error *err)
{
    bool fails_at_old = hunt_fails_at_old_end(request->goal);
    char *old = request->old || !fails_at_old ? g_strdup(request->old)
                                              : failing_commit(db, request, failure, platform);
    const char *new = request->new;
    if (!new && !fails_at_old)
        new = failure->commit ? failure->commit : failure->branch;
    spec->new = new;
    spec->old = hunt_spec_keep(spec, json_pack("[s*]", old));
    int rc = fails_at_old && !old
                 ? error_set(err, ERR_INPUT, "no commit is known at which this cluster failed: name one")
                 : 0;
    g_free(old);
    return rc;
}

static int set_versions(struct hunt_spec *spec, const struct project *project,
                        const struct hunt_request *request, const struct starting_failure *failure,
                        struct error *err)
{
    if (request->vary && (request->goal != GOAL_CULPRIT || request->old))
        return error_set(err, ERR_USAGE, "a variable's values are searched at one commit, for a culprit");
    versions_apply(spec, project, request->goal, failure->versions);
    return request->vary ? versions_vary(spec, project, request->vary, failure->versions, err) : 0;
}

/* A running hunt that will answer the request, or 0. Hunts about a fix are never shared, because the running one
 * may be behind today's tip. */
static int64_t join_running_hunt(struct db *db, const struct hunt_request *request, const char *platform)
{
    if (request->old || request->new || request->fresh || request->vary ||
        hunt_fails_at_old_end(request->goal))
        return 0;
    int64_t id = db_int(
        db,
        "SELECT h.id FROM clusters c JOIN hunts h ON h.cluster_id = c.id WHERE c.current_id = ?"
        " AND h.state = 'running' AND h.origin IN ('person', 'automatic') AND h.goal = ? AND h.platform = ?"
        " AND h.spec ->> 'pull_request' IS NULL AND h.spec -> 'variable' ISNULL",
        request->cluster_id, hunt_goal_names[request->goal], platform);
    if (id && request->origin == ORIGIN_PERSON)
        hunt_promote(db, id, request->budget_seconds);
    return id;
}

int hunt_fleet_spec(struct hunt_spec *spec, const struct config *config, const struct project *project,
                    const struct test_names *names, struct error *err)
{
    if (commands_resolve(spec, config, project, names, err) < 0)
        return -1;
    spec->isolation = hunt_spec_keep(spec, isolation_for_any_run());
    spec->jobs = project->hunts.jobs;
    return 0;
}

static int start_on(int64_t *id, struct db *db, const struct config *config,
                    const struct hunt_request *request, const struct starting_failure *failure,
                    const char *platform, struct error *err)
{
    const struct project *project = config_find_project(config, failure->project);
    struct test_names names = {failure->job, failure->test, platform};
    struct hunt_spec spec;
    if ((*id = join_running_hunt(db, request, platform)))
        return 0;
    if (hunt_fleet_spec(&spec, config, project, &names, err) < 0)
        return -1;
    profile_adopt(&spec.profile, failure->stress);
    spec.minimise = request->goal == GOAL_CULPRIT && project->hunts.minimise;
    if (request->goal == GOAL_CULPRIT || request->goal == GOAL_REPRODUCE)
        spec.measure_runs = project->hunts.measure_runs;
    if (request->old && request->origin == ORIGIN_AUTOMATIC)
        spec.guess_from = request->failure_id;
    if (request->fresh)
        hunt_spec_forget_builds(&spec);
    if ((spec.pull_request = request->pull_request))
        spec.source.branches = NULL;
    int rc = set_versions(&spec, project, request, failure, err) < 0
                 ? -1
                 : set_ends(&spec, db, request, failure, platform, err);
    if (rc == 0)
        *id = hunt_create(db, &(struct hunt_order){failure->project_id, failure->home_id, request->goal,
                                                   request->origin, platform, &spec, request->budget_seconds,
                                                   request->fresh});
    hunt_spec_clear(&spec);
    return rc;
}

static void measure_elsewhere(struct db *db, const struct config *config, struct hunt_request request,
                              const struct starting_failure *failure, int64_t hunt_id, const char *hunted_on)
{
    const struct project *project = config_find_project(config, failure->project);
    request.goal = GOAL_REPRODUCE;
    request.old = NULL;
    request.budget_seconds *= MEASURING_SHARE;
    int64_t newest_id = db_int(db, "SELECT max(id) FROM hunts");
    JSON_EACH (platform, project->platforms) {
        /* A platform for which the rules have no command is simply not measured. */
        struct error ignored;
        int64_t id = 0;
        if (strcmp(json_string_value(platform), hunted_on) != 0)
            start_on(&id, db, config, &request, failure, json_string_value(platform), &ignored);
        /* One that was running already is somebody else's. */
        if (id > newest_id)
            hunt_set_started_with(db, id, hunt_id);
    }
}

/* A log seldom names the flavour, so the project's own spelling of the platform is preferred. */
int hunt_choose_platform(char **out, const struct project *project, const char *asked, struct error *err)
{
    const json_t *configured = project->platforms;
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

/* A fork can make a commit whose id begins like another's, and can move a branch after it was reviewed. A fix that is
 * not merged must not count as verified. */
static int check_pull_request(const struct hunt_request *request, struct error *err)
{
    if (!request->new || !commit_is_id(request->new) || strlen(request->new) != GIT_OID_HEXSZ)
        return error_set(err, ERR_USAGE, "name a pull request's commit by its full id");
    if (hunt_fails_at_old_end(request->goal))
        return error_set(err, ERR_USAGE,
                         "a pull request's fix is verified in its own job, by `heisen verify --local`");
    return 0;
}

int hunt_request(int64_t *id, struct db *db, const struct config *config, const struct hunt_request *request,
                 struct error *err)
{
    if (request->pull_request && check_pull_request(request, err) < 0)
        return -1;
    struct starting_failure failure;
    struct db_result *row = read_starting_failure(&failure, db, request);
    const struct project *project = config_find_project(config, failure.project);
    struct hunt_request filled = *request;
    if (project && filled.budget_seconds <= 0)
        filled.budget_seconds = project->hunts.budget_s;

    char *platform = NULL;
    int rc = 0;
    if (!project)
        rc =
            error_set(err, ERR_INPUT, "the configuration does not say how to build and test the project '%s'",
                      failure.project);
    else if (hunt_choose_platform(&platform, project,
                                  request->platform ? request->platform : failure.platform, err) < 0 ||
             start_on(id, db, config, &filled, &failure, platform, err) < 0)
        rc = -1;
    else if (request->goal == GOAL_CULPRIT && !request->platform && !request->vary)
        measure_elsewhere(db, config, filled, &failure, *id, platform);
    g_free(platform);
    json_decref(failure.versions);
    db_result_free(row);
    return rc;
}
