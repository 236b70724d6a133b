#include "daemon/hunts/hunts.h"

#include "base/random.h"
#include "daemon/common/app/clock.h"
#include "daemon/common/app/events.h"
#include "daemon/hunts/jobs.h"
#include "daemon/hunts/observations.h"

enum { LEAST_RUNS_TO_FORGET = 5 };

const char *const hunt_goal_names[] = {"reproduce", "culprit", "fix", "verify", NULL};
const char *const hunt_origin_names[] = {"local", "person", "automatic", "nightly", NULL};
const char *const hunt_state_names[] = {"running", "finished", "failed", "cancelled", NULL};
const char *const hunt_phase_names[] = {
    [PHASE_REPRODUCE] = "reproduce", [PHASE_AMPLIFY] = "amplify", [PHASE_BISECT] = "bisect",
    [PHASE_PROVE] = "prove",         [PHASE_CONFIRM] = "confirm", [PHASE_MINIMISE] = "minimise",
    [PHASE_MEASURE] = "measure",     [PHASE_VERIFY] = "verify",   NULL,
};

const char *const hunt_verdict_names[] = {
    [VERDICT_INCONCLUSIVE] = "inconclusive",
    [VERDICT_NOT_REPRODUCED] = "not-reproduced",
    [VERDICT_REPRODUCED] = "reproduced",
    [VERDICT_CULPRIT] = "culprit",
    [VERDICT_RANGE] = "range",
    [VERDICT_NO_CHANGE] = "no-change",
    [VERDICT_ONE_HOST] = "one-host",
    [VERDICT_FIXED] = "fixed",
    [VERDICT_NOT_FIXED] = "not-fixed",
    [VERDICT_UNTESTABLE] = "untestable",
    NULL,
};

int hunt_goal_parse(enum plan_goal *out, const char *name, struct error *err)
{
    int goal = enum_parse(hunt_goal_names, name);
    if (goal < 0)
        return error_set(err, ERR_USAGE, "unknown goal '%s'; expected reproduce, culprit, fix or verify",
                         name);
    *out = (enum plan_goal)goal;
    return 0;
}

bool hunt_fails_at_old_end(enum plan_goal goal)
{
    return goal == GOAL_FIX || goal == GOAL_VERIFY;
}

bool hunt_read(struct hunt *h, struct db *db, int64_t id)
{
    struct db_result *row = db_query(
        db,
        "SELECT h.project_id, p.name, c.current_id, h.goal, h.origin, h.state, h.platform, h.emulated,"
        " h.emulated IS NOT NULL, h.commands, h.seed, h.revision, h.budget_seconds, h.seconds, h.runs, h.builds,"
        " h.note, h.phase, h.verdict, h.culprit, h.confidence, h.only_in_parallel, h.created_at, h.ended_at,"
        " h.spec -> 'labels', h.spec ->> 'build_on', json_array_length(h.spec, '$.build.outputs')"
        " FROM hunts h JOIN projects p ON p.id = h.project_id LEFT JOIN clusters c ON c.id = h.cluster_id"
        " WHERE h.id = ?",
        id);
    *h = (struct hunt){.id = id, .storage = row};
    if (db_next(row, &h->project_id, &h->project, &h->cluster_id, DB_ENUM(&h->goal, hunt_goal_names),
                DB_ENUM(&h->origin, hunt_origin_names), DB_ENUM(&h->state, hunt_state_names), &h->platform,
                &h->emulated, &h->emulation_chosen, &h->commands, &h->seed, &h->revision, &h->budget_seconds,
                &h->seconds, &h->runs, &h->builds, &h->note, &h->phase,
                DB_ENUM(&h->verdict, hunt_verdict_names), &h->culprit, &h->confidence, &h->only_in_parallel,
                &h->created_at, &h->ended_at, &h->labels, &h->build_on, &h->has_outputs))
        return true;
    hunt_clear(h);
    return false;
}

void hunt_clear(struct hunt *hunt)
{
    db_result_free(hunt->storage);
    *hunt = (struct hunt){0};
}

/* Digests context, which it takes, together with those members of the encoded spec. */
static char *digest_of(json_t *context, const json_t *spec, const char *const *keys)
{
    for (; *keys; keys++)
        json_array_append_new(context, json_pack("[O?]", json_object_get(spec, *keys)));
    char *digest = json_digest(context);
    json_decref(context);
    return digest;
}

static char *commands_digest(const struct hunt_order *order, const json_t *spec)
{
    static const char *const keys[] = {"source", "build",    "test",        "neighbours", "match",
                                       "labels", "build_on", "environment", NULL};
    if (order->fresh)
        return random_hex(16);
    return digest_of(json_pack("[I,s]", (json_int_t)order->project_id, order->platform), spec, keys);
}

static char *identity_digest(const struct hunt_order *order, const json_t *spec, const char *commands)
{
    static const char *const keys[] = {"profile",  "adds_stress",  "new",      "old",      "keys",
                                       "minimise", "measure_runs", "old_pins", "variable", "values",
                                       NULL};
    if (order->origin != ORIGIN_LOCAL)
        return NULL;
    return digest_of(json_pack("[s,i,s?]", commands, order->goal, order->cluster_id), spec, keys);
}

/* A night has one event for all its hunts, so those get none. */
static void add_hunt_event(struct db *db, int64_t id, const char *kind)
{
    struct db_result *row =
        db_query(db, "SELECT project_id, cluster_id FROM hunts WHERE id = ? AND origin <> 'nightly'", id);
    int64_t project_id;
    const char *cluster_id;
    if (db_next(row, &project_id, &cluster_id))
        events_append(
            db, project_id, cluster_id, kind,
            db_row(
                db,
                "SELECT id AS hunt, goal, origin, platform, verdict, culprit, confidence, note FROM hunts WHERE id = ?",
                id));
    db_result_free(row);
}

/* A test that never passed probably lacked something that its user has since installed or started, so its runs
 * are not reused. */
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
    observations_retire(db, commands, retired);
    g_free(retired);
}

int64_t hunt_create(struct db *db, const struct hunt_order *order)
{
    json_t *spec = hunt_spec_encode(order->spec);
    char *commands = commands_digest(order, spec);
    char *identity = identity_digest(order, spec, commands);
    if (order->origin == ORIGIN_LOCAL)
        forget_if_never_passed(db, commands);
    int64_t id = db_int(db, "SELECT id FROM hunts WHERE identity = ?", identity);
    if (!id) {
        id = db_insert(
            db,
            "INSERT INTO hunts (project_id, cluster_id, goal, origin, identity, platform, spec, commands,"
            " seed, budget_seconds, served_ms) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            order->project_id, order->cluster_id, hunt_goal_names[order->goal],
            hunt_origin_names[order->origin], identity, order->platform, spec, commands, g_random_int(),
            order->budget_seconds, clock_now_ms());
        add_hunt_event(db, id, "hunt-started");
    }
    g_free(identity);
    g_free(commands);
    json_decref(spec);
    return id;
}

void hunt_resume(struct db *db, int64_t id, double budget_seconds)
{
    /* People resume such a hunt after mending whatever kept it from building or running. */
    if (db_int(db, "SELECT verdict IN ('untestable', 'range') FROM hunts WHERE id = ?", id))
        observations_delete_untested(db, id);
    db_exec(
        db,
        "UPDATE hunts SET state = 'running', budget_seconds = ?, note = NULL,"
        " verdict = NULL, culprit = NULL, confidence = NULL, missing_revision = NULL, ended_at = NULL, served_ms = ? WHERE id = ?",
        budget_seconds, clock_now_ms(), id);
    hunt_replan(db, id);
}

/* A hunt of merged clusters is filed under the one that it met most often, so that it goes with that one if the
 * merge is undone. */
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

void hunt_end(struct db *db, int64_t id, enum hunt_state state, const char *note)
{
    if (!db_exec(
            db,
            "UPDATE hunts SET state = ?, note = ?, ended_at = unixepoch() WHERE id = ? AND state = 'running'",
            hunt_state_names[state], note, id))
        return;
    settle_cluster(db, id);
    /* Leased jobs are told to stop when they renew, and what they measured is kept. */
    jobs_delete_waiting(db, id);
    char *kind = g_strconcat("hunt-", hunt_state_names[state], NULL);
    add_hunt_event(db, id, kind);
    g_free(kind);
}

void hunt_finish(struct db *db, int64_t id, const struct plan_belief *belief, const char *culprit,
                 const char *note)
{
    db_exec(db,
            "UPDATE hunts SET verdict = ?, culprit = ?, confidence = ?, only_in_parallel = ? WHERE id = ?",
            hunt_verdict_names[belief->verdict], culprit, belief->confidence, belief->only_in_parallel, id);
    hunt_end(db, id, HUNT_FINISHED, note);
}

void hunt_cancel(struct db *db, int64_t id)
{
    struct db_result *hunts =
        db_query(db, "SELECT ?1 UNION ALL SELECT id FROM hunts WHERE started_with = ?1", id);
    for (int64_t each; db_next(hunts, &each);)
        hunt_end(db, each, HUNT_CANCELLED, NULL);
    db_result_free(hunts);
}

void hunt_set_started_with(struct db *db, int64_t id, int64_t first_id)
{
    db_exec(db, "UPDATE hunts SET started_with = ? WHERE id = ?", first_id, id);
}

void hunt_promote(struct db *db, int64_t id, double budget_seconds)
{
    db_exec(db, "UPDATE hunts SET origin = 'person', budget_seconds = max(budget_seconds, ?) WHERE id = ?",
            budget_seconds, id);
    hunt_replan(db, id);
}

void hunt_replan(struct db *db, int64_t id)
{
    db_exec(db, "UPDATE hunts SET revision = revision + 1 WHERE id = ?", id);
}

void hunt_replan_all(struct db *db)
{
    struct db_result *running = db_query(db, "SELECT id FROM hunts WHERE state = 'running'");
    for (int64_t id; db_next(running, &id);)
        hunt_replan(db, id);
    db_result_free(running);
}

void hunt_set_note(struct db *db, int64_t id, const char *note)
{
    db_exec(db, "UPDATE hunts SET note = ?1 WHERE id = ?2 AND state = 'running' AND note IS NOT ?1", note,
            id);
}

void hunt_set_progress(struct db *db, int64_t id, enum plan_phase phase, const json_t *belief, bool emulated)
{
    db_exec(db, "UPDATE hunts SET phase = ?, belief = ?, emulated = ?, note = NULL WHERE id = ?",
            hunt_phase_names[phase], belief, emulated, id);
}

void hunt_set_belief(struct db *db, int64_t id, const json_t *belief)
{
    db_exec(db, "UPDATE hunts SET belief = ? WHERE id = ?", belief, id);
}

void hunt_set_spec(struct db *db, int64_t id, const json_t *spec)
{
    db_exec(db, "UPDATE hunts SET spec = ?1 WHERE id = ?2 AND spec <> ?1", spec, id);
}

void hunt_adopt_cluster(struct db *db, int64_t id, int64_t signature_id)
{
    db_exec(db,
            "UPDATE hunts SET cluster_id = (SELECT cluster_id FROM signatures WHERE id = ?)"
            " WHERE id = ? AND cluster_id IS NULL",
            signature_id, id);
}

void hunt_mark_served(struct db *db, int64_t id)
{
    db_exec(db, "UPDATE hunts SET served_ms = ? WHERE id = ?", clock_now_ms(), id);
}

void hunt_charge(struct db *db, int64_t id, double seconds, int64_t runs, bool built)
{
    db_exec(db, "UPDATE hunts SET seconds = seconds + ?, runs = runs + ?, builds = builds + ? WHERE id = ?",
            seconds, runs, built, id);
    hunt_replan(db, id);
}

void hunt_delete(struct db *db, int64_t id)
{
    db_exec(db, "DELETE FROM hunts WHERE id = ?", id);
}

void hunts_scrub(struct db *db, const struct db_filter *note, const struct db_filter *belief,
                 const struct db_filter *spec)
{
    db_filter_column(db, "hunts", "note", note);
    db_filter_column(db, "hunts", "belief", belief);
    db_filter_column(db, "hunts", "spec", spec);
}
