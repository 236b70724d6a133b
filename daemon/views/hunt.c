#include "daemon/views/hunt.h"

#include <math.h>
#include <string.h>

#include "base/record.h"
#include "core/rate.h"
#include "daemon/hunts/hunts.h"
#include "daemon/hunts/recipe.h"
#include "daemon/hunts/wording.h"

enum { LEAST_REPLAY_RUNS = 20, DEFAULT_REPLAY_RUNS = 100, MAX_REPLAY_RUNS = 100000 };
/* A pasted command should hit about this often, so that it almost never shows nothing. */
static const double HITS_PER_REPLAY = 6;

void rate_annotate(json_t *row)
{
    int64_t hits = json_get_int(row, "hits", 0);
    struct rate rate = rate_of(hits, hits + json_get_int(row, "passes", 0));
    json_object_update_new(row,
                           json_pack("{s:f,s:[f,f]}", "rate", rate.value, "interval", rate.low, rate.high));
}

static json_t *measured_rates(struct db *db, int64_t id)
{
    json_t *rates =
        db_rows(db,
                "SELECT commit_id AS \"commit\", platform, emulated AS \"emulated:bool\", scenario,"
                " stress AS \"stress:json\", variant AS \"variant:json\", hits + passes + others AS runs,"
                " hits, passes, others, seconds, 1 AS \"unbiased:bool\""
                " FROM rerun_rates WHERE hunt_id = ? ORDER BY hits / seconds DESC",
                id);
    JSON_EACH (row, rates)
        rate_annotate(row);
    return rates;
}

static bool agree_on(const json_t *one, const json_t *other, const char *key)
{
    const json_t *value = json_object_get(one, key), *rival = json_object_get(other, key);
    return value == rival || json_equal(value, rival);
}

static bool same_conditions(const json_t *rate, const json_t *other)
{
    return agree_on(rate, other, "platform") && agree_on(rate, other, "emulated") &&
           agree_on(rate, other, "stress");
}

/* A scenario less all its settings is no stress. Of rates that are one question, the largest sample stands. */
static bool is_outweighed(const json_t *rates, size_t index)
{
    const json_t *rate = json_array_get(rates, index), *variant = json_object_get(rate, "variant");
    JSON_EACH (other, rates)
        if (other_index != index && same_conditions(rate, other) && agree_on(rate, other, "commit") &&
            agree_on(variant, json_object_get(other, "variant"), "neighbours") &&
            agree_on(variant, json_object_get(other, "variant"), "apart") &&
            json_get_int(other, "runs", 0) >= json_get_int(rate, "runs", 0))
            return true;
    return false;
}

static bool is_covered(const json_t *rates, const json_t *rate, bool at_any_commit)
{
    JSON_EACH (other, rates)
        if (same_conditions(rate, other) && (at_any_commit || agree_on(rate, other, "commit")))
            return true;
    return false;
}

void rates_gather(json_t *rates, const json_t *hunt)
{
    json_t *earlier = json_copy(rates);
    JSON_EACH (rate, json_object_get(hunt, "rates"))
        if (!is_covered(earlier, rate, strcmp(json_get_text(hunt, "origin", ""), "nightly") == 0))
            json_array_append(rates, rate);
    json_decref(earlier);
}

static const char *failing_end(const json_t *hunt)
{
    return hunt_failing_end(enum_parse(hunt_goal_names, json_get_text(hunt, "goal", "")), hunt);
}

/* For a hunt that ended with no measurement: all runs of that variant or, if none hit, of every variant. */
static json_t *pooled_rate(struct db *db, const json_t *hunt)
{
    json_t *row = db_row(
        db,
        "SELECT coalesce(sum(runs), 0) AS runs, coalesce(sum(hits), 0) AS hits,"
        " coalesce(sum(passes), 0) AS passes, coalesce(sum(runs - hits - passes), 0) AS others,"
        " NOT ?4 AS \"unbiased:bool\" FROM hunt_evidence WHERE for_hunt = ?1 AND commit_id IS ?2"
        " AND emulated = ?5 AND status = 'ran' AND (NOT ?4 OR json_remove(probe -> 'variant', '$.seed') = ?3)",
        json_get_int(hunt, "id", 0), failing_end(hunt), json_object_get(hunt, "variant"),
        json_get_bool(hunt, "reproduced"), json_get_bool(hunt, "emulated"));
    rate_annotate(row);
    return row;
}

static json_t *best_rate(struct db *db, const json_t *hunt)
{
    JSON_EACH (rate, json_object_get(hunt, "rates"))
        if (agree_on(rate, hunt, "variant") &&
            g_strcmp0(json_get_text(rate, "commit", NULL), failing_end(hunt)) == 0)
            return json_copy(rate);
    return pooled_rate(db, hunt);
}

/* The signature that hit most often, for a command that has no database to tell it by. A job's name is part of a
 * signature only if the run printed nothing. */
static json_t *commonest_hit(struct db *db, const json_t *hunt)
{
    return db_row(
        db,
        "SELECT key, collected, iif(instr(unzstd(excerpt), 'no output from ' || job), job, NULL) AS job"
        " FROM (SELECT s.key, min(f.evidence_id) AS evidence_id FROM hunt_evidence o"
        "  JOIN failures f ON f.observation_id = o.id JOIN signatures s ON s.id = f.signature_id"
        "  WHERE o.for_hunt = ? AND +s.cluster_id = o.cluster_id GROUP BY 1 ORDER BY count(*) DESC LIMIT 1)"
        " JOIN evidence e ON e.id = evidence_id",
        json_get_int(hunt, "id", 0));
}

/* With no measurement, the search's estimate rests on more runs than the failing end has had. */
static int64_t replay_runs(const json_t *hunt)
{
    const json_t *best = json_object_get(hunt, "best");
    const char *estimate = hunt_fails_at_old_end(enum_parse(hunt_goal_names, json_get_text(hunt, "goal", "")))
                               ? "rate_before"
                               : "rate_after";
    double rate =
        json_get_bool(best, "unbiased") ? json_get_real(best, "rate", 0) : json_get_real(hunt, estimate, 0);
    double runs = rate > 0 ? 10 * ceil(HITS_PER_REPLAY / rate / 10) : DEFAULT_REPLAY_RUNS;
    return (int64_t)CLAMP(runs, LEAST_REPLAY_RUNS, MAX_REPLAY_RUNS);
}

static void add_command(json_t *hunt, struct db *db)
{
    struct hit_filter filter = {.match = json_get_text(hunt, "match", NULL)};
    json_t *hit = filter.match ? NULL : commonest_hit(db, hunt);
    if (hit)
        filter = (struct hit_filter){.signature = json_get_text(hit, "key", NULL),
                                     .test_name = json_get_text(hunt, "test", NULL),
                                     .job_name = json_get_text(hit, "job", NULL),
                                     .collected = json_get_bool(hit, "collected")};
    char *command =
        recipe_command(json_object_get(hunt, "recipe"), failing_end(hunt), &filter, replay_runs(hunt));
    json_object_set_new(hunt, "command", json_text(command));
    g_free(command);
    json_decref(hit);
}

/* Those of the hunt's own runs, and those of earlier hunts at the commit whose fix is in question. */
static json_t *other_failures(struct db *db, const json_t *hunt)
{
    bool about_fix = hunt_fails_at_old_end(enum_parse(hunt_goal_names, json_get_text(hunt, "goal", "")));
    return db_rows(
        db,
        "SELECT s.cluster_id AS cluster, min(s.line) AS signature, count(*) AS failures, min(t.name) AS test,"
        " coalesce(max(relation = 'own' AND f.commit_id = ?3), 0) AS \"still_fails:bool\""
        " FROM hunt_evidence o CROSS JOIN hunt_failures f ON f.for_hunt = o.for_hunt AND f.observation_id = o.id"
        " CROSS JOIN signatures s ON s.id = f.signature_id LEFT JOIN tests t ON t.id = f.test_id"
        " WHERE o.for_hunt = ?1 AND (o.hunt_id = ?1 OR o.commit_id = ?3)"
        " AND (+s.cluster_id IS NOT ?2 OR relation = 'own') GROUP BY 1 ORDER BY 5 DESC, 3 DESC LIMIT 10",
        json_get_int(hunt, "id", 0), json_get_text(hunt, "cluster", NULL),
        about_fix ? json_get_text(hunt, "new", NULL) : NULL);
}

static void add_outcome(json_t *hunt, struct db *db)
{
    int64_t id = json_get_int(hunt, "id", 0);
    json_t *rates = measured_rates(db, id);
    json_object_set_new(hunt, "rates", rates);
    json_object_set_new(hunt, "best", best_rate(db, hunt));
    for (size_t i = json_array_size(rates); i-- > 0;)
        if (is_outweighed(rates, i))
            json_array_remove(rates, i);
    JSON_EACH (rate, rates)
        json_object_del(rate, "variant");
    json_object_del(json_object_get(hunt, "best"), "variant");
    json_object_set_new(hunt, "other_failures", other_failures(db, hunt));
    json_object_set_new(
        hunt, "files",
        db_rows(db,
                "SELECT f.id, f.name, f.size FROM observations o"
                " JOIN run_files f ON f.observation_id = o.id WHERE o.hunt_id = ? ORDER BY f.id",
                id));
    if (json_object_get(hunt, "recipe") && json_get_bool(hunt, "reproduced"))
        add_command(hunt, db);
}

#define SUMMARY_COLUMNS                                                                                         \
    "h.id, p.name AS project, c.current_id AS cluster,"                                                         \
    " (SELECT line FROM signatures WHERE cluster_id = c.current_id ORDER BY failures DESC, line) AS signature," \
    " h.goal, h.origin, h.platform, h.emulated AS \"emulated:bool\", h.state, h.note, h.phase, h.verdict,"      \
    " h.culprit, h.confidence, h.runs, h.builds, h.seconds, h.budget_seconds, h.spec ->> 'test_name' AS test,"  \
    " h.created_at, h.ended_at"
#define FROM_HUNTS \
    " FROM hunts h CROSS JOIN projects p ON p.id = h.project_id LEFT JOIN clusters c ON c.id = h.cluster_id"

json_t *hunt_list(struct db *db, const struct hunt_filter *filter, int64_t before, int64_t limit)
{
    return db_rows(
        db,
        "SELECT " SUMMARY_COLUMNS FROM_HUNTS " WHERE h.id < ?4 AND (?1 IS NULL OR p.name = ?1)"
        " AND (?2 IS NULL OR h.id IN (SELECT id FROM hunts WHERE state = ?2))"
        " AND (?3 IS NULL OR h.id IN (SELECT hunts.id FROM clusters JOIN hunts ON cluster_id = clusters.id WHERE current_id = ?3))"
        " AND (?6 OR h.origin <> 'nightly') ORDER BY h.id DESC LIMIT ?5",
        filter->project, filter->state, filter->cluster_id, before, limit, filter->with_nightly);
}

/* Its own runs may have no hit, if an earlier hunt's had enough. */
static bool is_reproduced(const json_t *hunt)
{
    static const char *const without_hits[] = {"", "not-reproduced", "untestable", NULL};
    return json_get_bool(hunt, "hits") || !g_strv_contains(without_hits, json_get_text(hunt, "verdict", ""));
}

json_t *hunt_view(struct db *db, int64_t id, const char *scope)
{
    json_t *hunt = db_row(
        db,
        "SELECT " SUMMARY_COLUMNS
        ", (SELECT coalesce(sum(hits), 0) FROM observation_hits WHERE hunt_id = h.id) AS hits,"
        " h.spec ->> 'new' AS new, coalesce(h.spec -> 'old', '[]') AS \"old:json\", h.spec ->> 'match' AS match,"
        " h.only_in_parallel AS \"only_in_parallel:bool\", h.belief AS \"belief:json\"" FROM_HUNTS
        " WHERE h.id = ?1 AND (?2 IS NULL OR p.name = ?2)",
        id, scope);
    if (!hunt)
        return NULL;
    json_object_update_missing(hunt, json_object_get(hunt, "belief"));
    json_object_del(hunt, "belief");
    json_object_set_new(hunt, "reproduced", json_boolean(is_reproduced(hunt)));
    if (strcmp(json_get_text(hunt, "state", ""), "running") != 0)
        add_outcome(hunt, db);
    json_object_del(hunt, "variant");
    char *summary = wording_verdict(hunt);
    json_object_set_new(hunt, "summary", json_text(summary));
    g_free(summary);
    return hunt;
}
