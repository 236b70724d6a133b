#include "daemon/views/hunt.h"

#include <math.h>

#include "core/rate.h"

#include "daemon/hunts/recipe.h"
#include "daemon/hunts/wording.h"
#include "daemon/views/pauses.h"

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

json_t *rates_annotate(json_t *rows)
{
    JSON_EACH (row, rows)
        rate_annotate(row);
    return rows;
}

static json_t *measured_rates(struct db *db, int64_t id)
{
    return rates_annotate(
        db_rows(db,
                "SELECT commit_id AS \"commit\", platform, emulated AS \"emulated:bool\", scenario,"
                " variant ->> 'neighbours' AS \"neighbours:bool\","
                " stress AS \"stress:json\", variant AS \"variant:json\", hits + passes + others AS runs,"
                " hits, passes, others, seconds, 1 AS \"unbiased:bool\""
                " FROM rerun_rates WHERE hunt_id = ? ORDER BY hits / seconds DESC",
                id));
}

static bool same_json(const json_t *one, const json_t *other)
{
    return one == other || json_equal(one, other);
}

static bool same_conditions(const struct measured_rate *one, const struct measured_rate *other,
                            bool at_any_commit)
{
    return g_str_equal(one->platform, other->platform) && one->emulated == other->emulated &&
           same_json(one->stress, other->stress) && one->neighbours == other->neighbours &&
           (at_any_commit || g_strcmp0(one->commit, other->commit) == 0);
}

static bool agree_on(const json_t *variant, const json_t *other, const char *key)
{
    return same_json(json_object_get(variant, key), json_object_get(other, key));
}

/* Two variants can come to the same conditions, as a scenario without any of its settings and no stress do. Only
 * the one with the most runs is shown. */
static bool is_outweighed(const json_t *rates, size_t index)
{
    struct measured_rate rate = measured_rate_decode(json_array_get(rates, index));
    JSON_EACH (row, rates) {
        struct measured_rate other = measured_rate_decode(row);
        if (row_index != index && same_conditions(&rate, &other, false) && other.runs >= rate.runs &&
            agree_on(rate.variant, other.variant, "apart"))
            return true;
    }
    return false;
}

static bool is_covered(const json_t *rates, struct measured_rate rate, bool at_any_commit)
{
    JSON_EACH (row, rates) {
        struct measured_rate other = measured_rate_decode(row);
        if (same_conditions(&rate, &other, at_any_commit))
            return true;
    }
    return false;
}

void rates_gather(json_t *rates, const json_t *hunt)
{
    struct hunt_view view = hunt_view_decode(hunt);
    json_t *earlier = json_copy(rates);
    JSON_EACH (rate, view.rates)
        if (!is_covered(earlier, measured_rate_decode(rate), view.hunt.origin == ORIGIN_NIGHTLY))
            json_array_append(rates, rate);
    json_decref(earlier);
}

static const char *failing_end(const struct hunt_view *view)
{
    return hunt_spec_failing_end(&(struct hunt_spec){.old = view->old, .new = view->new}, view->hunt.goal);
}

/* For a hunt that ended with no measurement: all runs of that variant or, if none hit, of every variant. */
static json_t *pooled_rate(struct db *db, const struct hunt_view *view)
{
    json_t *row = db_row(
        db,
        "SELECT coalesce(sum(runs), 0) AS runs, coalesce(sum(hits), 0) AS hits,"
        " coalesce(sum(passes), 0) AS passes, coalesce(sum(runs - hits - passes), 0) AS others,"
        " NOT ?4 AS \"unbiased:bool\" FROM hunt_evidence WHERE for_hunt = ?1 AND commit_id IS ?2"
        " AND emulated = ?5 AND status = 'ran' AND probe -> 'pins' IS ?6"
        " AND (NOT ?4 OR json_remove(probe -> 'variant', '$.seed') = ?3)",
        view->hunt.id, failing_end(view), view->variant, view->reproduced, view->hunt.emulated, view->pins);
    rate_annotate(row);
    return row;
}

static json_t *best_rate(struct db *db, const struct hunt_view *view, const json_t *rates)
{
    JSON_EACH (row, rates) {
        struct measured_rate rate = measured_rate_decode(row);
        if (same_json(rate.variant, view->variant) && g_strcmp0(rate.commit, failing_end(view)) == 0)
            return json_copy(row);
    }
    return pooled_rate(db, view);
}

/* With no measurement, the search's estimate rests on more runs than the failing end has had. */
static int64_t replay_runs(const struct hunt_view *view)
{
    double estimate = hunt_fails_at_old_end(view->hunt.goal) ? view->rate_before : view->rate_after;
    double rate = view->best.unbiased ? view->best.rate : estimate;
    double runs = rate > 0 ? 10 * ceil(HITS_PER_REPLAY / rate / 10) : DEFAULT_REPLAY_RUNS;
    return (int64_t)CLAMP(runs, LEAST_REPLAY_RUNS, MAX_REPLAY_RUNS);
}

/* The command must work without this database, so it names the signature that hit most often at its commit. A job's name is part
 * of a signature only if the run printed nothing. */
static json_t *replay_command(struct db *db, const struct hunt_view *view)
{
    struct hit_filter filter = {.match = view->match};
    struct recipe recipe = recipe_decode(view->recipe);
    struct db_result *hit =
        view->match
            ? NULL
            : db_query(
                  db,
                  "SELECT key, iif(instr(unzstd(excerpt), 'no output from ' || job), job, NULL)"
                  " FROM (SELECT s.key, min(f.evidence_id) AS evidence_id FROM hunt_evidence o"
                  "  JOIN failures f ON f.observation_id = o.id JOIN signatures s ON s.id = f.signature_id"
                  "  WHERE o.for_hunt = ? AND +s.cluster_id = o.cluster_id GROUP BY 1"
                  "  ORDER BY sum(o.commit_id IS ?) DESC, count(*) DESC LIMIT 1)"
                  " JOIN evidence e ON e.id = evidence_id",
                  view->hunt.id, recipe.seen_at);
    if (hit && db_next(hit, &filter.signature, &filter.job_name))
        filter.test_name = view->test;
    char *line = recipe_command(&recipe, failing_end(view), &filter, replay_runs(view));
    json_t *command = json_text(line);
    g_free(line);
    db_result_free(hit);
    return command;
}

/* Those of the hunt's own runs, and those of earlier hunts at the commit whose fix is in question. */
static json_t *other_failures(struct db *db, const struct hunt_view *view)
{
    return db_rows(
        db,
        "SELECT s.cluster_id AS cluster, min(s.line) AS signature, count(*) AS failures, min(t.name) AS test,"
        " coalesce(max(relation = 'own' AND f.commit_id = ?3), 0) AS \"still_fails:bool\""
        " FROM hunt_evidence o CROSS JOIN hunt_failures f ON f.for_hunt = o.for_hunt AND f.observation_id = o.id"
        " CROSS JOIN signatures s ON s.id = f.signature_id LEFT JOIN tests t ON t.id = f.test_id"
        " WHERE o.for_hunt = ?1 AND (o.hunt_id = ?1 OR o.commit_id = ?3)"
        " AND (+s.cluster_id IS NOT ?2 OR relation = 'own') GROUP BY 1 ORDER BY 5 DESC, 3 DESC LIMIT 10",
        view->hunt.id, view->hunt.cluster_id, hunt_fails_at_old_end(view->hunt.goal) ? view->new : NULL);
}

/* Adds to hunt, and to view, what the runs of a hunt that has ended showed. */
static void add_outcome(json_t *hunt, struct hunt_view *view, struct db *db)
{
    json_t *rates = measured_rates(db, view->hunt.id), *best = best_rate(db, view, rates);
    json_object_set_new(hunt, "rates", rates);
    json_object_set_new(hunt, "best", best);
    for (size_t i = json_array_size(rates); i-- > 0;)
        if (is_outweighed(rates, i))
            json_array_remove(rates, i);
    JSON_EACH (rate, rates)
        json_object_del(rate, "variant");
    json_object_del(best, "variant");
    view->best = measured_rate_decode(best);
    view->other_failures = other_failures(db, view);
    json_object_set_new(hunt, "other_failures", view->other_failures);
    json_object_set_new(
        hunt, "files",
        db_rows(db,
                "SELECT f.id, f.name, f.size FROM observations o"
                " JOIN run_files f ON f.observation_id = o.id WHERE o.hunt_id = ? ORDER BY f.id",
                view->hunt.id));
    pauses_describe(hunt, db, view, failing_end(view));
    if (view->recipe && view->reproduced)
        json_object_set_new(hunt, "command", replay_command(db, view));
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

void hunt_add_relatives(json_t *hunt, struct db *db)
{
    int64_t id = json_get_int(hunt, "id", 0);
    json_object_update_new(
        hunt,
        db_row(db, "SELECT night_id AS night, scenario AS cell_scenario FROM night_cells WHERE hunt_id = ?",
               id));
    json_object_set_new(
        hunt, "started_with_it",
        db_rows(db, "SELECT " SUMMARY_COLUMNS FROM_HUNTS " WHERE h.started_with = ? ORDER BY h.id", id));
}

/* Its own runs may have no hit, if an earlier hunt's had enough. */
static bool is_reproduced(const struct hunt_view *view)
{
    enum plan_verdict verdict = view->hunt.verdict;
    return view->hits ||
           (verdict != VERDICT_NONE && verdict != VERDICT_NOT_REPRODUCED && verdict != VERDICT_UNTESTABLE);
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
    struct hunt_view view = hunt_view_decode(hunt);
    view.reproduced = is_reproduced(&view);
    json_object_set_new(hunt, "reproduced", json_boolean(view.reproduced));
    if (view.hunt.state != HUNT_RUNNING)
        add_outcome(hunt, &view, db);
    char *summary = wording_verdict(&view);
    json_object_del(hunt, "variant");
    json_object_set_new(hunt, "summary", json_text(summary));
    json_object_set_new(hunt, "proof_lines", wording_proof(&view));
    g_free(summary);
    return hunt;
}
