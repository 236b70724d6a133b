#include "core/plan/verify.h"

#include <glib.h>
#include <math.h>

#include "core/plan/cost.h"

static const double FIXED_CONFIDENCE = 0.95;
/* Fewer leave the rate so vague that the new end needs more runs than they save. */
enum { HITS_FOR_RATE = 3 };

bool verify_new_end(const struct inquiry *inquiry, const struct plan_variant *variant)
{
    int32_t new_end = inquiry->problem->commit_count - 1;
    for (size_t i = 0; inquiry->problem->goal == GOAL_VERIFY && i < inquiry->evidence->trial_count; i++)
        if (inquiry->evidence->trials[i].probe.commit == new_end && inquiry->evidence->trials[i].hits > 0)
            return inquiry_finish(inquiry, VERDICT_NOT_FIXED, 1);
    struct tally tally = inquiry_tally(inquiry, new_end, variant, ALL_PHASES);
    if (tally_is_closed(&tally))
        return inquiry_finish(inquiry, VERDICT_UNTESTABLE, 1);
    if (tally_runs(&tally) > 0)
        return true;
    enum plan_phase phase = inquiry->problem->goal == GOAL_VERIFY ? PHASE_VERIFY : PHASE_BISECT;
    return tally.pending > 0 ? inquiry_wait(inquiry, phase)
                             : inquiry_ask(inquiry, probe_of(phase, new_end, variant, 1));
}

/* The chance that so many runs at the old end's rate would hit, averaged over a Beta(hits, passes + 1) rate. */
static double chance_to_show(const struct tally *old_end, int64_t runs)
{
    int sign;
    double hits = (double)old_end->hits, passes = (double)old_end->passes + 1, n = (double)runs;
    return -expm1(lgamma_r(passes + n, &sign) - lgamma_r(passes, &sign) + lgamma_r(hits + passes, &sign) -
                  lgamma_r(hits + passes + n, &sign));
}

static int64_t runs_needed(const struct tally *old_end)
{
    int64_t too_few = 0, enough = 1;
    while (chance_to_show(old_end, enough) < FIXED_CONFIDENCE)
        enough *= 2;
    while (too_few + 1 < enough) {
        int64_t middle = (too_few + enough) / 2;
        *(chance_to_show(old_end, middle) < FIXED_CONFIDENCE ? &too_few : &enough) = middle;
    }
    return enough;
}

bool verify(const struct inquiry *inquiry, const struct plan_variant *variant)
{
    struct plan_belief *belief = &inquiry->step->belief;
    /* The runs that chose a scenario flatter it. */
    unsigned choosing =
        inquiry->problem->scenario_count > 1 ? 1U << PHASE_REPRODUCE | 1U << PHASE_AMPLIFY : 0;
    struct tally old_end = inquiry_tally(inquiry, 0, variant, ~choosing);
    belief->verdict = VERDICT_INCONCLUSIVE;
    if (old_end.hits < HITS_FOR_RATE) {
        struct tally all = inquiry_tally(inquiry, 0, variant, ALL_PHASES);
        int64_t runs = inquiry_share(inquiry, (double)tally_runs(&all) / (double)MAX(all.hits, 1));
        if (tally_is_closed(&all))
            return inquiry_finish(inquiry, VERDICT_INCONCLUSIVE, 0);
        return inquiry_ask(inquiry, probe_of(PHASE_VERIFY, 0, variant, runs));
    }
    int32_t last = inquiry->problem->commit_count - 1;
    struct tally new_end = inquiry_tally(inquiry, last, variant, ALL_PHASES);
    int64_t missing = runs_needed(&old_end) - new_end.passes;
    belief->rate_before = (double)old_end.hits / (double)tally_runs(&old_end);
    belief->rate_after = 0;
    belief->confidence = chance_to_show(&old_end, new_end.passes);
    if (missing <= 0)
        return new_end.pending > 0 ? inquiry_wait(inquiry, PHASE_VERIFY)
                                   : inquiry_finish(inquiry, VERDICT_FIXED, belief->confidence);
    belief->seconds_to_go =
        (double)missing *
        cost_of_scenario(inquiry->problem, inquiry->evidence, variant->scenario).run_seconds;
    if (missing <= new_end.pending)
        return inquiry_wait(inquiry, PHASE_VERIFY);
    int64_t runs = MIN(inquiry_share(inquiry, (double)missing), missing - new_end.pending);
    return inquiry_ask(inquiry, probe_of(PHASE_VERIFY, last, variant, runs));
}
