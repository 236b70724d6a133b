/* The order of a hunt's stages. Each step goes through them from the first, up to the one that has something
 * to ask.
 *
 * To add a stage, write it in a file of this folder (inquiry.h says what a stage is, and measure.c is a short one),
 * declare it in stages.h, and call it from run_stages(). If its jobs are a new phase, add that to enum plan_phase
 * and to hunt_phase_names in daemon/hunts/hunts.c. What it finds goes in struct plan_belief, which
 * daemon/fleet/scheduler/belief.c stores. */
#include "core/plan/plan.h"

#include <glib.h>
#include <math.h>

#include "core/plan/recheck.h"
#include "core/plan/stages.h"

enum { BASELINE_MEASURE_DIVISOR = 2, BASELINE_RUNS_AFTER_SATURATION = 200, STEADY_MEASURE_RUNS = 10 };

static const double SATURATED_RATE = 0.5;
/* A race that needs pauses is rare, so it takes longer to tell whether it shows without them. */
static const double BASELINE_RUNS_AFTER_PAUSES = 3000, BASELINE_SHARE_AFTER_PAUSES = 0.1;

/* "Not reproduced" is as sure as the runs would have been to show this rate. */
static const double RATE_FLOOR = 0.001;

struct planner {
    const struct plan_problem *problem;
    struct rate_grid grid;
    struct bisection bisection; /* if the goal is a commit */
    struct bisection rest;      /* for retrace(), once it is needed */
};

static bool seeks_commit(const struct plan_problem *problem)
{
    return problem->goal == GOAL_CULPRIT || problem->goal == GOAL_FIX;
}

struct planner *planner_new(const struct plan_problem *problem)
{
    g_assert(problem->commit_count > 0 && problem->scenario_count > 0);
    struct planner *planner = g_new0(struct planner, 1);
    planner->problem = problem;
    rate_grid_init(&planner->grid);
    if (seeks_commit(problem))
        bisection_init(&planner->bisection, problem, &planner->grid);
    return planner;
}

void planner_free(struct planner *planner)
{
    if (planner && planner->bisection.candidates)
        bisection_clear(&planner->bisection);
    if (planner && planner->rest.candidates)
        bisection_clear(&planner->rest);
    g_free(planner);
}

static struct plan_belief first_belief(void)
{
    return (struct plan_belief){.best = variant_of_scenario(0), .only_host = PLAN_NONE, .seconds_to_go = -1};
}

/* The verdict that stands until a later stage has a better one. */
static void judge_reproduction(const struct inquiry *inquiry, bool scouted)
{
    struct plan_belief *belief = &inquiry->step->belief;
    struct tally all = {0};
    for (size_t i = 0; i < inquiry->evidence->trial_count; i++)
        if (inquiry->evidence->trials[i].probe.commit == inquiry->failing_end || scouted)
            tally_add(&all, &inquiry->evidence->trials[i]);
    struct tally best = inquiry_tally(inquiry, inquiry->failing_end, &belief->best, ALL_PHASES);
    double rate = (double)best.hits / (double)MAX(tally_runs(&best), 1);
    *(inquiry->failing_end == inquiry->problem->commit_count - 1 ? &belief->rate_after
                                                                 : &belief->rate_before) = rate;
    if (all.hits > 0) {
        bool is_goal = inquiry->problem->goal == GOAL_REPRODUCE;
        belief->verdict = is_goal ? VERDICT_REPRODUCED : VERDICT_INCONCLUSIVE;
        belief->confidence = is_goal;
    } else if (tally_runs(&all) == 0 && all.status != TRIAL_RAN) {
        belief->verdict = VERDICT_UNTESTABLE;
        belief->confidence = 1;
    } else {
        belief->verdict = VERDICT_NOT_REPRODUCED;
        belief->confidence = 1 - pow(1 - RATE_FLOOR, (double)best.passes);
    }
}

/* A bisection needs no more than a glance at the rate of a failure that shows every time. */
static bool measure_to_show(const struct inquiry *inquiry, const struct plan_variant *variant, int64_t runs)
{
    struct tally tally = inquiry_tally(inquiry, inquiry->failing_end, variant, ALL_PHASES);
    bool is_steady = seeks_commit(inquiry->problem) && tally.hits > 0 && tally.passes == 0;
    return measure(inquiry, variant, is_steady ? MIN(runs, STEADY_MEASURE_RUNS) : runs);
}

static bool measure_with_baseline(const struct inquiry *inquiry, const struct plan_variant *variant)
{
    const struct plan_problem *problem = inquiry->problem;
    struct plan_variant baseline = inquiry_baseline(inquiry);
    bool wants_baseline = problem->goal != GOAL_REPRODUCE || problem->minimise;
    return measure_to_show(inquiry, variant, problem->measure_runs) &&
           (!wants_baseline ||
            measure_to_show(inquiry, &baseline, problem->measure_runs / BASELINE_MEASURE_DIVISOR));
}

static bool only_measures(const struct plan_problem *problem)
{
    return problem->goal == GOAL_REPRODUCE && problem->scenario_count == 1 && !problem->minimise &&
           !problem->has_neighbours && problem->measure_runs > 0;
}

static bool minimise_if_asked(const struct planner *planner, const struct inquiry *inquiry)
{
    return !planner->problem->minimise ||
           (order_narrow(inquiry, &planner->grid) && minimise(inquiry, &planner->grid));
}

/* A stage that sets the belief's best variant. */
static bool reproduce(struct planner *planner, const struct inquiry *inquiry)
{
    struct plan_belief *belief = &inquiry->step->belief;
    enum scouting scouting = scouting_of(inquiry);
    bool over = only_measures(planner->problem) || scouting == SCOUTING_HIT;
    if (scouting == SCOUTING_UNDER_WAY && inquiry->evidence->seconds_left > 0) {
        if (!bisect(&planner->bisection, inquiry, &belief->best))
            return false;
        *belief = first_belief();
    }
    over = over || amplify(&belief->best, inquiry);
    judge_reproduction(inquiry, scouting == SCOUTING_HIT);
    return over;
}

static bool bisect_under(struct planner *planner, const struct inquiry *inquiry,
                         const struct plan_variant *variant)
{
    if (!variant_is_paused(planner->problem, variant))
        return bisect(&planner->bisection, inquiry, variant);
    if (!planner->rest.candidates)
        bisection_init(&planner->rest, planner->problem, &planner->grid);
    return retrace(&planner->bisection, &planner->rest, inquiry, variant);
}

static int64_t baseline_runs(const struct inquiry *inquiry, const struct tally *baseline)
{
    if (!inquiry->step->belief.older_race || baseline->seconds <= 0)
        return BASELINE_RUNS_AFTER_SATURATION;
    double budget = inquiry_seconds_spent(inquiry) + inquiry->evidence->seconds_left;
    double affordable =
        BASELINE_SHARE_AFTER_PAUSES * budget / baseline->seconds * (double)tally_runs(baseline);
    return (int64_t)MIN(affordable, BASELINE_RUNS_AFTER_PAUSES);
}

/* A rate that stress has lifted near 100% cannot double, so "no change" there says nothing of the baseline. */
static bool bisect_unsaturated(struct planner *planner, const struct inquiry *inquiry,
                               const struct plan_variant *variant)
{
    struct plan_belief *belief = &inquiry->step->belief;
    struct plan_variant baseline = inquiry_baseline(inquiry);
    if (!bisect_under(planner, inquiry, variant))
        return false;
    if (belief->verdict != VERDICT_NO_CHANGE || (belief->rate_after < SATURATED_RATE && !variant->pauses) ||
        variant->scenario == baseline.scenario)
        return true;
    struct tally tally = inquiry_tally(inquiry, inquiry->failing_end, &baseline, ALL_PHASES);
    int64_t missing = baseline_runs(inquiry, &tally) - tally_runs(&tally);
    if (tally.hits == 0 && (missing <= 0 || tally_is_closed(&tally)))
        return true;
    belief->since_added = false;
    if (tally.hits > 0) {
        bool over = bisect(&planner->bisection, inquiry, &baseline);
        belief->exposed |= belief->older_race && belief->verdict != VERDICT_NO_CHANGE;
        return over;
    }
    bisect_describe(&planner->bisection, inquiry, &baseline);
    return inquiry_ask(inquiry, probe_of(PHASE_REPRODUCE, inquiry->failing_end, &baseline,
                                         inquiry_share(inquiry, (double)missing)));
}

/* The measured runs also help the search, so they come first unless they would starve it. */
static bool find_commit(struct planner *planner, const struct inquiry *inquiry,
                        const struct plan_variant *variant)
{
    int64_t runs = planner->problem->measure_runs;
    return artefact_check_hosts(inquiry, variant) &&
           (!measure_is_cheap(inquiry, variant, runs) || measure_to_show(inquiry, variant, runs)) &&
           bisect_unsaturated(planner, inquiry, variant) && artefact_check_alone(inquiry, variant) &&
           measure_with_baseline(inquiry, variant);
}

static bool run_stages(struct planner *planner, const struct inquiry *inquiry)
{
    const struct plan_problem *problem = planner->problem;
    struct plan_belief *belief = &inquiry->step->belief;
    if ((problem->goal == GOAL_VERIFY && !verify_test_is_there(inquiry)) || !reproduce(planner, inquiry))
        return false;
    const struct plan_variant variant = belief->best;
    if (only_measures(problem) && !problem->only_samples)
        return artefact_measure(inquiry, &variant, problem->measure_runs) &&
               artefact_measure_apart(inquiry, problem->measure_runs);
    if (only_measures(problem) || belief->verdict == VERDICT_NOT_REPRODUCED)
        return measure(inquiry, &variant, problem->measure_runs);
    switch (problem->goal) {
    case GOAL_REPRODUCE:
        return artefact_check_hosts(inquiry, &variant) && minimise_if_asked(planner, inquiry) &&
               measure_with_baseline(inquiry, &belief->best) && artefact_check_alone(inquiry, &variant) &&
               artefact_measure_apart(inquiry, problem->measure_runs);
    case GOAL_CULPRIT:
        return find_commit(planner, inquiry, &variant) && minimise_if_asked(planner, inquiry) &&
               measure_to_show(inquiry, &belief->best, problem->measure_runs);
    case GOAL_FIX:
        return verify_new_end(inquiry, &variant) && find_commit(planner, inquiry, &variant);
    case GOAL_VERIFY:
        return artefact_check_alone(inquiry, &variant) && verify_new_end(inquiry, &variant) &&
               recheck(inquiry, &variant, problem->commit_count - 1) != RECHECK_UNDER_WAY &&
               verify(inquiry, &variant);
    }
    g_assert_not_reached();
}

/* Gives a variant of fresh seeds one that hit, for the command that people will copy. */
static void name_seed(const struct inquiry *inquiry)
{
    struct plan_belief *belief = &inquiry->step->belief;
    belief->any_seed = inquiry_is_seeded(inquiry, &belief->best) && belief->best.seed == SEED_FRESH;
    for (size_t i = 0;
         belief->any_seed && belief->best.seed == SEED_FRESH && i < inquiry->evidence->trial_count; i++) {
        const struct plan_trial *trial = &inquiry->evidence->trials[i];
        if (trial->hits > 0 && trial->probe.commit == inquiry->failing_end &&
            inquiry_matches(inquiry, &trial->probe, &belief->best))
            belief->best.seed = trial->probe.variant.seed;
    }
}

void planner_step(struct plan_step *out, struct planner *planner, const struct plan_evidence *evidence)
{
    *out = (struct plan_step){.belief = first_belief()};
    struct inquiry inquiry;
    inquiry_init(&inquiry, planner->problem, evidence, out);
    if (run_stages(planner, &inquiry) || evidence->seconds_left <= 0)
        out->action = PLAN_FINISH;
    if (seeks_commit(planner->problem) && out->belief.verdict == VERDICT_INCONCLUSIVE &&
        !out->belief.probabilities)
        bisect_describe(&planner->bisection, &inquiry, &out->belief.best);
    if (out->action == PLAN_FINISH)
        out->belief.seconds_to_go = 0;
    out->belief.seen_at = inquiry_seen_at(&inquiry);
    name_seed(&inquiry);
}
