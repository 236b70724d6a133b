#include "daemon/fleet/pools/demand.h"

#include "daemon/common/app/clock.h"
#include "daemon/fleet/scheduler/fleet.h"
#include "daemon/fleet/scheduler/queue.h"

/* `free` is the slots on their way. After a failure, one worker tries alone. */
static json_t *list_pools(struct db *db)
{
    return db_rows(
        db,
        "SELECT p.name, p.platform, p.offer AS \"offer:json\", p.slots,"
        " coalesce(sum(w.slots) FILTER (WHERE w.offer IS NULL AND w.state <> 'stopping'), 0) AS free,"
        " iif(p.retry_ms > ?, 0, min(p.most_workers - count(w.name), iif(p.failures,"
        "  1 - count(*) FILTER (WHERE w.state IN ('starting', 'expected')), p.most_workers))) AS room"
        " FROM pools p LEFT JOIN pool_workers w ON w.pool = p.name AND w.platform = p.platform"
        " GROUP BY 1, 2 ORDER BY 1, 2",
        clock_now_ms());
}

static json_t *list_idle(struct db *db)
{
    return db_rows(db,
                   "SELECT offer AS \"offer:json\", sum(slots - " FLEET_BUSY_SLOTS ") AS free FROM workers w"
                   " WHERE faults = 0 GROUP BY offer");
}

static void add_to(json_t *row, const char *key, int64_t amount)
{
    json_object_set_new(row, key, json_integer(json_get_int(row, key, 0) + amount));
}

/* Gives the jobs that the free slots of these sources leave over. */
static int64_t fill_free_slots(json_t *sources, const json_t *needs, int64_t jobs)
{
    JSON_EACH (source, sources) {
        if (!fleet_fit(json_object_get(source, "offer"), needs))
            continue;
        int64_t taken = CLAMP(json_get_int(source, "free", 0), 0, jobs);
        add_to(source, "free", -taken);
        jobs -= taken;
    }
    return jobs;
}

static json_t *pool_with_room(json_t *pools, const json_t *needs)
{
    JSON_EACH (pool, pools)
        if (json_get_int(pool, "room", 0) > 0 && fleet_fit(json_object_get(pool, "offer"), needs))
            return pool;
    return NULL;
}

static void order_workers(json_t *starts, size_t most, json_t *pools, const json_t *needs, int64_t jobs)
{
    json_t *pool;
    while ((jobs = fill_free_slots(pools, needs, jobs)) > 0 && json_array_size(starts) < most &&
           (pool = pool_with_room(pools, needs))) {
        add_to(pool, "room", -1);
        add_to(pool, "free", json_get_int(pool, "slots", 1));
        json_array_append(starts, pool);
    }
}

json_t *demand_for_workers(struct db *db, size_t most)
{
    json_t *starts = json_array(), *pools = list_pools(db), *idle = NULL;
    json_t *waiting = !json_array_size(pools)
                          ? NULL
                          : db_rows(db, "SELECT needs AS \"needs:json\", count(*) AS jobs FROM jobs j"
                                        " WHERE lease IS NULL AND NOT " JOB_NAMES_HOST " AND " JOB_IS_READY
                                        " GROUP BY needs ORDER BY min(id)");
    JSON_EACH (kind, waiting) {
        const json_t *needs = json_object_get(kind, "needs");
        if (!pool_with_room(pools, needs))
            continue;
        idle = idle ? idle : list_idle(db);
        order_workers(starts, most, pools, needs,
                      fill_free_slots(idle, needs, json_get_int(kind, "jobs", 0)));
    }
    json_decref(idle);
    json_decref(waiting);
    json_decref(pools);
    return starts;
}
