#include "daemon/fleet/pools/instances.h"

#include "base/duration.h"
#include "base/log.h"
#include "daemon/common/app/clock.h"
#include "daemon/common/tokens/tokens.h"
#include "daemon/fleet/scheduler/workers.h"

#define TOKEN_NAME_PREFIX "pool worker "

enum {
    FIRST_RETRY_MS = 2000,
    MAX_RETRY_DOUBLINGS = 9,
    MAX_STOP_FAILURES = 10,
    EXIT_TIME_MS = 2000, /* for a foreground worker to end by itself */
};

static const char *const state_names[] = {"starting", "expected", "working", "stopping", NULL};

/* What a worker of the pool will offer. */
static json_t *pool_offer(const struct pool *pool, const char *platform)
{
    return json_pack("{s:[{s:s,s:b}],s:O,s:b,s:s?}", "platforms", "name", platform, "emulated",
                     pool->emulated, "labels", pool->labels, "can_build", true, "project", pool->project);
}

void instances_publish_pools(struct db *db, const GArray *pools)
{
    json_t *names = json_array();
    ARRAY_EACH (const struct pool, pool, pools) {
        char *digest = json_digest(pool->written);
        db_exec(db, "DELETE FROM pools WHERE name = ? AND digest <> ?", pool->name, digest);
        JSON_EACH (platform, pool->platforms) {
            json_t *offer = pool_offer(pool, json_string_value(platform));
            db_exec(db,
                    "INSERT OR IGNORE INTO pools (name, platform, offer, most_workers, slots, digest)"
                    " VALUES (?, ?, ?, ?, ?, ?)",
                    pool->name, json_string_value(platform), offer, pool->workers, pool->slots, digest);
            json_decref(offer);
        }
        json_array_append_new(names, json_string(pool->name));
        g_free(digest);
    }
    db_exec(db, "DELETE FROM pools WHERE name NOT IN (SELECT value FROM json_each(?))", names);
    json_decref(names);
}

void instances_withdraw_pools(struct db *db)
{
    db_exec(db, "DELETE FROM pools");
}

struct db_result *instances_list(struct db *db)
{
    return db_query(db,
                    "SELECT name, state, stop IS NULL, offer IS NOT NULL, name IN (SELECT name FROM workers),"
                    " due_ms <= ?, (pool, platform) IN (SELECT name, platform FROM pools) FROM pool_workers",
                    clock_now_ms());
}

bool instances_next(struct instance *out, struct db_result *rows)
{
    return db_next(rows, &out->name, DB_ENUM(&out->state, state_names), &out->foreground, &out->arrived,
                   &out->present, &out->due, &out->wanted);
}

char *instance_add(struct db *db, const char *worker, const struct pool *pool, const char *platform,
                   const json_t *variables)
{
    char *token_name = g_strconcat(TOKEN_NAME_PREFIX, worker, NULL);
    int64_t token_id;
    char *token = token_create(&token_id, db, ROLE_WORKER, pool->project, token_name);
    db_exec(db,
            "INSERT INTO pool_workers (name, pool, platform, slots, token_id, state, stop, variables, due_ms)"
            " VALUES (?, ?, ?, ?, ?, 'starting', ?, ?, ?)",
            worker, pool->name, platform, pool->slots, token_id, pool->stop, variables,
            clock_now_ms() + (int64_t)(pool->arrival_s * 1000));
    g_free(token_name);
    return token;
}

void instance_expect(struct db *db, const char *worker)
{
    db_exec(db, "UPDATE pool_workers SET state = 'expected' WHERE name = ?", worker);
}

void instance_admit(struct db *db, const char *worker)
{
    json_t *row = db_row(db,
                         "SELECT w.offer AS \"offer:json\", w.platform, p.offer ->> 'project' AS project,"
                         " p.offer ->> '$.platforms[0].emulated' AS \"emulated:bool\","
                         " p.offer -> 'labels' AS \"labels:json\" FROM pool_workers w"
                         " JOIN pools p ON p.name = w.pool AND p.platform = w.platform WHERE w.name = ?",
                         worker);
    const json_t *offer = json_object_get(row, "offer");
    struct job_needs needs = job_needs_decode(row);
    if (offer_fits(offer, &needs)) {
        db_exec(db, "UPDATE pool_workers SET state = 'working' WHERE name = ?", worker);
        db_exec(db,
                "UPDATE pools SET failures = 0, problem = NULL, retry_ms = 0"
                " WHERE (name, platform) = (SELECT pool, platform FROM pool_workers WHERE name = ?)",
                worker);
    } else {
        struct worker_offer came = {0};
        struct offered_platform first = {.name = "nothing"};
        record_decode(&came, worker_offer_fields, offer);
        record_decode(&first, offered_platform_fields, json_array_get(came.platforms, 0));
        char *problem = g_strdup_printf("the worker that came does not fit the pool: it serves %s%s",
                                        first.name, first.emulated ? ", emulated" : "");
        instance_retire(db, worker, problem);
        g_free(problem);
    }
    json_decref(row);
}

/* Workers that fail during one pause count as one failure. */
static void back_off(struct db *db, const char *worker, const char *problem)
{
    struct db_result *rows =
        db_query(db,
                 "UPDATE pools SET problem = ?1, retry_ms = ?2 + (?3 << min(failures, ?4)),"
                 " failures = failures + 1 WHERE retry_ms <= ?2"
                 " AND (name, platform) = (SELECT pool, platform FROM pool_workers WHERE name = ?5)"
                 " RETURNING name, platform, (retry_ms - ?2) / 1000",
                 problem, clock_now_ms(), FIRST_RETRY_MS, MAX_RETRY_DOUBLINGS, worker);
    const char *pool, *platform;
    double pause_s;
    if (db_next(rows, &pool, &platform, &pause_s)) {
        char *pause = duration_format(pause_s);
        log_line(LOG_WARNING, "the pool %s is backing off for %s on %s: %s", pool, pause, platform, problem);
        g_free(pause);
    }
    db_result_free(rows);
}

void instance_retire(struct db *db, const char *worker, const char *problem)
{
    if (problem)
        back_off(db, worker, problem);
    token_revoke(db, db_int(db,
                            "UPDATE pool_workers SET state = 'stopping', due_ms = ? + iif(stop IS NULL, ?, 0)"
                            " WHERE name = ? RETURNING token_id",
                            clock_now_ms(), EXIT_TIME_MS, worker));
    workers_remove(db, worker);
}

void instance_stopped(struct db *db, const char *worker, const char *problem)
{
    if (problem) {
        bool again = db_exec(db,
                             "UPDATE pool_workers SET due_ms = ? + (? << stop_failures),"
                             " stop_failures = stop_failures + 1 WHERE name = ? AND stop_failures < ?",
                             clock_now_ms(), FIRST_RETRY_MS, worker, MAX_STOP_FAILURES);
        log_line(LOG_WARNING, "cannot stop %s (%s): %s", worker, again ? "trying again" : "giving up",
                 problem);
        if (again)
            return;
    }
    db_exec(db, "DELETE FROM pool_workers WHERE name = ?", worker);
    /* Old tokens of pools would soon fill the list of tokens. */
    tokens_delete_revoked(db, TOKEN_NAME_PREFIX "*", SECONDS_PER_DAY);
}
