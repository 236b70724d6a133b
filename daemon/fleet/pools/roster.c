#include "daemon/fleet/pools/roster.h"

#include "base/duration.h"
#include "base/log.h"
#include "daemon/common/app/clock.h"
#include "daemon/common/tokens/tokens.h"
#include "daemon/fleet/pools/definitions.h"
#include "daemon/fleet/scheduler/fleet.h"

#define TOKEN_NAME_PREFIX "pool worker "

enum {
    FIRST_RETRY_MS = 2000,
    MAX_RETRY_DOUBLINGS = 9,
    MAX_STOP_FAILURES = 10,
    EXIT_TIME_MS = 2000, /* for a foreground worker to end by itself */
};

void roster_publish(struct db *db, const json_t *pools)
{
    json_t *digests = json_object();
    const char *name;
    json_t *pool;
    json_object_foreach ((json_t *)pools, name, pool) {
        char *digest = json_digest(pool);
        json_object_set_new(digests, name, json_string(digest));
        g_free(digest);
    }
    db_exec(db, "DELETE FROM pools WHERE (name, digest) NOT IN (SELECT key, value FROM json_each(?))",
            digests);
    json_object_foreach ((json_t *)pools, name, pool)
        JSON_EACH (platform, json_object_get(pool, "platforms")) {
            json_t *offer = pool_offer(pool, json_string_value(platform));
            db_exec(db,
                    "INSERT OR IGNORE INTO pools (name, platform, offer, most_workers, slots, digest)"
                    " VALUES (?, ?, ?, ?, ?, ?)",
                    name, json_string_value(platform), offer, json_get_int(pool, "workers", 0),
                    json_get_int(pool, "slots", 0), json_get_text(digests, name, ""));
            json_decref(offer);
        }
    json_decref(digests);
}

char *roster_enrol(struct db *db, const char *worker, const json_t *place, const json_t *pool,
                   const json_t *variables)
{
    char *token_name = g_strconcat(TOKEN_NAME_PREFIX, worker, NULL);
    int64_t token_id;
    char *token = token_create(&token_id, db, ROLE_WORKER, json_get_text(pool, "project", NULL), token_name);
    db_exec(db,
            "INSERT INTO pool_workers (name, pool, platform, slots, token_id, state, stop, variables, due_ms)"
            " VALUES (?, ?, ?, ?, ?, 'starting', ?, ?, ?)",
            worker, json_get_text(place, "name", ""), json_get_text(place, "platform", ""),
            json_get_int(pool, "slots", 0), token_id, json_get_text(pool, "stop", NULL), variables,
            clock_now_ms() + (int64_t)(json_get_real(pool, "arrival", 0) * 1000));
    g_free(token_name);
    return token;
}

json_t *roster_list(struct db *db)
{
    return db_rows(db,
                   "SELECT name, pool, state, stop IS NULL AS foreground, offer IS NOT NULL AS arrived,"
                   " name IN (SELECT name FROM workers) AS present, due_ms <= ? AS due,"
                   " (pool, platform) IN (SELECT name, platform FROM pools) AS wanted FROM pool_workers",
                   clock_now_ms());
}

void roster_expect(struct db *db, const char *worker)
{
    db_exec(db, "UPDATE pool_workers SET state = 'expected' WHERE name = ?", worker);
}

void roster_welcome(struct db *db, const char *worker)
{
    json_t *row =
        db_row(db,
               "SELECT w.offer AS \"offer:json\", w.pool, w.platform, p.offer ->> 'project' AS project,"
               " p.offer ->> '$.platforms[0].emulated' AS \"emulated:bool\","
               " p.offer -> 'labels' AS \"labels:json\" FROM pool_workers w"
               " JOIN pools p ON p.name = w.pool AND p.platform = w.platform WHERE w.name = ?",
               worker);
    const json_t *offer = json_object_get(row, "offer");
    if (fleet_fit(offer, row)) {
        db_exec(db, "UPDATE pool_workers SET state = 'working' WHERE name = ?", worker);
        db_exec(db,
                "UPDATE pools SET failures = 0, problem = NULL, retry_ms = 0 WHERE name = ? AND platform = ?",
                json_get_text(row, "pool", ""), json_get_text(row, "platform", ""));
    } else {
        const json_t *first = json_array_get(json_object_get(offer, "platforms"), 0);
        char *problem = g_strdup_printf("the worker that came does not fit the pool: it serves %s%s",
                                        json_get_text(first, "name", "nothing"),
                                        json_get_bool(first, "emulated") ? ", emulated" : "");
        roster_retire(db, worker, problem);
        g_free(problem);
    }
    json_decref(row);
}

/* Workers that fail during one pause count as one failure. */
static void back_off(struct db *db, const char *worker, const char *problem)
{
    json_t *pool = db_row(db,
                          "UPDATE pools SET problem = ?1, retry_ms = ?2 + (?3 << min(failures, ?4)),"
                          " failures = failures + 1 WHERE retry_ms <= ?2"
                          " AND (name, platform) = (SELECT pool, platform FROM pool_workers WHERE name = ?5)"
                          " RETURNING name, platform, (retry_ms - ?2) / 1000 AS pause_s",
                          problem, clock_now_ms(), FIRST_RETRY_MS, MAX_RETRY_DOUBLINGS, worker);
    char *pause = duration_format(json_get_real(pool, "pause_s", 0));
    if (pool)
        log_line(LOG_WARNING, "the pool %s is backing off for %s on %s: %s", json_get_text(pool, "name", ""),
                 pause, json_get_text(pool, "platform", ""), problem);
    g_free(pause);
    json_decref(pool);
}

void roster_retire(struct db *db, const char *worker, const char *problem)
{
    if (problem)
        back_off(db, worker, problem);
    token_revoke(db, db_int(db,
                            "UPDATE pool_workers SET state = 'stopping', due_ms = ? + iif(stop IS NULL, ?, 0)"
                            " WHERE name = ? RETURNING token_id",
                            clock_now_ms(), EXIT_TIME_MS, worker));
    fleet_remove(db, worker);
}

void roster_stopped(struct db *db, const char *worker, const char *problem)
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
    /* Or they would soon be all that a list of tokens shows. */
    db_exec(db,
            "DELETE FROM tokens WHERE revoked_at < unixepoch() - ? AND name GLOB '" TOKEN_NAME_PREFIX "*'",
            SECONDS_PER_DAY);
}
