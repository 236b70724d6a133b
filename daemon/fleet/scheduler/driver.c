#include "daemon/fleet/scheduler/driver.h"

#include <inttypes.h>

#include "base/retry.h"
#include "daemon/clusters/clusters.h"
#include "daemon/common/app/clock.h"
#include "daemon/fleet/scheduler/belief.h"
#include "daemon/fleet/scheduler/descent.h"
#include "daemon/fleet/scheduler/enqueue.h"
#include "daemon/fleet/scheduler/escalation.h"
#include "daemon/fleet/scheduler/evidence.h"
#include "daemon/fleet/scheduler/review.h"
#include "daemon/hunts/automatic.h"

enum { FIRST_RETRY_MS = 1000, LONGEST_RETRY_MS = 5 * 60 * 1000 };

struct driver {
    struct app *app;
    int64_t hunt_id;
    struct search *search; /* NULL until a worker fits */
    struct review *review; /* likewise */
    char *last_situation;  /* its summary, at the last step */
    int64_t open_failures, retry_at_ms;
};

/* What one step starts from. */
struct situation {
    struct hunt hunt;
    struct fleet_survey runners;
    char *obstacle; /* why no job can be queued, or NULL */
};

static struct fleet_survey survey_runners(struct db *db, const struct hunt *hunt)
{
    struct job_needs needs = needs_to_run(hunt);
    return fleet_survey(db, &needs);
}

/* Emulation hides memory-ordering bugs, so it is chosen only when nothing native fits. A hunt never mixes the
 * two. */
static void choose_runners(struct situation *now, struct db *db)
{
    bool was_chosen = now->hunt.emulation_chosen;
    now->hunt.emulation_chosen = true;
    now->runners = survey_runners(db, &now->hunt);
    if (was_chosen || now->runners.slots)
        return;
    struct fleet_survey native = now->runners;
    now->hunt.emulated = true;
    now->runners = survey_runners(db, &now->hunt);
    if (!now->runners.problem)
        now->runners.problem = g_steal_pointer(&native.problem);
    fleet_survey_clear(&native);
}

/* A night goes by what nights alone have spent, so that a day's hunts cannot leave it nothing. */
static bool is_over_daily_budget(struct db *db, const struct config *config, const struct hunt *hunt)
{
    const struct project *project = config_find_project(config, hunt->project);
    return (hunt->origin == ORIGIN_AUTOMATIC || hunt->origin == ORIGIN_NIGHTLY) &&
           db_int(
               db,
               "SELECT iif(?, night_seconds, seconds) >= ? FROM spending WHERE project_id = ? AND day = unixepoch() / 86400",
               hunt->origin == ORIGIN_NIGHTLY, project ? project->hunts.daily_budget_s : 0.0,
               hunt->project_id);
}

/* Says why no worker meets the needs, or gives NULL if one does. Free with g_free(). */
static char *describe_shortage(const struct fleet_survey *survey, const char *verb, struct job_needs needs)
{
    if (survey->slots)
        return NULL;
    return g_strdup_printf("no worker %s %s%s%s%s", verb, needs.platform,
                           json_array_size(needs.labels) ? " with the project's labels" : "",
                           survey->problem ? "; " : "", survey->problem ? survey->problem : "");
}

static char *find_obstacle(struct db *db, const struct config *config, const struct situation *now)
{
    const struct hunt *hunt = &now->hunt;
    if (hunt->seconds >= hunt->budget_seconds)
        return NULL;
    char *obstacle = describe_shortage(&now->runners, "serves", needs_to_run(hunt));
    if (!obstacle && hunt->has_outputs) {
        struct job_needs needs = needs_to_build(hunt);
        struct fleet_survey builders = fleet_survey(db, &needs);
        obstacle = describe_shortage(&builders, "builds on", needs);
        fleet_survey_clear(&builders);
    }
    if (!obstacle && is_over_daily_budget(db, config, hunt))
        obstacle = g_strdup("the project's daily budget is spent; the hunt goes on tomorrow");
    return obstacle;
}

/* Two summaries differ whenever the plans might. Free with g_free(). */
static char *summarise(const struct driver *driver, const struct situation *now)
{
    const struct hunt *hunt = &now->hunt;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%d %" PRId64 " %d %d %a %s %" PRId64 " %s", driver->search != NULL, hunt->revision,
                    hunt->origin, hunt->emulated, hunt->budget_seconds - hunt->seconds,
                    hunt->cluster_id ? hunt->cluster_id : "", now->runners.slots,
                    now->obstacle ? now->obstacle : "");
    for (guint i = 0; i < now->runners.hosts->len; i++)
        g_string_append_printf(text, "\n%s", (const char *)now->runners.hosts->pdata[i]);
    return g_string_free(text, FALSE);
}

static int set_note(struct driver *driver, const char *note, struct error *err)
{
    struct db *db = store_write(driver->app->store);
    hunt_set_note(db, driver->hunt_id, note);
    jobs_withdraw(db, driver->hunt_id);
    return store_end(driver->app->store, db, 0, err);
}

static void close_search(struct driver *driver)
{
    g_clear_pointer(&driver->search, search_close);
    g_clear_pointer(&driver->review, review_free);
}

/* True if the hunt goes on, along another axis. */
static bool conclude(struct db *db, const struct driver *driver, const struct plan_belief *belief,
                     json_t *shown, bool local)
{
    const struct search *search = driver->search;
    char *note = review_remarks(driver->review, db, belief, belief_remarks(db, search, belief, local));
    bool goes_on = descent_conclude(
        db, search, belief,
        (struct ending){belief->verdict, belief->confidence, belief->only_in_parallel, note, shown});
    if (belief->verdict == VERDICT_NO_CHANGE && search->spec.guess_from && !search->spec.descent)
        cluster_set_unhunted(db, search->spec.guess_from);
    g_free(note);
    return goes_on;
}

static int escalate(struct driver *driver, struct error *err)
{
    struct db *db = store_write(driver->app->store);
    int rc = escalation_store(db, driver->search, err);
    g_clear_pointer(&driver->search, search_close);
    waker_signal(&driver->app->hunts_changed, NULL);
    return store_end(driver->app->store, db, rc, err);
}

/* Fills the free slots. The belief is the first step's, which rests on real results alone. */
static int plan(struct driver *driver, const struct hunt *hunt, struct evidence *evidence, struct error *err)
{
    struct search *search = driver->search;
    guint started = evidence->in_flight->len;
    struct plan_step first, step;
    struct plan_evidence view = evidence_view(evidence);
    review_step(&first, driver->review, &view);
    if (escalation_is_due(search, &view, &first))
        return escalate(driver, err);
    json_t *belief = belief_to_json(search, &first.belief, first.action == PLAN_FINISH);
    if (first.action != PLAN_FINISH)
        review_warn(belief, driver->review);
    for (step = first; step.action == PLAN_PROBE && (int)evidence->in_flight->len < view.slots;) {
        g_array_append_val(evidence->in_flight, step.probe);
        view = evidence_view(evidence);
        if ((int)view.in_flight_count < view.slots)
            review_step(&step, driver->review, &view);
    }

    struct db *db = store_write(driver->app->store);
    bool discovered = false, descends = false;
    if (db_int(db, "SELECT state = 'running' FROM hunts WHERE id = ?", hunt->id)) {
        discovered = review_store(belief, driver->review, db);
        hunt_set_progress(db, hunt->id, first.phase, belief, hunt->emulated);
        jobs_withdraw(db, hunt->id);
        /* A job that started during the planning is most likely the same as the first new one, so it takes its place. */
        int64_t started_meanwhile =
            db_int(db, "SELECT count(*) FROM jobs WHERE hunt_id = ? AND kind = 'run'", hunt->id) +
            db_int(db, "SELECT revision FROM hunts WHERE id = ?", hunt->id) - hunt->revision - started;
        for (guint i = started + MAX(0, started_meanwhile); i < evidence->in_flight->len; i++)
            enqueue_probe(db, search, hunt, &g_array_index(evidence->in_flight, struct plan_probe, i));
        enqueue_builds(db, hunt);
        if (first.action == PLAN_FINISH)
            descends = conclude(db, driver, &first.belief, belief, hunt->origin == ORIGIN_LOCAL);
    }
    json_decref(belief);
    int rc = store_end(driver->app->store, db, 0, err);
    if (descends || review_moved_end(driver->review))
        close_search(driver);
    if (discovered || descends)
        waker_signal(&driver->app->hunts_changed, NULL);
    return rc;
}

static int open_search(struct driver *driver, const struct config *config, const struct hunt *hunt,
                       const atomic_bool *cancel, struct error *err)
{
    struct error why;
    if (search_open(&driver->search, driver->app, config, hunt, cancel, &why) == 0)
        driver->review = review_new(driver->search);
    if (driver->search || *cancel)
        return 0;
    if (why.code == ERR_TRANSIENT && hunt->origin != ORIGIN_LOCAL) {
        driver->retry_at_ms =
            clock_now_ms() + retry_pause_ms(driver->open_failures++, FIRST_RETRY_MS, LONGEST_RETRY_MS);
        return set_note(driver, why.message, err);
    }
    struct db *db = store_write(driver->app->store);
    if (descent_skip(db, hunt->id, why.message)) {
        waker_signal(&driver->app->hunts_changed, NULL);
    } else {
        hunt_end(db, hunt->id, HUNT_FAILED, why.message);
        if (why.code == ERR_NOT_FOUND && hunt->origin == ORIGIN_AUTOMATIC)
            automatic_try_another_commit(db, config_find_project(config, hunt->project), hunt->cluster_id);
    }
    return store_end(driver->app->store, db, 0, err);
}

static int advance(struct driver *driver, const struct config *config, const atomic_bool *cancel,
                   struct error *err)
{
    struct db *db = store_read(driver->app->store);
    struct situation now;
    if (!hunt_read(&now.hunt, db, driver->hunt_id) || now.hunt.state != HUNT_RUNNING) {
        hunt_clear(&now.hunt);
        return store_end(driver->app->store, db, 0, err);
    }
    choose_runners(&now, db);
    now.obstacle = find_obstacle(db, config, &now);
    char *summary = summarise(driver, &now);
    bool changed = g_strcmp0(summary, driver->last_situation) != 0;
    bool planning = changed && driver->search && !now.obstacle;
    struct evidence evidence;
    if (planning) {
        evidence_gather(&evidence, driver->search, db, &now.hunt, &now.runners);
        review_gather(driver->review, db, &now.hunt);
    }

    int rc = store_end(driver->app->store, db, 0, err);
    if (rc == 0 && planning)
        rc = plan(driver, &now.hunt, &evidence, err);
    else if (rc == 0 && changed && now.obstacle)
        rc = set_note(driver, now.obstacle, err);
    else if (rc == 0 && !driver->search && !now.obstacle && clock_now_ms() >= driver->retry_at_ms)
        rc = open_search(driver, config, &now.hunt, cancel, err);
    g_free(driver->last_situation);
    driver->last_situation = rc == 0 ? g_steal_pointer(&summary) : NULL;

    if (planning)
        evidence_clear(&evidence);
    g_free(summary);
    g_free(now.obstacle);
    fleet_survey_clear(&now.runners);
    hunt_clear(&now.hunt);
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
    close_search(driver);
    g_free(driver->last_situation);
    g_free(driver);
}
