#include "daemon/hunts/nightly/cells.h"

#include <string.h>

#include "core/profile/profile.h"
#include "daemon/hunts/recipe.h"
#include "daemon/hunts/request.h"

/* Enough to keep a fleet busy, since each may have many jobs; few enough that the scheduler stays quick. */
enum { RUNNING_CELLS_PER_PLATFORM = 32 };

static int cell_spec(json_t **spec, const struct config *config, const json_t *project, const char *test,
                     const char *platform, struct error *err)
{
    struct test_names names = {json_get_text(json_object_get(project, "nightly"), "job", NULL),
                               *test ? test : NULL, platform};
    return hunt_fleet_spec(spec, config, project, &names, err);
}

static int find_scenario(int *index, const json_t *spec, const char *name, struct error *err)
{
    *index = profile_scenario_index(json_object_get(spec, "profile"), name);
    if (*index == PLAN_NONE && strcmp(name, CELL_PLAIN) == 0)
        *index = 0;
    return *index == PLAN_NONE
               ? error_set(err, ERR_INPUT, "nightly: the stress profile does not try a scenario '%s'", name)
               : 0;
}

static json_t *all_scenarios(const json_t *profile)
{
    json_t *names = json_pack("[s]", CELL_PLAIN);
    for (int i = 1; profile_scenario_name(profile, i); i++)
        if (strcmp(profile_scenario_name(profile, i), CELL_PLAIN) != 0)
            json_array_append_new(names, json_string(profile_scenario_name(profile, i)));
    return names;
}

static const json_t *platforms_of(const json_t *project)
{
    const json_t *own = json_object_get(json_object_get(project, "nightly"), "platforms");
    return own ? own : json_object_get(project, "platforms");
}

static int add_row(struct db *db, const struct config *config, const json_t *project, int64_t night_id,
                   const char *test, const char *platform, struct error *err)
{
    json_t *spec;
    if (cell_spec(&spec, config, project, test, platform, err) < 0)
        return -1;
    json_t *chosen = json_object_get(json_object_get(project, "nightly"), "scenarios");
    json_t *scenarios = chosen ? json_incref(chosen) : all_scenarios(json_object_get(spec, "profile"));
    int rc = 0, index;
    JSON_EACH (scenario, scenarios)
        if (rc == 0 && (rc = find_scenario(&index, spec, json_string_value(scenario), err)) == 0)
            db_exec(
                db,
                "INSERT INTO night_cells (night_id, test, platform, scenario, last_finished) VALUES (?1, ?2, ?3, ?4,"
                " coalesce((SELECT c.night_id FROM night_cells c JOIN hunts h ON h.id = c.hunt_id"
                "  WHERE (c.test, c.platform, c.scenario) = (?2, ?3, ?4) AND h.state = 'finished'"
                "  AND h.project_id = (SELECT project_id FROM nights WHERE id = ?1) ORDER BY 1 DESC), 0))",
                night_id, test, platform, json_string_value(scenario));
    json_decref(scenarios);
    json_decref(spec);
    /* Apart, each of these is one look into the index. */
    if (rc == 0 && db_int(db,
                          "SELECT (SELECT max(id) FROM night_cells WHERE night_id = ?2)"
                          " - (SELECT min(id) FROM night_cells WHERE night_id = ?2) >= ?1",
                          NIGHT_MAX_CELLS, night_id))
        rc = error_set(err, ERR_TOO_LARGE, "nightly: the matrix has more than %d cells", NIGHT_MAX_CELLS);
    return rc;
}

int cells_create(struct db *db, const struct config *config, const json_t *project, int64_t night_id,
                 struct error *err)
{
    const json_t *settings = json_object_get(project, "nightly");
    json_t *tests = json_object_get(settings, "tests") ? json_incref(json_object_get(settings, "tests"))
                                                       : json_pack("[s]", "");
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
static void fix_scenario(json_t *spec, int scenario)
{
    struct plan_variant variant = {.scenario = scenario, .knob = PLAN_NONE, .seed = g_random_int()};
    json_object_update_new(spec, recipe_for(spec, &variant));
    json_t *plain = profile_plain();
    json_object_set(plain, "runtime", json_object_get(json_object_get(spec, "profile"), "runtime"));
    json_object_set_new(spec, "profile", plain);
    json_object_del(spec, "neighbours");
}

static int start_cell(struct db *db, const struct config *config, const json_t *project, const json_t *night,
                      const json_t *cell, struct error *err)
{
    const char *platform = json_get_text(cell, "platform", "");
    json_t *spec;
    int scenario;
    if (cell_spec(&spec, config, project, json_get_text(cell, "test", ""), platform, err) < 0)
        return -1;
    int rc = find_scenario(&scenario, spec, json_get_text(cell, "scenario", ""), err);
    if (rc == 0) {
        fix_scenario(spec, scenario);
        json_object_update_new(spec, json_pack("{s:O,s:b,s:O}", "new", json_object_get(night, "commit_id"),
                                               "pinned", true, "measure_runs",
                                               json_object_get(json_object_get(project, "nightly"), "runs")));
        /* The night's deadline is what ends a slow cell. */
        double budget_s =
            MAX(1, json_get_real(night, "seconds_left", 0)) * (double)json_get_int(spec, "jobs", 1);
        int64_t id =
            hunt_create(db, &(struct hunt_order){json_get_int(night, "project_id", 0), NULL, GOAL_REPRODUCE,
                                                 ORIGIN_NIGHTLY, platform, spec, budget_s, .fresh = true});
        db_exec(db, "UPDATE night_cells SET hunt_id = ? WHERE id = ?", id, json_get_int(cell, "id", 0));
    }
    json_decref(spec);
    return rc;
}

static void fill_platform(struct db *db, const struct config *config, const json_t *project,
                          const json_t *night, const char *platform)
{
    int64_t night_id = json_get_int(night, "id", 0);
    int64_t running =
        db_int(db, "SELECT count(*)" FROM_RUNNING_CELLS " AND c.platform = ?", night_id, platform);
    json_t *cell;
    while (
        running < RUNNING_CELLS_PER_PLATFORM &&
        (cell = db_row(db,
                       "SELECT id, test, platform, scenario FROM night_cells INDEXED BY night_cells_waiting"
                       " WHERE night_id = ? AND platform = ? AND hunt_id IS NULL AND note IS NULL"
                       " ORDER BY last_finished, id LIMIT 1",
                       night_id, platform))) {
        /* The configuration may have changed since the night began. */
        struct error why;
        if (start_cell(db, config, project, night, cell, &why) == 0)
            running++;
        else
            db_exec(db, "UPDATE night_cells SET note = ? WHERE id = ?", why.message,
                    json_get_int(cell, "id", 0));
        json_decref(cell);
    }
}

void cells_start(struct db *db, const struct config *config, const json_t *project, const json_t *night)
{
    JSON_EACH (platform, platforms_of(project))
        fill_platform(db, config, project, night, json_string_value(platform));
}
