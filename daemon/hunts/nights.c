#include "daemon/hunts/nights.h"

#include <string.h>

#include "base/branches.h"
#include "core/profile/profile.h"
#include "daemon/common/app/clock.h"
#include "daemon/common/app/events.h"
#include "daemon/common/app/projects.h"
#include "daemon/common/git/repo.h"
#include "daemon/hunts/observations.h"
#include "daemon/hunts/recipe.h"
#include "daemon/hunts/request.h"

/* The scenario with no stress, unless a profile has its own of that name. */
#define CELL_PLAIN "plain"

/* The running cells c of one night, with their hunts h. Few cells run at once, so the hunts are read first. */
#define FROM_RUNNING_CELLS \
    " FROM hunts h CROSS JOIN night_cells c ON c.hunt_id = h.id WHERE h.state = 'running' AND +c.night_id = ?"

enum { NIGHT_MAX_CELLS = 100000 };
/* Enough to keep a fleet busy, since each may have many jobs; few enough that the scheduler stays quick. */
enum { RUNNING_CELLS_PER_PLATFORM = 32 };

enum night_ending { NIGHT_FINISHED, NIGHT_FAILED };
static const char *const ending_names[] = {"finished", "failed"};

/* A night that is running. */
struct night {
    int64_t id, project_id;
    const struct project *project; /* NULL if it has gone from the configuration */
    const char *revision;          /* as it was asked for, or NULL */
    const char *commit;            /* NULL until the revision has been resolved */
    double seconds_left;
};

struct night_cell {
    int64_t id;
    const char *test; /* "" if the project lists no tests */
    const char *platform, *scenario;
};

static int cell_spec(struct hunt_spec *spec, const struct config *config, const struct project *project,
                     const char *test, const char *platform, struct error *err)
{
    struct test_names names = {project->nightly.job, *test ? test : NULL, platform};
    return hunt_fleet_spec(spec, config, project, &names, err);
}

static int find_scenario(int *index, const struct profile *profile, const char *name, struct error *err)
{
    *index = profile_scenario_index(profile, name);
    if (*index == PLAN_NONE && strcmp(name, CELL_PLAIN) == 0)
        *index = 0;
    return *index == PLAN_NONE
               ? error_set(err, ERR_INPUT, "nightly: the stress profile does not try a scenario '%s'", name)
               : 0;
}

static json_t *all_scenarios(const struct profile *profile)
{
    json_t *names = json_pack("[s]", CELL_PLAIN);
    for (int i = 1; profile_scenario_name(profile, i); i++)
        if (strcmp(profile_scenario_name(profile, i), CELL_PLAIN) != 0 && !profile_bends_time(profile, i))
            json_array_append_new(names, json_string(profile_scenario_name(profile, i)));
    return names;
}

static const json_t *platforms_of(const struct project *project)
{
    return project->nightly.platforms ? project->nightly.platforms : project->platforms;
}

static int add_row(struct db *db, const struct config *config, const struct project *project,
                   int64_t night_id, const char *test, const char *platform, struct error *err)
{
    struct hunt_spec spec;
    if (cell_spec(&spec, config, project, test, platform, err) < 0)
        return -1;
    json_t *scenarios = project->nightly.scenarios ? json_deep_copy(project->nightly.scenarios)
                                                   : all_scenarios(&spec.profile);
    int rc = 0, index;
    JSON_EACH (scenario, scenarios)
        if (rc == 0 && (rc = find_scenario(&index, &spec.profile, json_string_value(scenario), err)) == 0)
            db_exec(
                db,
                "INSERT INTO night_cells (night_id, test, platform, scenario, last_finished) VALUES (?1, ?2, ?3, ?4,"
                " coalesce((SELECT c.night_id FROM night_cells c JOIN hunts h ON h.id = c.hunt_id"
                "  WHERE (c.test, c.platform, c.scenario) = (?2, ?3, ?4) AND h.state = 'finished'"
                "  AND h.project_id = (SELECT project_id FROM nights WHERE id = ?1) ORDER BY 1 DESC), 0))",
                night_id, test, platform, json_string_value(scenario));
    json_decref(scenarios);
    hunt_spec_clear(&spec);
    /* As separate queries, min() and max() each take one look into the index. */
    if (rc == 0 && db_int(db,
                          "SELECT (SELECT max(id) FROM night_cells WHERE night_id = ?2)"
                          " - (SELECT min(id) FROM night_cells WHERE night_id = ?2) >= ?1",
                          NIGHT_MAX_CELLS, night_id))
        rc = error_set(err, ERR_TOO_LARGE, "nightly: the matrix has more than %d cells", NIGHT_MAX_CELLS);
    return rc;
}

static int create_cells(struct db *db, const struct config *config, const struct project *project,
                        int64_t night_id, struct error *err)
{
    json_t *tests = project->nightly.tests ? json_deep_copy(project->nightly.tests) : json_pack("[s]", "");
    int rc = 0;
    JSON_EACH (test, tests)
        JSON_EACH (platform, platforms_of(project))
            if (rc == 0)
                rc = add_row(db, config, project, night_id, json_string_value(test),
                             json_string_value(platform), err);
    json_decref(tests);
    return rc;
}

/* Applies the scenario once and for all, so that the planner has nothing to choose. */
static void fix_scenario(struct hunt_spec *spec, int scenario)
{
    struct recipe recipe = recipe_make(
        spec,
        &(struct job_setup){.variant = {.scenario = scenario, .knob = PLAN_NONE, .seed = g_random_int()}});
    hunt_spec_use_recipe(spec, &recipe);
    hunt_spec_keep(spec, recipe.storage);
    struct profile plain = profile_decode(hunt_spec_keep(spec, profile_plain()));
    plain.runtime = spec->profile.runtime;
    spec->profile = plain;
    spec->neighbours = NULL;
}

static int start_cell(struct db *db, const struct config *config, const struct night *night,
                      const struct night_cell *cell, struct error *err)
{
    struct hunt_spec spec;
    int scenario;
    if (cell_spec(&spec, config, night->project, cell->test, cell->platform, err) < 0)
        return -1;
    int rc = find_scenario(&scenario, &spec.profile, cell->scenario, err);
    if (rc == 0) {
        fix_scenario(&spec, scenario);
        spec.new = night->commit;
        spec.pinned = true;
        spec.measure_runs = night->project->nightly.runs;
        /* The night's deadline is what ends a slow cell. */
        double budget_s = MAX(1, night->seconds_left) * spec.jobs;
        int64_t id =
            hunt_create(db, &(struct hunt_order){night->project_id, NULL, GOAL_REPRODUCE, ORIGIN_NIGHTLY,
                                                 cell->platform, &spec, budget_s, .fresh = true});
        db_exec(db, "UPDATE night_cells SET hunt_id = ? WHERE id = ?", id, cell->id);
    }
    hunt_spec_clear(&spec);
    return rc;
}

/* Starts cells until the platform has its share running. */
static void fill_platform(struct db *db, const struct config *config, const struct night *night,
                          const char *platform)
{
    int64_t running =
        db_int(db, "SELECT count(*)" FROM_RUNNING_CELLS " AND c.platform = ?", night->id, platform);
    for (bool found = true; found && running < RUNNING_CELLS_PER_PLATFORM;) {
        struct db_result *row =
            db_query(db,
                     "SELECT id, test, scenario FROM night_cells INDEXED BY night_cells_waiting"
                     " WHERE night_id = ? AND platform = ? AND hunt_id IS NULL AND note IS NULL"
                     " ORDER BY last_finished, id LIMIT 1",
                     night->id, platform);
        struct night_cell cell = {.platform = platform};
        struct error why;
        found = db_next(row, &cell.id, &cell.test, &cell.scenario);
        if (found && start_cell(db, config, night, &cell, &why) == 0)
            running++;
        else if (found) /* The configuration has changed since the night began. */
            db_exec(db, "UPDATE night_cells SET note = ? WHERE id = ?", why.message, cell.id);
        db_result_free(row);
    }
}

int night_create(int64_t *id, struct db *db, const struct config *config, const char *project,
                 const char *revision, double budget_seconds, struct error *err)
{
    const struct project *settings = config_find_project(config, project);
    if (!settings || !settings->nightly.configured)
        return error_set(err, ERR_INPUT, "the configuration has no 'nightly' for the project '%s'", project);
    int64_t owner = project_id(db, project);
    if (db_int(db, "SELECT 1 FROM nights WHERE project_id = ? AND state = 'running'", owner))
        return error_set(err, ERR_CONFLICT, "a night of the project '%s' is still running", project);
    double seconds = budget_seconds > 0 ? budget_seconds : settings->nightly.budget_s;
    *id = db_insert(db, "INSERT INTO nights (project_id, revision, deadline_ms) VALUES (?, ?, ?)", owner,
                    revision, clock_now_ms() + (int64_t)(seconds * 1000));
    return create_cells(db, config, settings, *id, err);
}

static void end_night(struct db *db, const struct night *night, enum night_ending ending, const char *note)
{
    int64_t id = night->id;
    const char *state = ending_names[ending], *own_note;
    struct db_result *running = db_query(db, "SELECT h.id, h.note" FROM_RUNNING_CELLS, id);
    for (int64_t hunt_id; db_next(running, &hunt_id, &own_note);)
        hunt_end(db, hunt_id, HUNT_CANCELLED, own_note ? own_note : note);
    db_result_free(running);
    db_exec(db, "UPDATE nights SET state = ?, note = ?, ended_at = unixepoch() WHERE id = ?", state, note,
            id);
    events_append(db, night->project_id, NULL, "night-ended",
                  json_pack("{s:I,s:s,s:s?}", "night", (json_int_t)id, "state", state, "note", note));
}

/* Cells that no worker serves are not worth waiting for, once there is nothing else to do. */
static bool has_work(struct db *db, int64_t night_id)
{
    enum { WORKER_PATIENCE_S = 600 };
    return db_int(db, "SELECT 1" FROM_RUNNING_CELLS " AND (h.note IS NULL OR h.served_ms > ?)", night_id,
                  clock_now_ms() - (int64_t)WORKER_PATIENCE_S * 1000);
}

/* Leaves *commit and *branch alone if the night has them already. Free them with g_free(). */
static int resolve_commit(char **commit, char **branch, const struct night *night,
                          const struct config *config, const atomic_bool *stopping, struct error *err)
{
    const struct project *project = night->project;
    git_repository *repo;
    if (!project || !project->nightly.configured)
        return error_set(err, ERR_INPUT, "the project's 'nightly' has gone from the configuration");
    if (night->commit)
        return 0;
    if (repo_fetch(&repo, config, project->repository ? project->repository : "", stopping, err) < 0)
        return -1;
    int rc = repo_resolve_on(commit, repo, night->revision, project->branches, err);
    if (rc == 0)
        *branch = night->revision && !commit_is_id(night->revision) &&
                          branches_include(project->branches, night->revision)
                      ? g_strdup(night->revision)
                      : repo_first_branch_with(repo, project->branches, *commit);
    repo_close(repo);
    return rc;
}

/* A repository that an earlier night could fetch is probably down only for a while. Each pause is as long as the
 * night is old, up to a limit. False if the night should fail. */
static bool retry_later(struct db *db, const struct night *night, const struct error *why)
{
    enum { LONGEST_PAUSE_S = 600 };
    return why->code == ERR_TRANSIENT && night->seconds_left > 0 &&
           db_exec(
               db,
               "UPDATE nights SET note = ?2,"
               " retry_ms = min(deadline_ms, ?3 + 1000 * min(unixepoch() - created_at + 1, ?4)) WHERE id = ?1"
               " AND ?5 IN (SELECT project_id FROM nights WHERE commit_id IS NOT NULL)",
               night->id, why->message, clock_now_ms(), LONGEST_PAUSE_S, night->project_id);
}

static int advance(struct app *app, const struct config *config, struct night night,
                   const atomic_bool *stopping, struct error *err)
{
    char *resolved = NULL, *branch = NULL;
    struct error why;
    bool pinned = resolve_commit(&resolved, &branch, &night, config, stopping, &why) == 0;
    if (*stopping) {
        g_free(branch);
        g_free(resolved);
        return 0;
    }
    if (resolved)
        night.commit = resolved;

    struct db *db = store_write(app->store);
    db_exec(db, "UPDATE nights SET commit_id = ?, branch = ?, note = NULL WHERE id = ? AND commit_id IS NULL",
            night.commit, branch, night.id);
    if (!pinned) {
        if (!retry_later(db, &night, &why))
            end_night(db, &night, NIGHT_FAILED, why.message);
    } else if (night.seconds_left <= 0) {
        end_night(db, &night, NIGHT_FINISHED, "the night's time ran out");
    } else {
        JSON_EACH (platform, platforms_of(night.project))
            fill_platform(db, config, &night, json_string_value(platform));
        if (!has_work(db, night.id))
            end_night(db, &night, NIGHT_FINISHED, NULL);
    }
    g_free(branch);
    g_free(resolved);
    int rc = store_end(app->store, db, 0, err);
    waker_signal(&app->hunts_changed, NULL);
    return rc;
}

int nights_advance(void *data, const atomic_bool *stopping, struct error *err)
{
    struct app *app = data;
    struct db *db = store_read(app->store);
    struct db_result *nights = db_query(
        db,
        "SELECT n.id, n.project_id, p.name, n.revision, n.commit_id,"
        " (n.deadline_ms - ?) / 1000.0"
        " FROM nights n JOIN projects p ON p.id = n.project_id WHERE n.state = 'running' AND n.retry_ms <= ?1",
        clock_now_ms());
    int rc = store_end(app->store, db, 0, err);
    struct config *config = app_config(app);
    struct night night;
    const char *project;
    while (rc == 0 && db_next(nights, &night.id, &night.project_id, &project, &night.revision, &night.commit,
                              &night.seconds_left)) {
        night.project = config_find_project(config, project);
        rc = advance(app, config, night, stopping, err);
    }
    config_unref(config);
    db_result_free(nights);
    return rc;
}

/* The hunt of a cell that met a failure stays, as any cluster's hunts do. */
void night_delete_some(struct db *db, int64_t id)
{
    enum { CELLS_PER_STEP = 200 };
    struct db_result *hunts =
        db_query(db,
                 "DELETE FROM night_cells WHERE id IN (SELECT id FROM night_cells WHERE night_id = ? LIMIT ?)"
                 " RETURNING (SELECT h.id FROM hunts h WHERE h.id = hunt_id AND h.cluster_id IS NULL"
                 "  AND NOT EXISTS (SELECT 1 FROM jobs WHERE jobs.hunt_id = h.id))",
                 id, CELLS_PER_STEP);
    for (int64_t hunt_id; db_next(hunts, &hunt_id);) {
        observations_delete_all(db, hunt_id);
        hunt_delete(db, hunt_id);
    }
    if (db_result_size(hunts) < CELLS_PER_STEP)
        db_exec(db, "DELETE FROM nights WHERE id = ?", id);
    db_result_free(hunts);
}

void nights_scrub(struct db *db, const struct db_filter *note)
{
    db_filter_column(db, "nights", "note", note);
    db_filter_column(db, "night_cells", "note", note);
}
