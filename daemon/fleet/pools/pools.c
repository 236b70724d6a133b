#include "daemon/fleet/pools/pools.h"

#include <string.h>

#include "base/log.h"
#include "base/process/environment.h"
#include "base/random.h"
#include "core/signature/redact.h"
#include "daemon/common/app/ticker.h"
#include "daemon/fleet/pools/briefing.h"
#include "daemon/fleet/pools/demand.h"
#include "daemon/fleet/pools/errand.h"
#include "daemon/fleet/pools/roster.h"

/* The limit on commands at a time spares a cluster's controller, and this machine. */
enum { INTERVAL_MS = 200, MAX_COMMANDS = 8, COMMAND_TIMEOUT_S = 120, NAME_RANDOM_BYTES = 5 };

struct pools {
    struct app *app;
    struct briefing briefing;
    struct config *config; /* the one that is published */
    GHashTable *errands;   /* by worker */
    struct ticker *ticker;
};

enum step { STEP_NONE, STEP_EXPECT, STEP_WELCOME, STEP_RETIRE, STEP_FAIL, STEP_STOP, STEP_FORGET };

static bool is_in_state(const json_t *worker, const char *state)
{
    return strcmp(json_get_text(worker, "state", ""), state) == 0;
}

/* A foreground worker is its own start command, and has no other. */
static enum step step_while_stopping(const json_t *worker, bool running, bool ended)
{
    if (json_get_bool(worker, "foreground"))
        return !running || json_get_bool(worker, "due") ? STEP_FORGET : STEP_NONE;
    if (ended)
        return STEP_FORGET;
    return !running && json_get_bool(worker, "due") ? STEP_STOP : STEP_NONE;
}

/* Neither running nor ended means that there is no command, or that it died with an earlier daemon. */
static enum step next_step(const json_t *worker, bool running, bool ended, bool failed)
{
    bool foreground = json_get_bool(worker, "foreground"), arrived = json_get_bool(worker, "arrived");
    if (is_in_state(worker, "stopping"))
        return step_while_stopping(worker, running, ended);
    if (failed || (foreground && ended && !arrived))
        return STEP_FAIL;
    if (foreground && !running)
        return STEP_RETIRE;
    if (!foreground && is_in_state(worker, "starting"))
        return running ? STEP_NONE : ended || arrived ? STEP_EXPECT : STEP_RETIRE;
    if (!json_get_bool(worker, "wanted"))
        return STEP_RETIRE;
    if (is_in_state(worker, "working"))
        return json_get_bool(worker, "present") ? STEP_NONE : STEP_RETIRE;
    return arrived ? STEP_WELCOME : json_get_bool(worker, "due") ? STEP_FAIL : STEP_NONE;
}

/* Free with g_free(). */
static char *describe_failure(const json_t *worker, const struct errand *ended)
{
    if (!ended)
        return g_strdup_printf("%s did not arrive in time", json_get_text(worker, "name", ""));
    if (!errand_problem(ended))
        return g_strdup(
            "the start command ended before its worker arrived; if it leaves one running, add 'stop'");
    char *why = redact_secrets(errand_problem(ended));
    char *text = g_strconcat(is_in_state(worker, "stopping") ? "" : "the start command failed: ", why, NULL);
    g_free(why);
    return text;
}

static int record_step(struct pools *pools, const json_t *worker, enum step step, const struct errand *ended,
                       struct error *err)
{
    const char *name = json_get_text(worker, "name", "");
    bool stop_failed = step == STEP_FORGET && !json_get_bool(worker, "foreground") && errand_problem(ended);
    char *problem = step == STEP_FAIL || stop_failed ? describe_failure(worker, ended) : NULL;
    if (step == STEP_FORGET)
        briefing_remove_token(&pools->briefing, name);
    struct db *db = store_write(pools->app->store);
    if (step == STEP_EXPECT)
        roster_expect(db, name);
    else if (step == STEP_WELCOME)
        roster_welcome(db, name);
    else if (step == STEP_FORGET)
        roster_stopped(db, name, problem);
    else
        roster_retire(db, name, problem);
    g_free(problem);
    if (store_end(pools->app->store, db, 0, err) < 0)
        return -1;
    if (ended || step == STEP_FORGET)
        g_hash_table_remove(pools->errands, name);
    waker_signal(&pools->app->hunts_changed, NULL);
    return 0;
}

static int run_stop_command(struct pools *pools, const char *name, struct error *err)
{
    struct db *db = store_read(pools->app->store);
    json_t *row =
        db_row(db, "SELECT stop, variables AS \"variables:json\" FROM pool_workers WHERE name = ?", name);
    int rc = store_end(pools->app->store, db, 0, err);
    if (rc == 0)
        g_hash_table_insert(pools->errands, g_strdup(name),
                            errand_start(json_get_text(row, "stop", ""), NULL,
                                         json_object_get(row, "variables"), pools->config,
                                         COMMAND_TIMEOUT_S));
    json_decref(row);
    return rc;
}

/* *commands counts those that are running and will return. */
static int tend_worker(struct pools *pools, const json_t *worker, size_t *commands, struct error *err)
{
    const char *name = json_get_text(worker, "name", "");
    const struct errand *errand = g_hash_table_lookup(pools->errands, name);
    const struct errand *ended = errand && errand_has_ended(errand) ? errand : NULL;
    enum step step = next_step(worker, errand && !ended, ended, ended && errand_problem(ended));
    *commands += errand && !ended && !json_get_bool(worker, "foreground");
    if (step == STEP_NONE || (step == STEP_STOP && *commands >= MAX_COMMANDS))
        return 0;
    if (step != STEP_STOP)
        return record_step(pools, worker, step, ended, err);
    ++*commands;
    return run_stop_command(pools, name, err);
}

static int start_worker(struct pools *pools, const json_t *place, struct error *err)
{
    const char *pool_name = json_get_text(place, "name", ""),
               *platform = json_get_text(place, "platform", "");
    const json_t *pool = json_object_get(json_object_get(pools->config->root, "pools"), pool_name);
    char *suffix = random_hex(NAME_RANDOM_BYTES), *name = g_strjoin("-", "heisen", pool_name, suffix, NULL);
    json_t *variables = briefing_variables(&pools->briefing, pools->config, pool, platform, name);
    json_t *arguments = briefing_arguments(&pools->briefing, pool, name);

    struct db *db = store_write(pools->app->store);
    char *token = roster_enrol(db, name, place, pool, variables);
    int rc = store_end(pools->app->store, db, 0, err) < 0
                 ? -1
                 : briefing_write_token(&pools->briefing, name, token, err);
    if (rc == 0) {
        log_line(LOG_INFO, "starting %s for %s", name, platform);
        g_hash_table_insert(pools->errands, g_strdup(name),
                            errand_start(json_get_text(pool, "start", ""), arguments, variables,
                                         pools->config,
                                         json_object_get(pool, "stop") ? COMMAND_TIMEOUT_S : 0));
    }
    g_free(token);
    json_decref(arguments);
    json_decref(variables);
    g_free(name);
    g_free(suffix);
    return rc;
}

static int publish(struct pools *pools, struct error *err)
{
    struct config *config = app_config(pools->app);
    int rc = 0;
    if (config != pools->config) {
        /* Tests may be about to run as this user. Only then is it worth giving up core dumps. */
        if (*config_secrets(config) || json_object_size(json_object_get(config->root, "pools")))
            environment_seal();
        struct db *db = store_write(pools->app->store);
        roster_publish(db, json_object_get(config->root, "pools"));
        rc = store_end(pools->app->store, db, 0, err);
    }
    config_unref(rc == 0 ? pools->config : config);
    pools->config = rc == 0 ? config : pools->config;
    return rc;
}

static int tend_workers(struct pools *pools, size_t *commands, struct error *err)
{
    struct db *db = store_read(pools->app->store);
    json_t *workers = roster_list(db);
    int rc = store_end(pools->app->store, db, 0, err);
    for (size_t i = 0; rc == 0 && i < json_array_size(workers); i++)
        rc = tend_worker(pools, json_array_get(workers, i), commands, err);
    json_decref(workers);
    return rc;
}

static int run_round(void *data, const atomic_bool *stopping, struct error *err)
{
    struct pools *pools = data;
    size_t commands = 0;
    if (publish(pools, err) < 0 || tend_workers(pools, &commands, err) < 0)
        return -1;
    struct db *db = store_read(pools->app->store);
    json_t *places = demand_for_workers(db, MAX_COMMANDS - MIN(commands, MAX_COMMANDS));
    int rc = store_end(pools->app->store, db, 0, err);
    for (size_t i = 0; rc == 0 && !*stopping && i < json_array_size(places); i++)
        rc = start_worker(pools, json_array_get(places, i), err);
    json_decref(places);
    return rc;
}

static void pools_free(struct pools *pools)
{
    g_hash_table_unref(pools->errands);
    briefing_clear(&pools->briefing);
    config_unref(pools->config);
    g_free(pools);
}

int pools_start(struct pools **out, struct app *app, const char *url, struct error *err)
{
    struct pools *pools = g_new(struct pools, 1);
    *pools =
        (struct pools){app, .errands = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, errand_free)};
    /* Published before the scheduler looks, or a hunt's first word would be that no worker serves it. */
    if (briefing_open(&pools->briefing, app, url, err) < 0 || publish(pools, err) < 0) {
        pools_free(pools);
        return -1;
    }
    pools->ticker = ticker_start("pools", INTERVAL_MS, NULL, run_round, pools);
    *out = pools;
    return 0;
}

static void cancel(void *name, void *errand, void *unused)
{
    errand_cancel(errand);
}

void pools_stop(struct pools *pools)
{
    ticker_stop(pools->ticker);
    g_hash_table_foreach(pools->errands, cancel, NULL);
    g_hash_table_remove_all(pools->errands);

    /* If this fails, the next daemon clears up. */
    struct error ignored;
    struct db *db = store_write(pools->app->store);
    json_t *ended = db_column(db, "SELECT name FROM pool_workers WHERE stop IS NULL");
    JSON_EACH (name, ended) {
        briefing_remove_token(&pools->briefing, json_string_value(name));
        roster_retire(db, json_string_value(name), NULL);
        roster_stopped(db, json_string_value(name), NULL);
    }
    roster_publish(db, NULL);
    store_end(pools->app->store, db, 0, &ignored);
    json_decref(ended);
    pools_free(pools);
}
