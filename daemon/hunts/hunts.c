#include "daemon/hunts/hunts.h"

#include <string.h>

#include "base/random.h"
#include "daemon/common/app/clock.h"
#include "daemon/common/app/events.h"

enum { LEAST_RUNS_TO_FORGET = 5 };

static const char *const goal_names[] = {
    [GOAL_REPRODUCE] = "reproduce", [GOAL_CULPRIT] = "culprit", [GOAL_FIX] = "fix", [GOAL_VERIFY] = "verify"};
static const char *const origin_names[] = {[ORIGIN_LOCAL] = "local",
                                           [ORIGIN_PERSON] = "person",
                                           [ORIGIN_AUTOMATIC] = "automatic",
                                           [ORIGIN_NIGHTLY] = "nightly"};

const char *hunt_goal_name(enum plan_goal goal)
{
    return goal_names[goal];
}

int hunt_goal_parse(enum plan_goal *out, const char *name, struct error *err)
{
    for (size_t goal = 0; goal < G_N_ELEMENTS(goal_names); goal++)
        if (strcmp(name, goal_names[goal]) == 0) {
            *out = (enum plan_goal)goal;
            return 0;
        }
    return error_set(err, ERR_USAGE, "unknown goal '%s'; expected reproduce, culprit, fix or verify", name);
}

bool hunt_fails_at_old_end(const char *goal)
{
    return strcmp(goal, goal_names[GOAL_FIX]) == 0 || strcmp(goal, goal_names[GOAL_VERIFY]) == 0;
}

const char *hunt_failing_end(const char *goal, const json_t *ends)
{
    return hunt_fails_at_old_end(goal) ? json_string_value(json_array_get(json_object_get(ends, "old"), 0))
                                       : json_get_text(ends, "new", NULL);
}

/* Of context, which it takes, and of those keys of the spec. */
static char *digest_of(json_t *context, const json_t *spec, const char *const *keys)
{
    for (; *keys; keys++)
        json_array_append_new(context, json_pack("[O?]", json_object_get(spec, *keys)));
    char *digest = json_digest(context);
    json_decref(context);
    return digest;
}

static char *commands_digest(const struct hunt_order *order)
{
    static const char *const keys[] = {"source", "build",    "test",        "neighbours", "match",
                                       "labels", "build_on", "environment", NULL};
    if (order->fresh)
        return random_hex(16);
    return digest_of(json_pack("[I,s]", (json_int_t)order->project_id, order->platform), order->spec, keys);
}

static char *identity_digest(const struct hunt_order *order, const char *commands)
{
    static const char *const keys[] = {"profile", "new", "old", "keys", "minimise", "measure_runs", NULL};
    if (order->origin != ORIGIN_LOCAL)
        return NULL;
    return digest_of(json_pack("[s,i,s?]", commands, order->goal, order->cluster_id), order->spec, keys);
}

/* A night has one event for all its hunts. */
static void add_hunt_event(struct db *db, int64_t id, const char *kind)
{
    json_t *hunt =
        db_row(db,
               "SELECT project_id, cluster_id, id AS hunt, goal, origin, platform, verdict, culprit,"
               " confidence, note FROM hunts WHERE id = ? AND origin <> 'nightly'",
               id);
    if (!hunt)
        return;
    json_t *detail = json_copy(hunt);
    json_object_del(detail, "project_id");
    json_object_del(detail, "cluster_id");
    events_append(db, json_get_int(hunt, "project_id", 0), json_get_text(hunt, "cluster_id", NULL), kind,
                  detail);
    json_decref(hunt);
}

/* A test that never passed probably lacked something, which its user has since installed or started. */
static void forget_if_never_passed(struct db *db, const char *commands)
{
    if (!db_int(
            db,
            "SELECT sum(runs) >= ?2 AND sum(passes) = 0 AND NOT EXISTS"
            " (SELECT 1 FROM hunts WHERE state = 'running' AND commands = ?1) FROM observations WHERE commands = ?1",
            commands, LEAST_RUNS_TO_FORGET))
        return;
    char *retired = random_hex(16);
    db_exec(db, "UPDATE hunts SET identity = NULL, commands = ? WHERE commands = ?", retired, commands);
    db_exec(db, "UPDATE observations SET commands = ? WHERE commands = ?", retired, commands);
    g_free(retired);
}

int64_t hunt_create(struct db *db, const struct hunt_order *order)
{
    char *commands = commands_digest(order);
    char *identity = identity_digest(order, commands);
    if (order->origin == ORIGIN_LOCAL)
        forget_if_never_passed(db, commands);
    int64_t id = db_int(db, "SELECT id FROM hunts WHERE identity = ?", identity);
    if (!id) {
        id = db_insert(
            db,
            "INSERT INTO hunts (project_id, cluster_id, goal, origin, identity, platform, spec, commands,"
            " seed, budget_seconds, served_ms) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            order->project_id, order->cluster_id, goal_names[order->goal], origin_names[order->origin],
            identity, order->platform, order->spec, commands, g_random_int(), order->budget_seconds,
            clock_now_ms());
        add_hunt_event(db, id, "hunt-started");
    }
    g_free(identity);
    g_free(commands);
    return id;
}

void hunt_resume(struct db *db, int64_t id, double budget_seconds)
{
    /* People resume such a hunt after mending whatever kept it from building or running. */
    db_exec(db,
            "DELETE FROM observations WHERE hunt_id = ?1 AND status <> 'ran' AND"
            " (SELECT verdict FROM hunts WHERE id = ?1) IN ('untestable', 'range')",
            id);
    db_exec(
        db,
        "UPDATE hunts SET state = 'running', budget_seconds = ?, revision = revision + 1, note = NULL,"
        " verdict = NULL, culprit = NULL, confidence = NULL, missing_revision = NULL, ended_at = NULL, served_ms = ? WHERE id = ?",
        budget_seconds, clock_now_ms(), id);
}

/* A hunt of merged clusters was about the one that it met most often, and goes with it if they part. */
static void settle_cluster(struct db *db, int64_t id)
{
    db_exec(
        db,
        "UPDATE hunts SET cluster_id = coalesce((SELECT s.home_id FROM observations o"
        " CROSS JOIN failures f ON f.observation_id = o.id CROSS JOIN signatures s ON s.id = f.signature_id"
        " WHERE o.hunt_id = ?1 AND +s.cluster_id = (SELECT current_id FROM clusters WHERE id = hunts.cluster_id)"
        " GROUP BY s.id ORDER BY count(*) DESC, s.id LIMIT 1), cluster_id) WHERE id = ?1",
        id);
}

void hunt_note_missing(struct db *db, int64_t id, const char *revision)
{
    db_exec(db, "UPDATE hunts SET missing_revision = ? WHERE id = ?", revision, id);
}

void hunt_end(struct db *db, int64_t id, const char *state, const char *note)
{
    if (!db_exec(
            db,
            "UPDATE hunts SET state = ?, note = ?, ended_at = unixepoch() WHERE id = ? AND state = 'running'",
            state, note, id))
        return;
    settle_cluster(db, id);
    /* Leased jobs are told to stop when they renew, and what they measured is kept. */
    db_exec(db, "DELETE FROM jobs WHERE hunt_id = ? AND lease IS NULL", id);
    char *kind = g_strconcat("hunt-", state, NULL);
    add_hunt_event(db, id, kind);
    g_free(kind);
}
