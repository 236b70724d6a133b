#include "cli/local/run.h"

#include <string.h>

#include "base/platform.h"
#include "cli/client/connection.h"
#include "cli/client/follow.h"
#include "cli/local/target.h"
#include "cli/output/print.h"
#include "daemon/common/app/projects.h"
#include "daemon/hunts/recipe.h"
#include "daemon/hunts/view.h"

enum { MAX_SLOTS = 1024 };
static const double DEFAULT_BUDGET_S = 3600;

int local_slots(int *out, const struct cli *cli, struct error *err)
{
    int64_t slots = g_get_num_processors();
    if (cli_int(&slots, cli, "jobs", 1, MAX_SLOTS, err) < 0)
        return -1;
    *out = (int)slots;
    return 0;
}

/* Where reruns reproduced it, or else where CI saw it. */
static const char *failing_commit(const struct target *target)
{
    JSON_EACH (hunt, json_object_get(target->cluster, "hunts")) {
        struct hunt_view view = hunt_view_decode(hunt);
        if (view.best.hits && view.new && !hunt_fails_at_old_end(view.hunt.goal))
            return view.new;
    }
    return target->latest.commit;
}

/* A recipe has placeholders where its secrets were. */
static int supply_secrets(struct hunt_spec *spec, struct error *err)
{
    json_t *encoded = hunt_spec_encode(spec);
    int rc = secrets_supply(encoded, err);
    hunt_spec_clear(spec);
    *spec = hunt_spec_decode(encoded);
    return rc;
}

static int make_spec(struct hunt_spec *spec, struct cli *cli, const struct local_request *request,
                     const struct target *target, struct error *err)
{
    const json_t *recipe = json_object_get(target->cluster, "recipe");
    if (target->cluster && !cli->test && !json_is_object(recipe))
        return error_set(err, ERR_USAGE,
                         "no hunt has reproduced this cluster yet: give the test command, after --, "
                         "or run `heisen hunt` with a configuration");
    struct ends ends = request->ends;
    json_t *known = NULL;
    if (request->goal == GOAL_VERIFY && !ends.old &&
        !(ends.old = known = json_pack("[s]", failing_commit(target))))
        return error_set(err, ERR_USAGE, "no commit is known at which this fails: name one with --bad");
    int rc = spec_from_cli(spec, cli, recipe, &ends, err);
    json_decref(known);
    if (rc == 0 && !cli->test) {
        struct recipe replayed = {spec->source, spec->build, spec->test};
        char *command = recipe_command(&replayed, NULL, &(struct hit_filter){0}, request->measure_runs);
        print_to(stderr, INK_DIM, "replaying:%s\n", command + strlen("heisen repro"));
        g_free(command);
    }
    return rc < 0 ? -1 : supply_secrets(spec, err);
}

static int create_hunt(int64_t *id, struct cli *cli, const struct local_request *request, double budget_s,
                       struct error *err)
{
    struct target target;
    struct app *app;
    struct hunt_spec spec = {0};
    if (target_read(&target, cli, request->cluster_id, err) < 0 ||
        make_spec(&spec, cli, request, &target, err) < 0) {
        hunt_spec_clear(&spec);
        target_clear(&target);
        return -1;
    }
    spec.minimise = request->minimise;
    spec.measure_runs = request->measure_runs;
    spec.jobs = MAX_SLOTS;
    /* repro always measures afresh, but is not asked to build afresh. */
    if (request->fresh && request->goal != GOAL_REPRODUCE)
        hunt_spec_forget_builds(&spec);
    int rc = cli_app(&app, cli, err);
    if (rc == 0) {
        struct platform host = platform_host();
        char *platform = platform_name(&host);
        struct db *db = store_write(app->store);
        int64_t project = project_id(db, target.project);
        char *cluster_id = target_store(&target, db, project, &spec);
        *id = hunt_create(db, &(struct hunt_order){project, cluster_id, request->goal, ORIGIN_LOCAL, platform,
                                                   &spec, budget_s, request->fresh});
        rc = store_end(app->store, db, 0, err);
        g_free(cluster_id);
        g_free(platform);
    }
    hunt_spec_clear(&spec);
    target_clear(&target);
    return rc;
}

int local_run(json_t **hunt, struct cli *cli, const struct local_request *request, struct error *err)
{
    double budget_s = DEFAULT_BUDGET_S;
    int slots;
    int64_t id = 0;
    struct engine *engine;
    follow_catch_signals();
    if (cli_duration(&budget_s, cli, "budget", err) < 0 || local_slots(&slots, cli, err) < 0 ||
        create_hunt(&id, cli, request, budget_s, err) < 0 ||
        engine_start(&engine, cli->app, id, budget_s, slots, err) < 0)
        return -1;
    json_t *ended = NULL;
    int rc = follow_hunt(&ended, cli, engine, id, err);
    engine_stop(engine);
    struct hunt row = hunt_view_decode(ended).hunt;
    if (rc == 0 && row.verdict == VERDICT_UNTESTABLE)
        rc = error_set(err, ERR_INPUT, "%s", row.note ? row.note : "nothing can be tested");
    if (rc == 0)
        *hunt = g_steal_pointer(&ended);
    json_decref(ended);
    return rc;
}
