#include "daemon/fleet/scheduler/scheduler.h"

#include <inttypes.h>

#include "base/log.h"
#include "daemon/common/app/clock.h"
#include "daemon/common/app/ticker.h"
#include "daemon/fleet/scheduler/driver.h"
#include "daemon/fleet/scheduler/queue.h"

/* Several threads, so that one hunt's slow fetch does not hold up the others. */
enum { TICK_MS = 250, PLANNING_THREADS = 4 };
/* Hunts whose revision has not changed are checked in turn, about this many in each tick. */
enum { QUIET_HUNTS_PER_TICK = 16 };

/* The hunts that ?1, a local hunt's id or SCHEDULER_FLEET, stands for. */
#define OURS "iif(?1, h.id = ?1, h.origin <> 'local')"

struct hunt_task {
    int64_t hunt_id;
    struct driver *driver;
    atomic_bool busy; /* a planning thread has it, and no other may touch the driver */
    int64_t revision, round;
};

struct scheduler {
    struct app *app;
    int64_t local_hunt;
    struct ticker *ticker;
    GThreadPool *planners;
    GHashTable *tasks; /* by hunt id; for the ticker's thread */
    int64_t round, ticks, next_tick_ms, worker_count;
    atomic_bool stopping;
};

static void free_task(void *data)
{
    struct hunt_task *task = data;
    driver_free(task->driver);
    g_free(task);
}

static void run_task(void *data, void *context)
{
    struct hunt_task *task = data;
    struct scheduler *scheduler = context;
    struct error err;
    if (!scheduler->stopping && driver_step(task->driver, &scheduler->stopping, &err) < 0)
        log_line(LOG_WARNING, "hunt %" PRId64 ": %s", task->hunt_id, err.message);
    task->busy = false;
    waker_signal(&scheduler->app->hunts_changed, NULL);
}

static void dispatch(struct scheduler *scheduler, int64_t id, int64_t revision, bool even_if_unchanged)
{
    struct hunt_task *task = g_hash_table_lookup(scheduler->tasks, &id);
    if (!task) {
        task = g_new(struct hunt_task, 1);
        *task = (struct hunt_task){id, driver_new(scheduler->app, id), .revision = -1};
        g_hash_table_insert(scheduler->tasks, &task->hunt_id, task);
    }
    task->round = scheduler->round;
    if (even_if_unchanged)
        task->revision = -1;
    if (task->busy || task->revision == revision)
        return;
    task->revision = revision;
    task->busy = true;
    g_thread_pool_push(scheduler->planners, task, NULL);
}

static gboolean has_ended(void *id, void *data, void *context)
{
    const struct hunt_task *task = data;
    return task->round != ((struct scheduler *)context)->round && !task->busy;
}

/* Only for the fleet: a local hunt's worker is in this process, so it cannot go quiet and leave jobs behind. */
static int reclaim_jobs(struct scheduler *scheduler, struct error *err)
{
    struct store *store = scheduler->app->store;
    struct config *config = app_config(scheduler->app);
    struct db *db = store_write(store);
    queue_reclaim(db, config);
    config_unref(config);
    return store_end(store, db, 0, err);
}

static int run_round(void *data, const atomic_bool *stopping, struct error *err)
{
    struct scheduler *scheduler = data;
    struct app *app = scheduler->app;
    bool tick = clock_now_ms() >= scheduler->next_tick_ms;
    if (tick)
        scheduler->next_tick_ms = clock_now_ms() + TICK_MS;
    if (tick && !scheduler->local_hunt && reclaim_jobs(scheduler, err) < 0)
        return -1;

    struct db *db = store_read(app->store);
    struct db_result *hunts =
        db_query(db,
                 "SELECT id, revision FROM hunts h INDEXED BY hunts_in_turn WHERE state = 'running' AND " OURS
                 " ORDER BY +id",
                 scheduler->local_hunt);
    struct db_result *waiting = queue_hosts_to_wake(db);
    int64_t worker_count = db_int(db, "SELECT count(*) FROM workers");
    int rc = store_end(app->store, db, 0, err);
    if (rc == 0) {
        scheduler->round++;
        for (const char *host; db_next(waiting, &host);)
            waker_signal(&app->jobs_waiting, host);
        int64_t turns = 1 + (int64_t)db_result_size(hunts) / QUIET_HUNTS_PER_TICK;
        scheduler->ticks += tick;
        for (int64_t id, revision, i = 0; db_next(hunts, &id, &revision); i++)
            dispatch(scheduler, id, revision,
                     (tick && (scheduler->ticks + i) % turns == 0) ||
                         worker_count != scheduler->worker_count);
        scheduler->worker_count = worker_count;
        g_hash_table_foreach_remove(scheduler->tasks, has_ended, scheduler);
    }
    db_result_free(waiting);
    db_result_free(hunts);
    return rc;
}

/* Workers could not renew while no daemon ran. */
static int extend_leases(struct app *app, struct error *err)
{
    struct config *config = app_config(app);
    struct db *db = store_write(app->store);
    leases_extend_all(db, clock_now_ms() + queue_lease_ms(config));
    workers_mark_busy_seen(db);
    config_unref(config);
    return store_end(app->store, db, 0, err);
}

int scheduler_start(struct scheduler **out, struct app *app, int64_t local_hunt, struct error *err)
{
    if (!local_hunt && extend_leases(app, err) < 0)
        return -1;
    struct scheduler *scheduler = g_new(struct scheduler, 1);
    *scheduler = (struct scheduler){
        .app = app,
        .local_hunt = local_hunt,
        .planners = g_thread_pool_new(run_task, scheduler, local_hunt ? 1 : PLANNING_THREADS, TRUE, NULL),
        .tasks = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_task),
    };
    scheduler->ticker = ticker_start("scheduler", TICK_MS, &app->hunts_changed, run_round, scheduler);
    *out = scheduler;
    return 0;
}

void scheduler_stop(struct scheduler *scheduler)
{
    if (!scheduler)
        return;
    scheduler->stopping = true;
    ticker_stop(scheduler->ticker);
    g_thread_pool_free(scheduler->planners, FALSE, TRUE);
    g_hash_table_unref(scheduler->tasks);
    g_free(scheduler);
}
