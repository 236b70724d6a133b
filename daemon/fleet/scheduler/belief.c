#include "daemon/fleet/scheduler/belief.h"

#include <inttypes.h>
#include <math.h>

#include "core/label.h"
#include "core/plan/tally.h"
#include "core/plural.h"
#include "daemon/fleet/scheduler/escalation.h"
#include "daemon/fleet/scheduler/places.h"
#include "daemon/fleet/scheduler/polluters.h"
#include "daemon/fleet/scheduler/probe.h"
#include "daemon/hunts/recipe.h"
#include "daemon/hunts/versions.h"
#include "daemon/hunts/view.h"

enum { DISTRIBUTION_BINS = 256, MAX_REFUSALS = 10 };
static const double LEAST_SUSPICION = 0.001;

/* Rounds to six places, and gives null for what is not a number. */
static json_t *rounded(double value)
{
    return isfinite(value) ? json_real(round(value * 1e6) / 1e6) : json_null();
}

static json_t *top_suspects(const struct search *search, const double *probabilities)
{
    int32_t top[PLAN_MAX_SUSPECTS + 1];
    size_t count = 0;
    for (int32_t commit = 0; probabilities && commit < search->problem.commit_count; commit++) {
        if (probabilities[commit] < LEAST_SUSPICION)
            continue;
        size_t place = count;
        for (; place > 0 && probabilities[top[place - 1]] < probabilities[commit]; place--)
            top[place] = top[place - 1];
        top[place] = commit;
        count = MIN(count + 1, PLAN_MAX_SUSPECTS);
    }
    json_t *suspects = json_array();
    for (size_t i = 0; search->axis->labels && i < count; i++) {
        json_t *suspect = search->axis->ops->describe(search->axis, top[i]);
        json_object_set_new(suspect, "probability", rounded(probabilities[top[i]]));
        json_object_set_new(suspect, "position", json_integer(top[i]));
        json_array_append_new(suspects, suspect);
    }
    return suspects;
}

static json_t *distribution(int64_t point_count, const double *probabilities)
{
    json_t *bins = json_array();
    int64_t count = MIN(point_count, DISTRIBUTION_BINS);
    for (int64_t bin = 0; probabilities && bin < count; bin++) {
        double sum = 0;
        for (int64_t commit = bin * point_count / count; commit < (bin + 1) * point_count / count; commit++)
            sum += probabilities[commit];
        json_array_append_new(bins, rounded(sum));
    }
    return bins;
}

static json_t *workarounds(const struct profile *profile, uint64_t switches)
{
    json_t *settings = json_array();
    for (int i = 0; i < PLAN_MAX_SWITCHES; i++) {
        if (!(switches >> i & 1))
            continue;
        json_array_append_new(settings,
                              profile_settings(profile, &(struct plan_variant){.switches = UINT64_C(1) << i,
                                                                               .knob = PLAN_NONE}));
    }
    return settings;
}

static json_t *describe_proof(const struct search *search, const struct plan_proof *proof)
{
    if (!proof->controls)
        return json_null();
    const struct plan_variant *variant = &proof->variant;
    const char *scenario = profile_scenario_name(&search->spec.profile, variant->scenario);
    bool draws_seeds = search->problem.scenarios[variant->scenario].seeded && !variant->seed;
    struct hunt_proof shown = {search_label(search, proof->suspect),
                               proof->hits,
                               proof->runs,
                               proof->controls,
                               proof->control_hits,
                               proof->control_runs,
                               scenario ? scenario : search->spec.scenario,
                               draws_seeds ? NULL : recipe_settings(&search->spec, variant)};
    json_t *json = record_encode(&shown, hunt_proof_fields);
    json_decref(shown.stress);
    return json;
}

static void add_answer(json_t *json, const struct search *search, const struct plan_belief *belief)
{
    const struct profile *profile = &search->spec.profile;
    json_t *commits = json_array();
    for (size_t i = 0; search->axis->labels && i < belief->candidate_count; i++)
        json_array_append_new(commits, json_string(search_label(search, belief->candidates[i])));
    json_t *variant = variant_to_json(&belief->best, profile);
    json_object_del(variant, "seed");
    const char *only_host =
        belief->verdict == VERDICT_ONE_HOST ? search_host_name(search, belief->only_host) : NULL;
    struct job_setup seen = places_setup(search, belief->seen_at, &belief->best);
    struct recipe recipe = recipe_make(&search->spec, &seen);
    recipe.seen_at = seen.commit;
    json_object_update_new(json, json_pack("{s:o*}", "polluters", polluters_of(search, belief)));
    int32_t failing = hunt_fails_at_old_end(search->problem.goal) ? 0 : search->problem.commit_count - 1;
    const json_t *pins = axis_setup(search->axis, failing, &belief->best).pins;
    json_object_update_new(json, json_pack("{s:O*}", "pins", json_object_size(pins) ? pins : NULL));
    json_object_set_new(json, "any_seed", json_boolean(belief->any_seed));
    json_object_update_new(json, json_pack("{s:o,s:o,s:o,s:o,s:b,s:b,s:s?}", "commits", commits, "variant",
                                           variant, "recipe", recipe_encode(&recipe), "workarounds",
                                           workarounds(profile, belief->workarounds), "since_added",
                                           belief->since_added, "exposed", belief->exposed, "only_host",
                                           only_host));
    json_object_update_new(
        json, json_pack("{s:o,s:o,s:s?,s:b}", "proof", describe_proof(search, &belief->proof), "other_change",
                        describe_proof(search, &belief->other_change), "contradicted_at",
                        belief->contradicted ? search_label(search, belief->contradicted_at) : NULL, "steady",
                        belief->steady));
    recipe_clear(&recipe);
}

json_t *belief_to_json(const struct search *search, const struct plan_belief *belief, bool final)
{
    const char *scenario = profile_scenario_name(&search->spec.profile, belief->best.scenario);
    struct job_setup shown = places_setup(search, belief->seen_at, &belief->best);
    /* clang-format off */
    json_t *json = json_pack("{s:i,s:I,s:o,s:o,s:o,s:o,s:o,s:s?,s:o}",
        "searched", search->problem.commit_count,
        "remaining", (json_int_t)belief->candidate_count,
        "suspects", top_suspects(search, belief->probabilities),
        "distribution", distribution(search->problem.commit_count, belief->probabilities),
        "rate_before", rounded(belief->rate_before),
        "rate_after", rounded(belief->rate_after),
        "seconds_to_go", final || belief->seconds_to_go < 0 ? json_null() : rounded(belief->seconds_to_go),
        "scenario", scenario ? scenario : search->spec.scenario,
        "stress", recipe_settings(&search->spec, &shown.variant));
    /* clang-format on */
    json_object_update_new(json, json_pack("{s:s*,s:s*}", "added_stress", search->spec.added_stress,
                                           "variable", search->spec.variable));
    if (final)
        add_answer(json, search, belief);
    return json;
}

#define UNTRACKED_ADVICE \
    "heisen's checkouts hold only what git tracks: bring files in with --carry, or make them with --build"

/* Gives the new end's reason, if it has one, since that is the commit that people know. */
static char *why_untestable(struct db *db, const struct search *search, bool can_carry)
{
    if (search->absence)
        return g_strdup_printf("the test does not run at %.12s: %s", search->spec.new, search->absence);
    char *why =
        db_text(db,
                "SELECT iif(status = 'absent', 'the test does not run', 'nothing can be tested')"
                " || coalesce(' at ' || substr(commit_id, 1, 12), '') || ': ' || message"
                " || iif(status = 'absent', ?, '') FROM observations"
                " WHERE hunt_id = ? AND status <> 'ran' ORDER BY commit_id IS NOT ?, refused, id LIMIT 1",
                can_carry ? "; " UNTRACKED_ADVICE : "", search->hunt_id, search->spec.new);
    return why ? why : g_strdup("nothing can be tested: every run at the new end fails in some other way");
}

/* commit may be PLAN_NONE, for all. */
static struct tally tally_at(const struct search *search, int32_t commit, bool with_alone)
{
    struct tally tally = {0};
    for (guint i = 0; i < search->trials->len; i++) {
        const struct plan_trial *trial = &g_array_index(search->trials, struct plan_trial, i);
        if ((commit == PLAN_NONE || trial->probe.commit == commit) && (with_alone || !trial->probe.alone))
            tally_add(&tally, trial);
    }
    return tally;
}

/* A search that starts inside the range may never need the bad end. */
static char *remark_on_bad_end(const struct search *search, const struct plan_belief *belief)
{
    int32_t bad_end = search->problem.commit_count - 1;
    if (search->problem.goal != GOAL_CULPRIT || belief->seen_at == bad_end)
        return NULL;
    struct tally tally = tally_at(search, bad_end, true);
    int64_t runs = tally.passes + tally.others;
    char *unseen = g_strdup_printf("did not show it in %" PRId64 " run%s", runs, plural(runs));
    char *remark = g_strdup_printf("it was seen as late as %.*s; the bad end %s",
                                   SHORT_LABEL(search_label(search, belief->seen_at)),
                                   tally.status != TRIAL_RAN ? "cannot be tested"
                                   : runs > 0                ? unseen
                                                             : "was not run");
    g_free(unseen);
    return remark;
}

static char *remark_on_other_runs(const struct search *search, const struct plan_belief *belief)
{
    if (belief->untried_alone)
        return g_strdup("every hit came beside heisen's other runs, which may share a port or a folder; "
                        "too few ran alone to rule that out");
    struct tally tally = tally_at(search, PLAN_NONE, false);
    return belief->best.apart ? g_strdup_printf("that is its rate alone; beside heisen's other runs, %" PRId64
                                                " of %" PRId64 " failed",
                                                tally.hits, tally_runs(&tally))
                              : NULL;
}

static char *remark_on_passes(const struct search *search, const struct plan_belief *belief, bool can_carry)
{
    struct tally tally = tally_at(search, PLAN_NONE, true);
    if (!search->axis->labels || tally.passes > 0 || tally.hits + tally.others == 0 ||
        (belief->verdict != VERDICT_NO_CHANGE && belief->verdict != VERDICT_NOT_REPRODUCED))
        return NULL;
    return g_strconcat("no run passed at any commit, so the test may lack something that it needs",
                       can_carry ? "; " UNTRACKED_ADVICE : NULL, NULL);
}

static char *remark_on_depth(const struct search *search, const struct plan_belief *belief)
{
    return belief->verdict == VERDICT_NO_CHANGE && search->axis->cut_off
               ? g_strdup(
                     "this clone is shallow, so the culprit may be older than its history: run git fetch --unshallow")
               : NULL;
}

static char *remark_on_doubts(const struct search *search, const struct plan_belief *belief)
{
    struct tally tally = tally_at(search, search->problem.commit_count - 1, true);
    if (belief->verdict != VERDICT_INCONCLUSIVE || !tally.doubts)
        return NULL;
    return g_strdup_printf("%" PRId64
                           " of the runs at the new commit failed in a way that the bad commit did not "
                           "show, and nothing says that the test passed in them",
                           tally.doubts);
}

static char *remark_on_missing_proof(const struct plan_belief *belief)
{
    if (belief->verdict != VERDICT_INCONCLUSIVE)
        return NULL;
    if (belief->runs_to_prove > 0)
        return g_strdup_printf("the top suspect is not proved yet: that takes about %" PRId64
                               " more runs of it and its parent",
                               belief->runs_to_prove);
    return belief->candidate_count == 1
               ? g_strdup(
                     "the last suspect is not proved: it has not been compared with a parent that can be tested")
               : NULL;
}

static char *remark_on_reuse(const struct search *search)
{
    int64_t runs = 0;
    ARRAY_EACH (const struct plan_trial, trial, search->trials)
        runs += trial->reused ? trial->hits + trial->passes + trial->others : 0;
    return runs ? g_strdup_printf("it started from %" PRId64 " run%s of earlier hunts; --fresh uses none",
                                  runs, plural(runs))
                : NULL;
}

/* Says which scenarios, switches and knobs the runtime refused.
 * Minimising may leave out an option that another needs, and that drops nothing. */
static char *remark_on_refusals(struct db *db, int64_t hunt_id)
{
    return db_text(
        db,
        "SELECT group_concat(line, char(10)) FROM ("
        " SELECT 'dropped ' || group_concat(what, ', ') || ', because ' || message AS line FROM ("
        "  SELECT CASE WHEN probe ->> '$.variant.switches' THEN 'the switch ' || (stress ->> '$[#-1]')"
        "   WHEN probe ->> '$.variant.knob' >= 0 THEN 'the knob ' || (stress ->> '$[#-1]')"
        "   WHEN NOT probe ->> '$.variant.dropped' THEN scenario END AS what, message, min(id) AS id"
        "  FROM observations WHERE hunt_id = ? AND refused AND what IS NOT NULL"
        "  GROUP BY probe ->> '$.variant.switches', probe ->> '$.variant.knob', scenario ORDER BY id)"
        " GROUP BY message ORDER BY min(id) LIMIT ?)",
        hunt_id, MAX_REFUSALS);
}

static char *remark_on_deadlines(struct db *db, int64_t hunt_id)
{
    return db_text(
        db,
        "SELECT 'in ' || sum(overdue) || ' of the runs the test exceeded its own deadline while heisen held a"
        " thread; that shows no race, so it is not hunted' FROM observations WHERE hunt_id = ?"
        " HAVING sum(overdue) > 0",
        hunt_id);
}

static char *remark_on_given_pauses(struct db *db, const struct search *search,
                                    const struct plan_belief *belief)
{
    if (!search->problem.given_pauses || belief->verdict != VERDICT_NOT_REPRODUCED)
        return NULL;
    return db_text(
        db,
        "SELECT 'no thread reached the pause at ' || min(unreached) || ': the source may have changed, or the"
        " program lacks debug information; --stress host looks for new pauses'"
        " FROM observations WHERE hunt_id = ? AND runs > 0 HAVING min(unreached NOTNULL)",
        search->hunt_id);
}

char *belief_remarks(struct db *db, const struct search *search, const struct plan_belief *belief, bool local)
{
    bool can_carry = local && search->axis->labels;
    if (belief->verdict == VERDICT_UNTESTABLE)
        return why_untestable(db, search, can_carry);
    char *remarks[] = {
        escalation_remark(db, search, belief, local),
        polluters_remark(search, belief),
        remark_on_passes(search, belief, can_carry),
        remark_on_depth(search, belief),
        belief->verdict == VERDICT_NO_CHANGE && search->problem.goal == GOAL_CULPRIT && !search->spec.variable
            ? versions_remark(db, search->hunt_id)
            : NULL,
        remark_on_doubts(search, belief),
        remark_on_other_runs(search, belief),
        remark_on_bad_end(search, belief),
        remark_on_missing_proof(belief),
        remark_on_reuse(search),
        belief->any_seed && belief->best.seed
            ? g_strdup("the rate is over random seeds; the settings shown replay one that hit")
            : NULL,
        belief->older_race
            ? g_strdup("with pauses it fails at the old end too, so the race itself is older than this range")
            : NULL,
        remark_on_deadlines(db, search->hunt_id),
        remark_on_given_pauses(db, search, belief),
        remark_on_refusals(db, search->hunt_id),
    };
    GString *note = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(remarks); i++) {
        if (remarks[i])
            g_string_append_printf(note, "%s%s", note->len ? "\n" : "", remarks[i]);
        g_free(remarks[i]);
    }
    return g_string_free(note, note->len == 0);
}
