#include "core/plan/stages.h"

#include <glib.h>
#include <math.h>

#include "core/plan/cost.h"

static const double FIXED_CONFIDENCE = 0.95;
/* A gate should not pass one bug in twenty to save a few seconds. */
static const double CHEAP_CONFIDENCE = 0.999, CHEAP_SECONDS = 10;
/* With fewer hits at the old end, the rate is so vague that the new end would need more runs than were saved. */
enum { HITS_FOR_RATE = 3 };
/* A doubt is another failure that may hide the hunted one. After too many at the new end, the old end is run
 * for long enough to expect DOUBTS_TO_EXPECT of them there too. */
enum { TOO_MANY_DOUBTS = 3, DOUBTS_TO_EXPECT = 6 };

bool verify_test_is_there(const struct inquiry *inquiry)
{
    struct plan_variant baseline = inquiry_baseline(inquiry);
    int32_t last = inquiry->problem->commit_count - 1;
    struct tally old_end = inquiry_tally(inquiry, 0, &baseline, ALL_PHASES);
    struct tally new_end = inquiry_tally(inquiry, last, &baseline, ALL_PHASES);
    if (tally_runs(&old_end) == old_end.reused_passes || inquiry->evidence->seconds_left <= 0)
        return true;
    if (new_end.status != TRIAL_RAN && new_end.hits == 0)
        return inquiry_finish(inquiry, VERDICT_UNTESTABLE, 1);
    return tally_runs(&new_end) + new_end.others + new_end.pending > 0 ||
           inquiry_ask(inquiry, probe_of(PHASE_VERIFY, last, &baseline, 1));
}

bool verify_new_end(const struct inquiry *inquiry, const struct plan_variant *variant)
{
    int32_t new_end = inquiry->problem->commit_count - 1;
    for (size_t i = 0; inquiry->problem->goal == GOAL_VERIFY && i < inquiry->evidence->trial_count; i++) {
        const struct plan_trial *trial = &inquiry->evidence->trials[i];
        if (trial->probe.commit == new_end && trial->hits + trial->other_forms > 0)
            return inquiry_finish(inquiry, VERDICT_NOT_FIXED, 1);
    }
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

static int64_t runs_needed(const struct tally *old_end, double confidence)
{
    int64_t too_few = 0, enough = 1;
    while (chance_to_show(old_end, enough) < confidence)
        enough *= 2;
    while (too_few + 1 < enough) {
        int64_t middle = (too_few + enough) / 2;
        *(chance_to_show(old_end, middle) < confidence ? &too_few : &enough) = middle;
    }
    return enough;
}

/* A failure that the old end shows as well is no longer in doubt. */
static bool settle_doubts(const struct inquiry *inquiry, const struct plan_variant *variant,
                          const struct tally *new_end)
{
    struct tally old_end = inquiry_tally(inquiry, 0, variant, ALL_PHASES);
    int64_t missing = DOUBTS_TO_EXPECT * (tally_runs(new_end) + new_end->others) / new_end->doubts -
                      tally_runs(&old_end) - old_end.others;
    if (missing <= 0 || tally_is_closed(&old_end))
        return inquiry_finish(inquiry, VERDICT_INCONCLUSIVE, 0);
    return inquiry_ask(inquiry, probe_of(PHASE_VERIFY, 0, variant, inquiry_share(inquiry, (double)missing)));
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
    if (new_end.doubts >= TOO_MANY_DOUBTS)
        return settle_doubts(inquiry, variant, &new_end);
    double run_seconds = cost_of_scenario(inquiry->problem, inquiry->evidence, variant->scenario).run_seconds;
    /* Each doubt may have been a hit, so each calls for that many passes again. */
    int64_t needed = runs_needed(&old_end, FIXED_CONFIDENCE) * (1 + new_end.doubts);
    double affordable = inquiry->evidence->seconds_left > 0 ? CHEAP_SECONDS / run_seconds : 0;
    needed = MAX(needed, (int64_t)MIN((double)runs_needed(&old_end, CHEAP_CONFIDENCE), affordable));
    int64_t missing = needed - new_end.passes;
    /* Earlier runs do not show that the test passes today. */
    if (new_end.passes == new_end.reused_passes)
        missing = MAX(missing, 1);
    belief->rate_before = (double)old_end.hits / (double)tally_runs(&old_end);
    belief->rate_after = 0;
    belief->confidence = chance_to_show(&old_end, new_end.passes);
    if (missing <= 0)
        return new_end.pending > 0 ? inquiry_wait(inquiry, PHASE_VERIFY)
                                   : inquiry_finish(inquiry, VERDICT_FIXED, belief->confidence);
    belief->seconds_to_go = (double)missing * run_seconds;
    if (missing <= new_end.pending)
        return inquiry_wait(inquiry, PHASE_VERIFY);
    int64_t runs = MIN(inquiry_share(inquiry, (double)missing), missing - new_end.pending);
    return inquiry_ask(inquiry, probe_of(PHASE_VERIFY, last, variant, runs));
}
