#include "daemon/fleet/pools/pools.h"

#include "base/log.h"
#include "base/process/environment.h"
#include "base/random.h"
#include "core/signature/redact.h"
#include "daemon/common/app/clock.h"
#include "daemon/common/app/private_files.h"
#include "daemon/common/app/ticker.h"
#include "daemon/fleet/pools/command.h"
#include "daemon/fleet/pools/instances.h"
#include "daemon/fleet/scheduler/workers.h"

struct worker_order {
    const struct pool *pool;
    const char *platform; /* borrowed from the pool */
};

/* Slots that can take jobs: those of idle workers with one offer, or those of one pool on one platform. */
struct supply {
    json_t *offer;
    int64_t free_slots; /* for a pool, those of the workers that are on their way */
    int64_t room;       /* how many more workers a pool may start */
    struct worker_order order;
};

static void supply_clear(void *supply)
{
    json_decref(((struct supply *)supply)->offer);
}

static struct worker_order find_order(const GArray *pools, const char *name, const char *platform)
{
    ARRAY_EACH (const struct pool, pool, pools)
        JSON_EACH (own, pool->platforms)
            if (g_str_equal(pool->name, name) && g_str_equal(json_string_value(own), platform))
                return (struct worker_order){pool, json_string_value(own)};
    return (struct worker_order){0};
}

/* After a failure, a pool starts only one worker at a time. */
static GArray *list_pools(struct db *db, const GArray *pools)
{
    struct db_result *rows =
        db_query(db,
                 "SELECT p.name, p.platform, p.offer,"
                 " sum(w.slots) FILTER (WHERE w.offer IS NULL AND w.state <> 'stopping'),"
                 " iif(p.retry_ms > ?, 0, min(p.most_workers - count(w.name), iif(p.failures,"
                 "  1 - count(*) FILTER (WHERE w.state IN ('starting', 'expected')), p.most_workers)))"
                 " FROM pools p LEFT JOIN pool_workers w ON w.pool = p.name AND w.platform = p.platform"
                 " GROUP BY 1, 2 ORDER BY 1, 2",
                 clock_now_ms());
    GArray *supplies = g_array_new(FALSE, FALSE, sizeof(struct supply));
    g_array_set_clear_func(supplies, supply_clear);
    const char *name, *platform;
    for (struct supply supply;
         db_next(rows, &name, &platform, &supply.offer, &supply.free_slots, &supply.room);) {
        supply.order = find_order(pools, name, platform);
        json_incref(supply.offer);
        g_array_append_val(supplies, supply);
    }
    db_result_free(rows);
    return supplies;
}

static GArray *list_idle(struct db *db)
{
    struct db_result *rows = db_query(db, "SELECT offer, sum(slots - " WORKER_BUSY_SLOTS ") FROM workers w"
                                          " WHERE faults = 0 GROUP BY offer");
    GArray *supplies = g_array_new(FALSE, FALSE, sizeof(struct supply));
    g_array_set_clear_func(supplies, supply_clear);
    for (struct supply supply = {0}; db_next(rows, &supply.offer, &supply.free_slots);) {
        json_incref(supply.offer);
        g_array_append_val(supplies, supply);
    }
    db_result_free(rows);
    return supplies;
}

/* Returns how many of the jobs found no slot. */
static int64_t fill_free_slots(GArray *supplies, const struct job_needs *needs, int64_t jobs)
{
    ARRAY_EACH (struct supply, supply, supplies) {
        int64_t taken = offer_fits(supply->offer, needs) ? CLAMP(supply->free_slots, 0, jobs) : 0;
        supply->free_slots -= taken;
        jobs -= taken;
    }
    return jobs;
}

static struct supply *pool_with_room(GArray *supplies, const struct job_needs *needs)
{
    ARRAY_EACH (struct supply, supply, supplies)
        if (supply->order.pool && supply->room > 0 && offer_fits(supply->offer, needs))
            return supply;
    return NULL;
}

/* One struct worker_order for each worker that the pools, as published, should start now; no more than most. */
static GArray *demand_for_workers(struct db *db, const GArray *pools, size_t most)
{
    GArray *orders = g_array_new(FALSE, FALSE, sizeof(struct worker_order));
    if (!pools->len)
        return orders;
    GArray *supplies = list_pools(db, pools), *idle = NULL;
    struct db_result *waiting = db_query(db, "SELECT needs, count(*) FROM jobs j"
                                             " WHERE lease IS NULL AND NOT " JOB_NAMES_HOST
                                             " AND " JOB_IS_READY " GROUP BY needs ORDER BY min(id)");
    const json_t *stored;
    for (int64_t jobs; db_next(waiting, &stored, &jobs);) {
        struct job_needs needs = job_needs_decode(stored);
        if (!pool_with_room(supplies, &needs))
            continue;
        idle = idle ? idle : list_idle(db);
        jobs = fill_free_slots(idle, &needs, jobs);
        struct supply *supply;
        while ((jobs = fill_free_slots(supplies, &needs, jobs)) > 0 && orders->len < most &&
               (supply = pool_with_room(supplies, &needs))) {
            supply->room--;
            supply->free_slots += supply->order.pool->slots;
            g_array_append_val(orders, supply->order);
        }
    }
    db_result_free(waiting);
    g_clear_pointer(&idle, g_array_unref);
    g_array_unref(supplies);
    return orders;
}

/* The limit on commands at a time spares a cluster's controller, and this machine. */
enum { INTERVAL_MS = 200, MAX_COMMANDS = 8, COMMAND_TIMEOUT_S = 120, NAME_RANDOM_BYTES = 5 };

struct pools {
    struct app *app;
    struct pool_environment environment;
    struct config *config; /* the one that is published */
    GHashTable *commands;  /* by worker */
    struct ticker *ticker;
};

enum step { STEP_NONE, STEP_EXPECT, STEP_ADMIT, STEP_RETIRE, STEP_FAIL, STEP_STOP, STEP_FORGET };

/* A foreground worker has no stop command. It gets a moment to exit by itself, and is then killed. */
static enum step step_while_stopping(const struct instance *worker, bool running, bool ended)
{
    if (worker->foreground)
        return !running || worker->due ? STEP_FORGET : STEP_NONE;
    if (ended)
        return STEP_FORGET;
    return !running && worker->due ? STEP_STOP : STEP_NONE;
}

/* Neither running nor ended means that there is no command, or that it died with an earlier daemon. */
static enum step next_step(const struct instance *worker, bool running, bool ended, bool failed)
{
    bool foreground = worker->foreground, arrived = worker->arrived;
    if (worker->state == INSTANCE_STOPPING)
        return step_while_stopping(worker, running, ended);
    if (failed || (foreground && ended && !arrived))
        return STEP_FAIL;
    if (foreground && !running)
        return STEP_RETIRE;
    if (!foreground && worker->state == INSTANCE_STARTING)
        return running ? STEP_NONE : ended || arrived ? STEP_EXPECT : STEP_RETIRE;
    if (!worker->wanted)
        return STEP_RETIRE;
    if (worker->state == INSTANCE_WORKING)
        return worker->present ? STEP_NONE : STEP_RETIRE;
    return arrived ? STEP_ADMIT : worker->due ? STEP_FAIL : STEP_NONE;
}

/* Free with g_free(). */
static char *describe_failure(const struct instance *worker, const struct pool_command *ended)
{
    if (!ended)
        return g_strdup_printf("%s did not arrive in time", worker->name);
    if (!pool_command_problem(ended))
        return g_strdup(
            "the start command ended before its worker arrived; if it leaves one running, add 'stop'");
    char *why = redact_secrets(pool_command_problem(ended));
    char *text =
        g_strconcat(worker->state == INSTANCE_STOPPING ? "" : "the start command failed: ", why, NULL);
    g_free(why);
    return text;
}

static int record_step(struct pools *pools, const struct instance *worker, enum step step,
                       const struct pool_command *ended, struct error *err)
{
    const char *name = worker->name;
    bool stop_failed = step == STEP_FORGET && !worker->foreground && pool_command_problem(ended);
    char *problem = step == STEP_FAIL || stop_failed ? describe_failure(worker, ended) : NULL;
    if (step == STEP_FORGET)
        pool_environment_remove_token(&pools->environment, name);
    struct db *db = store_write(pools->app->store);
    if (step == STEP_EXPECT)
        instance_expect(db, name);
    else if (step == STEP_ADMIT)
        instance_admit(db, name);
    else if (step == STEP_FORGET)
        instance_stopped(db, name, problem);
    else
        instance_retire(db, name, problem);
    g_free(problem);
    if (store_end(pools->app->store, db, 0, err) < 0)
        return -1;
    if (ended || step == STEP_FORGET)
        g_hash_table_remove(pools->commands, name);
    waker_signal(&pools->app->hunts_changed, NULL);
    return 0;
}

static int run_stop_command(struct pools *pools, const char *name, struct error *err)
{
    struct db *db = store_read(pools->app->store);
    struct db_result *rows = db_query(db, "SELECT stop, variables FROM pool_workers WHERE name = ?", name);
    int rc = store_end(pools->app->store, db, 0, err);
    const char *stop;
    const json_t *variables;
    if (rc == 0 && db_next(rows, &stop, &variables))
        g_hash_table_insert(pools->commands, g_strdup(name),
                            pool_command_start(stop, NULL, variables, pools->config, COMMAND_TIMEOUT_S));
    db_result_free(rows);
    return rc;
}

/* *commands counts the running commands, but for foreground workers, which go on for as long as they work. */
static int advance_instance(struct pools *pools, const struct instance *worker, size_t *commands,
                            struct error *err)
{
    const char *name = worker->name;
    const struct pool_command *command = g_hash_table_lookup(pools->commands, name);
    const struct pool_command *ended = command && pool_command_has_ended(command) ? command : NULL;
    enum step step = next_step(worker, command && !ended, ended, ended && pool_command_problem(ended));
    *commands += command && !ended && !worker->foreground;
    if (step == STEP_NONE || (step == STEP_STOP && *commands >= MAX_COMMANDS))
        return 0;
    if (step != STEP_STOP)
        return record_step(pools, worker, step, ended, err);
    ++*commands;
    return run_stop_command(pools, name, err);
}

static int start_worker(struct pools *pools, const struct pool *pool, const char *platform, struct error *err)
{
    char *suffix = random_hex(NAME_RANDOM_BYTES), *name = g_strjoin("-", "heisen", pool->name, suffix, NULL);
    json_t *variables = pool_environment_variables(&pools->environment, pools->config, pool, platform, name);
    json_t *arguments = pool_environment_arguments(&pools->environment, pool, name);

    struct db *db = store_write(pools->app->store);
    char *token = instance_add(db, name, pool, platform, variables);
    int rc = store_end(pools->app->store, db, 0, err) < 0
                 ? -1
                 : pool_environment_write_token(&pools->environment, name, token, err);
    if (rc == 0) {
        log_line(LOG_INFO, "starting %s for %s", name, platform);
        g_hash_table_insert(pools->commands, g_strdup(name),
                            pool_command_start(pool->start, arguments, variables, pools->config,
                                               pool->stop ? COMMAND_TIMEOUT_S : 0));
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
    int rc = config != pools->config ? private_files_write(pools->app, config, err) : 0;
    if (rc == 0 && config != pools->config) {
        /* Tests that run as this user must not read the daemon's memory. Sealing it also rules out core dumps. */
        if (*config_secrets(config) || config->pools->len)
            environment_seal();
        struct db *db = store_write(pools->app->store);
        instances_publish_pools(db, config->pools);
        rc = store_end(pools->app->store, db, 0, err);
    }
    config_unref(rc == 0 ? pools->config : config);
    pools->config = rc == 0 ? config : pools->config;
    return rc;
}

static int advance_instances(struct pools *pools, size_t *commands, struct error *err)
{
    struct db *db = store_read(pools->app->store);
    struct db_result *rows = instances_list(db);
    int rc = store_end(pools->app->store, db, 0, err);
    for (struct instance worker; rc == 0 && instances_next(&worker, rows);)
        rc = advance_instance(pools, &worker, commands, err);
    db_result_free(rows);
    return rc;
}

static int run_round(void *data, const atomic_bool *stopping, struct error *err)
{
    struct pools *pools = data;
    size_t commands = 0;
    if (publish(pools, err) < 0 || advance_instances(pools, &commands, err) < 0)
        return -1;
    struct db *db = store_read(pools->app->store);
    GArray *orders = demand_for_workers(db, pools->config->pools, MAX_COMMANDS - MIN(commands, MAX_COMMANDS));
    int rc = store_end(pools->app->store, db, 0, err);
    ARRAY_EACH (struct worker_order, order, orders)
        if (rc == 0 && !*stopping)
            rc = start_worker(pools, order->pool, order->platform, err);
    g_array_unref(orders);
    return rc;
}

static void pools_free(struct pools *pools)
{
    g_hash_table_unref(pools->commands);
    pool_environment_clear(&pools->environment);
    config_unref(pools->config);
    g_free(pools);
}

int pools_start(struct pools **out, struct app *app, const char *url, struct error *err)
{
    struct pools *pools = g_new(struct pools, 1);
    *pools = (struct pools){
        app, .commands = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, pool_command_free)};
    /* The scheduler starts next, and must find the pools published. */
    if (pool_environment_open(&pools->environment, app, url, err) < 0 || publish(pools, err) < 0) {
        pools_free(pools);
        return -1;
    }
    pools->ticker = ticker_start("pools", INTERVAL_MS, NULL, run_round, pools);
    *out = pools;
    return 0;
}

static void cancel(void *name, void *command, void *unused)
{
    pool_command_cancel(command);
}

void pools_stop(struct pools *pools)
{
    ticker_stop(pools->ticker);
    g_hash_table_foreach(pools->commands, cancel, NULL);
    g_hash_table_remove_all(pools->commands);

    /* If this fails, the next daemon clears up. */
    struct error ignored;
    struct db *db = store_write(pools->app->store);
    json_t *ended = db_column(db, "SELECT name FROM pool_workers WHERE stop IS NULL");
    JSON_EACH (name, ended) {
        pool_environment_remove_token(&pools->environment, json_string_value(name));
        instance_retire(db, json_string_value(name), NULL);
        instance_stopped(db, json_string_value(name), NULL);
    }
    instances_withdraw_pools(db);
    store_end(pools->app->store, db, 0, &ignored);
    json_decref(ended);
    pools_free(pools);
}
