#include "core/plan/stages.h"

#include <math.h>

#include "core/plan/cost.h"

static const double CONTROL_HITS = 0.5; /* the passes after a hit must be enough to expect this many hits */
static const double END_HITS = 5;       /* an end that never hits is run until this many hits were expected */
/* Other scenarios get this share of the time that the hunt has taken, most of it for those that have hit. */
static const double EXPOSURE_SHARE = 0.03;
static const double HITTING_SCENARIO_FAVOUR = 4;
static const double FRESH_SEED_HITS = 3; /* to expect of fresh seeds, had the parent the same bug */

static bool ask_owed(const struct inquiry *inquiry, int32_t commit, const struct plan_variant *variant,
                     double runs, int64_t pending)
{
    if ((double)pending >= runs)
        return inquiry_wait(inquiry, PHASE_CONFIRM);
    return inquiry_ask(inquiry, probe_of(PHASE_CONFIRM, commit, variant, inquiry_share(inquiry, runs)));
}

struct turns {
    int64_t passes, passes_after_hit;
    bool hit, hit_after_pass;
};

static struct turns count_turns(const struct inquiry *inquiry, const struct plan_variant *variant,
                                int32_t failing, int32_t passing)
{
    struct turns turns = {0};
    for (size_t i = 0; i < inquiry->evidence->trial_count; i++) {
        const struct plan_trial *trial = &inquiry->evidence->trials[i];
        if (!inquiry_matches(inquiry, &trial->probe, variant))
            continue;
        if (trial->probe.commit == failing && trial->hits > 0) {
            turns.hit = true;
            turns.hit_after_pass |= turns.passes > 0;
        } else if (trial->probe.commit == passing) {
            turns.passes += trial->passes;
            turns.passes_after_hit += turns.hit ? trial->passes : 0;
        }
    }
    return turns;
}

static bool interleave(const struct inquiry *inquiry, const struct survey *survey,
                       const struct plan_variant *variant, int32_t failing, int32_t passing, double rate)
{
    if (!survey_can_run(survey, failing))
        return true;
    struct turns turns = count_turns(inquiry, variant, failing, passing);
    double owed = ceil(CONTROL_HITS / rate) - (double)turns.passes_after_hit;
    if (!turns.hit || (turns.passes > 0 && !turns.hit_after_pass))
        return inquiry_ask(inquiry,
                           probe_of(PHASE_CONFIRM, failing, variant, inquiry_share(inquiry, 1 / rate)));
    if (owed <= 0 || !survey_can_run(survey, passing))
        return true;
    const struct site *site = survey_site(survey, passing);
    return ask_owed(inquiry, passing, variant, owed, site ? site->tally.pending : 0);
}

bool confirm_interleaved(const struct inquiry *inquiry, const struct survey *survey,
                         const struct plan_variant *variant, int32_t commit, double rate)
{
    const struct plan_commit *blamed = &survey->graph.commits[commit];
    for (int32_t p = 0; p < blamed->parent_count; p++) {
        int32_t failing = survey->falls ? blamed->parents[p] : commit;
        int32_t passing = survey->falls ? commit : blamed->parents[p];
        if (!interleave(inquiry, survey, variant, failing, passing, rate))
            return false;
    }
    return true;
}

static bool run_until_hit(const struct inquiry *inquiry, const struct survey *survey,
                          const struct plan_variant *variant, int32_t commit, double rate)
{
    struct tally tally = inquiry_tally(inquiry, commit, variant, ALL_PHASES);
    double owed = ceil(END_HITS / rate) - (double)tally_runs(&tally);
    if (tally.hits > 0 || owed <= 0 || !survey_can_run(survey, commit))
        return true;
    return ask_owed(inquiry, commit, variant, owed, tally.pending);
}

bool confirm_ends(const struct inquiry *inquiry, const struct survey *survey,
                  const struct plan_variant *variant, double rate)
{
    return run_until_hit(inquiry, survey, variant, survey->graph.old_end, rate) &&
           run_until_hit(inquiry, survey, variant, survey->graph.count - 1, rate);
}

static bool has_hit(const struct inquiry *inquiry, int32_t commit)
{
    for (size_t i = 0; i < inquiry->evidence->trial_count; i++)
        if (inquiry->evidence->trials[i].probe.commit == commit && inquiry->evidence->trials[i].hits > 0)
            return true;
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
        return inquiry_ask(inquiry, next);
    return promised == 0 || inquiry_wait(inquiry, PHASE_CONFIRM);
}

bool confirm_exposure(const struct inquiry *inquiry, const struct survey *survey,
                      const struct plan_variant *variant, int32_t culprit)
{
    const struct plan_commit *blamed = &inquiry->problem->commits[culprit];
    bool *exposed = &inquiry->step->belief.exposed;
    for (int32_t p = 0; p < blamed->parent_count; p++)
        *exposed |= has_hit(inquiry, blamed->parents[p]);
    if (*exposed || variant->scenario == 0 || blamed->parent_count == 0 ||
        !survey_can_run(survey, blamed->parents[0]))
        return true;
    return (variant->seed == SEED_FRESH || try_fresh_seeds(inquiry, variant, blamed->parents[0])) &&
           try_other_scenarios(inquiry, variant, blamed->parents[0]);
}
