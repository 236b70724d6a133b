#include "daemon/serve/engine.h"

#include <unistd.h>

#include "daemon/common/app/clock.h"
#include "daemon/common/app/private_files.h"
#include "daemon/common/store/owner.h"
#include "daemon/fleet/pools/instances.h"
#include "daemon/fleet/scheduler/workers.h"
#include "daemon/hunts/hunts.h"
#include "daemon/hunts/jobs.h"
#include "daemon/serve/api/dispatch.h"
#include "worker/worker.h"

enum { WORKER_ARRIVAL_MS = 60000 };
#define WORKER_PREFIX "command-"

struct engine {
    struct app *app;
    struct config *config;
    int64_t local_hunt;
    int claim;
    char *name, *hidden_list;
    struct worker_options options;
    struct api_client *client;
    struct worker *worker;
    struct scheduler *scheduler;
};

/* Waits until the query, given a hunt's id, has a row. */
static void await_row(struct app *app, const char *sql, int64_t hunt_id, int64_t timeout_ms)
{
    int64_t deadline_ms = clock_now_ms() + timeout_ms;
    for (;;) {
        uint64_t generation = waker_generation(&app->hunts_changed);
        struct error ignored;
        struct db *db = store_read(app->store);
        bool found = db_int(db, sql, hunt_id);
        if (store_end(app->store, db, 0, &ignored) < 0 || found || clock_now_ms() >= deadline_ms)
            return;
        waker_wait(&app->hunts_changed, generation, deadline_ms - clock_now_ms());
    }
}

/* Free with g_free(). */
static char *worker_name(int64_t local_hunt)
{
    return g_strdup_printf(WORKER_PREFIX "%" G_GINT64_FORMAT, local_hunt);
}

static void clear_up(struct db *db, int64_t local_hunt)
{
    char *name = worker_name(local_hunt);
    workers_remove(db, name);
    hunt_end(db, local_hunt, HUNT_CANCELLED, NULL);
    jobs_delete_all(db, local_hunt);
    g_free(name);
}

int engine_clear_abandoned(struct store *store, struct error *err)
{
    struct db *db = store_read(store);
    json_t *ids = db_column(db, "SELECT id FROM hunts INDEXED BY hunts_in_turn"
                                " WHERE state = 'running' AND origin = 'local'");
    int rc = store_end(store, db, 0, err);
    JSON_EACH (id, ids) {
        if (rc < 0 || owner_exists(store, json_integer_value(id)))
            continue;
        db = store_write(store);
        /* Its command may have been given again meanwhile, and claims it before it writes. */
        if (!owner_exists(store, json_integer_value(id)))
            clear_up(db, json_integer_value(id));
        rc = store_end(store, db, 0, err);
    }
    json_decref(ids);
    return rc;
}

static int start_parts(struct engine *engine, int slots, struct error *err)
{
    if (engine->local_hunt == SCHEDULER_FLEET) {
        engine->hidden_list = private_files_list(engine->app);
        if (private_files_write(engine->app, engine->config, err) < 0)
            return -1;
    }
    engine->options = (struct worker_options){
        .name = engine->name,
        .slots = slots,
        .cache_dir = engine->config->cache,
        .embedded = engine->local_hunt != SCHEDULER_FLEET,
        .quiet = true,
        .hidden_list = engine->hidden_list,
        .secrets = engine->local_hunt == SCHEDULER_FLEET ? config_secrets(engine->config) : NULL,
    };
    engine->client = embedded_client_new(engine->app, engine->local_hunt);
    if (app_check_rules(engine->app, err) < 0 ||
        worker_start(&engine->worker, engine->client, &engine->options, err) < 0)
        return -1;
    /* Otherwise the hunt would begin by saying that no worker serves it. */
    await_row(engine->app, "SELECT 1 FROM workers WHERE name = '" WORKER_PREFIX "' || ?", engine->local_hunt,
              WORKER_ARRIVAL_MS);
    return scheduler_start(&engine->scheduler, engine->app, engine->local_hunt, err);
}

int engine_start(struct engine **out, struct app *app, int64_t local_hunt, double budget_seconds, int slots,
                 struct error *err)
{
    int claim;
    if (owner_claim(&claim, app->store, local_hunt ? local_hunt : OWNER_FLEET, err) < 0)
        return -1;
    struct engine *engine = g_new(struct engine, 1);
    *engine = (struct engine){app, app_config(app), local_hunt, claim, worker_name(local_hunt)};

    /* Whatever is left of a worker, of jobs or of pools belonged to a process that was killed. */
    struct db *db = store_write(app->store);
    workers_remove(db, engine->name);
    if (local_hunt) {
        jobs_delete_all(db, local_hunt);
        hunt_resume(db, local_hunt, budget_seconds);
    } else {
        instances_withdraw_pools(db);
    }
    if (store_end(app->store, db, 0, err) < 0 || start_parts(engine, slots, err) < 0) {
        engine_stop(engine);
        return -1;
    }
    *out = engine;
    return 0;
}

int engine_wait(struct engine *engine, int64_t hunt_id, int64_t timeout_ms, struct error *err)
{
    await_row(engine->app, "SELECT 1 FROM hunts WHERE id = ? AND state <> 'running'", hunt_id, timeout_ms);
    return worker_check(engine->worker, err);
}

void engine_stop(struct engine *engine)
{
    if (!engine)
        return;
    scheduler_stop(engine->scheduler);
    if (engine->worker)
        worker_stop(engine->worker);
    if (engine->client)
        engine->client->destroy(engine->client);

    /* If this fails, the next start clears up. */
    struct error ignored;
    struct db *db = store_write(engine->app->store);
    clear_up(db, engine->local_hunt);
    store_end(engine->app->store, db, 0, &ignored);
    close(engine->claim);
    config_unref(engine->config);
    g_free(engine->name);
    g_free(engine->hidden_list);
    g_free(engine);
}
