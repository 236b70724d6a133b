#include "daemon/fleet/scheduler/driver.h"

#include <string.h>

#include "daemon/common/app/clock.h"
#include "daemon/fleet/scheduler/belief.h"
#include "daemon/fleet/scheduler/evidence.h"
#include "daemon/fleet/scheduler/fleet.h"
#include "daemon/fleet/scheduler/jobs.h"
#include "daemon/fleet/scheduler/probe.h"
#include "daemon/fleet/scheduler/remarks.h"
#include "daemon/hunts/automatic.h"
#include "daemon/hunts/hunts.h"

enum { FIRST_RETRY_MS = 1000, LONGEST_RETRY_MS = 5 * 60 * 1000 };

struct driver {
    struct app *app;
    int64_t hunt_id;
    struct search *search; /* NULL until a worker fits */
    json_t *planned_for;   /* the situation at the last plan */
    int64_t retry_at_ms, retry_pause_ms;
};

/* What one step starts from. */
struct situation {
    json_t *hunt, *survey;
    char *obstacle; /* why no job can be queued, or NULL */
};

static json_t *read_hunt(struct db *db, int64_t id)
{
    return db_row(
        db,
        "SELECT h.id, h.project_id, p.name AS project, c.current_id AS cluster_id, h.goal, h.origin,"
        " h.origin = 'local' AS local, h.platform, h.emulated AS \"emulated:bool\", h.commands, h.seed,"
        " h.revision, h.budget_seconds - h.seconds AS seconds_left, h.spec -> 'labels' AS \"labels:json\","
        " h.spec ->> 'build_on' AS build_on, json_array_length(h.spec, '$.build.outputs') AS has_outputs"
        " FROM hunts h JOIN projects p ON p.id = h.project_id LEFT JOIN clusters c ON c.id = h.cluster_id"
        " WHERE h.id = ? AND h.state = 'running'",
        id);
}

static json_t *survey_for(struct db *db, const json_t *hunt, bool for_build)
{
    json_t *needs = job_needs(hunt, for_build);
    json_t *survey = needs ? fleet_survey(db, needs) : NULL;
    json_decref(needs);
    return survey;
}

/* Emulation hides memory-ordering bugs, so it is chosen only when nothing native fits; a hunt never mixes the
 * two. */
static json_t *survey_runners(struct db *db, json_t *hunt)
{
    if (json_is_boolean(json_object_get(hunt, "emulated")))
        return survey_for(db, hunt, false);
    json_object_set_new(hunt, "emulated", json_false());
    json_t *survey = survey_for(db, hunt, false);
    if (json_get_int(survey, "slots", 0))
        return survey;
    json_object_set_new(hunt, "emulated", json_true());
    json_t *emulated = survey_for(db, hunt, false);
    json_object_update_missing(emulated, survey); /* a native pool's problem */
    json_decref(survey);
    return emulated;
}

static bool is_over_daily_budget(struct db *db, const struct config *config, const json_t *hunt)
{
    const char *origin = json_get_text(hunt, "origin", "");
    const json_t *settings =
        json_object_get(config_project(config, json_get_text(hunt, "project", "")), "hunts");
    return (strcmp(origin, "automatic") == 0 || strcmp(origin, "nightly") == 0) &&
           db_int(db, "SELECT seconds >= ? FROM spending WHERE project_id = ? AND day = unixepoch() / 86400",
                  json_get_real(settings, "daily_budget", 0), json_get_int(hunt, "project_id", 0));
}

/* Free with g_free(). */
static char *word_shortage(const json_t *survey, const char *verb, const char *platform, bool has_labels)
{
    const char *problem = json_get_text(survey, "problem", NULL);
    return g_strdup_printf("no worker %s %s%s%s%s", verb, platform,
                           has_labels ? " with the project's labels" : "", problem ? "; " : "",
                           problem ? problem : "");
}

static char *find_obstacle(struct db *db, const struct config *config, const struct situation *now)
{
    const char *platform = json_get_text(now->hunt, "platform", "");
    if (json_get_real(now->hunt, "seconds_left", 0) <= 0)
        return NULL;
    if (!json_get_int(now->survey, "slots", 0))
        return word_shortage(now->survey, "serves", platform,
                             json_array_size(json_object_get(now->hunt, "labels")));
    json_t *builders = survey_for(db, now->hunt, true);
    char *obstacle = NULL;
    if (!json_get_int(builders, "slots", 1))
        obstacle =
            word_shortage(builders, "builds on", json_get_text(now->hunt, "build_on", platform), false);
    else if (is_over_daily_budget(db, config, now->hunt))
        obstacle = g_strdup("the project's daily budget is spent; the hunt goes on tomorrow");
    json_decref(builders);
    return obstacle;
}

static int set_note(struct driver *driver, const char *note, struct error *err)
{
    struct db *db = store_write(driver->app->store);
    hunt_set_note(db, driver->hunt_id, note);
    jobs_withdraw(db, driver->hunt_id);
    return store_end(driver->app->store, db, 0, err);
}

static void store_verdict(struct db *db, const struct search *search, const struct plan_belief *belief,
                          bool local)
{
    bool named = belief->verdict == VERDICT_CULPRIT && belief->candidate_count == 1;
    char *why = remarks_on(db, search, belief, local);
    hunt_finish(db, search->hunt_id, belief, named ? search->history.ids[belief->candidates[0]] : NULL, why);
    if (belief->verdict == VERDICT_NO_CHANGE && json_object_get(search->spec, "guess_from"))
        db_exec(
            db,
            "UPDATE clusters SET unhunted_failure_id = ?1 WHERE id ="
            " (SELECT s.cluster_id FROM failures f JOIN signatures s ON s.id = f.signature_id WHERE f.id = ?1)",
            json_get_int(search->spec, "guess_from", 0));
    g_free(why);
}

/* Fills the free slots. The belief is the first step's, which rests on real results alone. */
static int plan(struct driver *driver, const struct situation *now, struct evidence *evidence,
                struct error *err)
{
    struct search *search = driver->search;
    guint started = evidence->in_flight->len;
    struct plan_step first, step;
    struct plan_evidence view = evidence_view(evidence);
    planner_step(&first, search->planner, &view);
    json_t *belief = belief_to_json(search, &first.belief, first.action == PLAN_FINISH);
    for (step = first; step.action == PLAN_PROBE && (int)evidence->in_flight->len < view.slots;) {
        g_array_append_val(evidence->in_flight, step.probe);
        view = evidence_view(evidence);
        if ((int)view.in_flight_count < view.slots)
            planner_step(&step, search->planner, &view);
    }

    struct db *db = store_write(driver->app->store);
    if (db_int(db, "SELECT state = 'running' FROM hunts WHERE id = ?", driver->hunt_id)) {
        hunt_set_progress(db, driver->hunt_id, first.phase, belief, json_get_bool(now->hunt, "emulated"));
        jobs_withdraw(db, driver->hunt_id);
        /* A job that started meanwhile takes the place of the first new one, which is most likely its twin. */
        int64_t surprises =
            db_int(db, "SELECT count(*) FROM jobs WHERE hunt_id = ? AND kind = 'run'", driver->hunt_id) +
            db_int(db, "SELECT revision FROM hunts WHERE id = ?", driver->hunt_id) -
            json_get_int(now->hunt, "revision", 0) - started;
        for (guint i = started + MAX(0, surprises); i < evidence->in_flight->len; i++)
            job_queue(db, search, now->hunt, &g_array_index(evidence->in_flight, struct plan_probe, i));
        jobs_queue_builds(db, now->hunt);
        if (first.action == PLAN_FINISH)
            store_verdict(db, search, &first.belief, json_get_bool(now->hunt, "local"));
    }
    json_decref(belief);
    return store_end(driver->app->store, db, 0, err);
}

static int open_search(struct driver *driver, const struct config *config, const json_t *hunt,
                       const atomic_bool *cancel, struct error *err)
{
    struct error why;
    if (search_open(&driver->search, driver->app, config, hunt, cancel, &why) == 0 || *cancel)
        return 0;
    if (why.code == ERR_TRANSIENT && !json_get_bool(hunt, "local")) {
        driver->retry_pause_ms = CLAMP(2 * driver->retry_pause_ms, FIRST_RETRY_MS, LONGEST_RETRY_MS);
        driver->retry_at_ms = clock_now_ms() + driver->retry_pause_ms;
        return set_note(driver, why.message, err);
    }
    struct db *db = store_write(driver->app->store);
    hunt_end(db, driver->hunt_id, HUNT_FAILED, why.message);
    if (why.code == ERR_NOT_FOUND && strcmp(json_get_text(hunt, "origin", ""), "automatic") == 0)
        automatic_try_another_commit(db, config_project(config, json_get_text(hunt, "project", "")),
                                     json_get_text(hunt, "cluster_id", NULL));
    return store_end(driver->app->store, db, 0, err);
}

static int advance(struct driver *driver, const struct config *config, const atomic_bool *cancel,
                   struct error *err)
{
    struct db *db = store_read(driver->app->store);
    struct situation now = {.hunt = read_hunt(db, driver->hunt_id)};
    if (!now.hunt)
        return store_end(driver->app->store, db, 0, err);
    now.survey = survey_runners(db, now.hunt);
    now.obstacle = find_obstacle(db, config, &now);
    json_t *summary = json_pack("[O,O,s?,b]", now.hunt, now.survey, now.obstacle, driver->search != NULL);
    bool changed = !json_equal(summary, driver->planned_for);
    bool planning = changed && driver->search && !now.obstacle;
    struct evidence evidence;
    if (planning)
        evidence_gather(&evidence, driver->search, db, now.hunt, now.survey);

    int rc = store_end(driver->app->store, db, 0, err);
    if (rc == 0 && planning)
        rc = plan(driver, &now, &evidence, err);
    else if (rc == 0 && changed && now.obstacle)
        rc = set_note(driver, now.obstacle, err);
    else if (rc == 0 && !driver->search && !now.obstacle && clock_now_ms() >= driver->retry_at_ms)
        rc = open_search(driver, config, now.hunt, cancel, err);
    json_decref(driver->planned_for);
    driver->planned_for = rc == 0 ? json_incref(summary) : NULL;

    if (planning)
        evidence_clear(&evidence);
    json_decref(summary);
    g_free(now.obstacle);
    json_decref(now.survey);
    json_decref(now.hunt);
    return rc;
}

int driver_step(struct driver *driver, const atomic_bool *cancel, struct error *err)
{
    struct config *config = app_config(driver->app);
    bool was_open = driver->search;
    int rc = advance(driver, config, cancel, err);
    if (rc == 0 && !was_open && driver->search)
        rc = advance(driver, config, cancel, err);
    config_unref(config);
    return rc;
}

struct driver *driver_new(struct app *app, int64_t hunt_id)
{
    struct driver *driver = g_new(struct driver, 1);
    *driver = (struct driver){app, hunt_id};
    return driver;
}

void driver_free(struct driver *driver)
{
    search_close(driver->search);
    json_decref(driver->planned_for);
    g_free(driver);
}
