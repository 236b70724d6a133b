#include "core/plan/stages.h"

#include <math.h>

#include "core/plan/cost.h"
#include "core/plan/trust.h"

static const double END_HITS = 5; /* a commit that never hits is run until this many hits were expected */
/* Other scenarios get this share of the time that the hunt has taken, most of it for those that have hit. */
static const double EXPOSURE_SHARE = 0.03;
static const double HITTING_SCENARIO_FAVOUR = 4;
/* The proof of a common failure is short, and can miss a rarer one at the parent. So that gets up to this many runs,
 * for a share of the time that the hunt has taken. */
static const double PARENT_RUNS = 25, PARENT_SHARE = 0.07;
static const double FRESH_SEED_HITS = 3; /* to expect of fresh seeds, had the parent the same bug */

static bool ask_clean(const struct inquiry *inquiry, struct plan_probe probe)
{
    probe.generation = trust_latest(inquiry);
    return inquiry_ask(inquiry, probe);
}

static bool ask_owed(const struct inquiry *inquiry, int32_t commit, const struct plan_variant *variant,
                     double runs, int64_t pending)
{
    if ((double)pending >= runs)
        return inquiry_wait(inquiry, PHASE_CONFIRM);
    return ask_clean(inquiry, probe_of(PHASE_CONFIRM, commit, variant, inquiry_share(inquiry, runs)));
}

static bool run_until_hit(const struct inquiry *inquiry, const struct survey *survey,
                          const struct plan_variant *variant, int32_t commit)
{
    const struct site *site = survey_site(survey, commit);
    struct tally tally = site ? site->tally : (struct tally){0};
    double owed = ceil(END_HITS / survey_rate(survey)) - (double)tally_runs(&tally);
    if (tally.hits > 0 || owed <= 0 || !survey_can_run(survey, commit))
        return true;
    return ask_owed(inquiry, commit, variant, owed, tally.pending);
}

bool confirm_ends(const struct inquiry *inquiry, const struct survey *survey,
                  const struct plan_variant *variant)
{
    return run_until_hit(inquiry, survey, variant, survey->graph.old_end) &&
           run_until_hit(inquiry, survey, variant, survey->graph.count - 1);
}

bool confirm_against_ci(const struct inquiry *inquiry, struct survey *survey,
                        const struct plan_variant *variant, int32_t answer)
{
    struct plan_belief *belief = &inquiry->step->belief;
    const struct graph *graph = &survey->graph;
    int32_t first = belief->candidates[0];
    graph_mark_ancestors(survey->marks, graph, &first, 1);
    for (int32_t c = 0; c < graph->count; c++)
        survey->flags[c] = c == answer;
    graph_spread_to_descendants(survey->flags, graph);
    for (int32_t c = graph->count - 1; c >= 0; c--) {
        bool should_pass = survey->falls ? survey->flags[c] : survey->marks[c] && c != first;
        if (should_pass && graph->commits[c].failed_in_ci) {
            belief->contradicted = true;
            belief->contradicted_at = c;
            belief->exposed = !survey->falls;
            return run_until_hit(inquiry, survey, variant, c);
        }
    }
    return true;
}

static bool has_hit(const struct inquiry *inquiry, int32_t commit)
{
    for (size_t i = 0; i < inquiry->evidence->trial_count; i++) {
        const struct plan_trial *trial = &inquiry->evidence->trials[i];
        if (trial->probe.commit == commit && trial->hits > 0 && trial->clean)
            return true;
    }
    return false;
}

/* A commit can change what a seed leads to, and so be blamed for an older bug. */
static bool try_fresh_seeds(const struct inquiry *inquiry, const struct plan_variant *variant, int32_t parent)
{
    struct plan_variant fresh = *variant;
    fresh.seed = SEED_FRESH;
    struct tally known = inquiry_tally(inquiry, inquiry->failing_end, &fresh, ALL_PHASES);
    struct tally tally = inquiry_tally(inquiry, parent, &fresh, ALL_PHASES);
    int64_t missing =
        (int64_t)ceil(FRESH_SEED_HITS * (double)(tally_runs(&known) + 2) / (double)MAX(known.hits, 1)) -
        tally_runs(&tally);
    if (missing <= 0 || tally_is_closed(&tally))
        return true;
    return ask_owed(inquiry, parent, &fresh, (double)missing, tally.pending);
}

static bool try_other_scenarios(const struct inquiry *inquiry, const struct plan_variant *variant,
                                int32_t parent)
{
    const struct plan_problem *problem = inquiry->problem;
    double spent = 0, promised = 0, least = INFINITY;
    struct plan_probe next = {0};
    for (int s = 0; s < problem->scenario_count; s++) {
        if (s == variant->scenario ||
            problem->scenarios[s].build != problem->scenarios[variant->scenario].build)
            continue;
        struct plan_variant other = variant_of_scenario(s);
        struct tally tally = inquiry_tally(inquiry, parent, &other, ALL_PHASES);
        spent += tally.seconds;
        if (tally.pending > 0)
            promised += (double)tally.pending * cost_of_scenario(problem, inquiry->evidence, s).run_seconds;
        bool hits = inquiry_tally(inquiry, inquiry->failing_end, &other, ALL_PHASES).hits > 0;
        double turn = (double)(tally_runs(&tally) + tally.others + tally.pending + 1) /
                      (hits ? HITTING_SCENARIO_FAVOUR : 1);
        if (turn < least && !tally_is_closed(&tally)) {
            least = turn;
            next = probe_of(PHASE_CONFIRM, parent, &other,
                            inquiry_share(inquiry, (double)tally_runs(&tally) / 2));
        }
    }
    if (next.runs > 0 && spent + promised < EXPOSURE_SHARE * inquiry_search_seconds(inquiry))
        return ask_clean(inquiry, next);
    return promised == 0 || inquiry_wait(inquiry, PHASE_CONFIRM);
}

static bool try_parent(const struct inquiry *inquiry, const struct plan_variant *variant, int32_t parent)
{
    struct tally tally = inquiry_tally(inquiry, parent, variant, ALL_PHASES);
    double run_seconds = cost_of_scenario(inquiry->problem, inquiry->evidence, variant->scenario).run_seconds;
    double wanted = MIN(PARENT_RUNS, floor(PARENT_SHARE * inquiry_search_seconds(inquiry) / run_seconds));
    double owed = wanted - (double)(tally_runs(&tally) + tally.others);
    return owed <= 0 || ask_owed(inquiry, parent, variant, owed, tally.pending);
}

bool confirm_exposure(const struct inquiry *inquiry, const struct survey *survey,
                      const struct plan_variant *variant, int32_t culprit)
{
    const struct plan_commit *blamed = &inquiry->problem->commits[culprit];
    bool *exposed = &inquiry->step->belief.exposed;
    for (int32_t p = 0; p < blamed->parent_count; p++)
        *exposed |= has_hit(inquiry, blamed->parents[p]);
    if (*exposed || blamed->parent_count == 0 || !survey_can_run(survey, blamed->parents[0]))
        return true;
    if (!try_parent(inquiry, variant, blamed->parents[0]))
        return false;
    return variant->scenario == 0 ||
           ((variant->seed == SEED_FRESH || try_fresh_seeds(inquiry, variant, blamed->parents[0])) &&
            try_other_scenarios(inquiry, variant, blamed->parents[0]));
}
