#include "daemon/fleet/pools/demand.h"

#include "daemon/common/app/clock.h"
#include "daemon/fleet/scheduler/workers.h"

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

GArray *demand_for_workers(struct db *db, const GArray *pools, size_t most)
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
