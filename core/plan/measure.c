#include "core/plan/stages.h"

#include <glib.h>

#include "core/plan/cost.h"

/* Pieces are large, for few jobs, yet shrink towards the end, so that the slots finish together. */
static const double PIECE_OF_REST = 0.75;
static const double LONGEST_PIECE_SECONDS = 10;
static const double CHEAP_SHARE = 0.2; /* of the budget that is left */
enum { SMALL_BATCHES_IN_PIECE = 16 };

bool measure(const struct inquiry *inquiry, const struct plan_variant *variant, int64_t runs)
{
    struct tally tally = inquiry_tally(inquiry, inquiry->failing_end, variant, 1U << PHASE_MEASURE);
    int64_t missing = runs - tally_runs(&tally) - tally.others, unasked = missing - tally.pending;
    if (missing <= 0 || tally.status != TRIAL_RAN)
        return true;
    struct cost cost = cost_of_scenario(inquiry->problem, inquiry->evidence, variant->scenario);
    inquiry->step->belief.seconds_to_go = (double)missing * cost.run_seconds;
    if (unasked <= 0)
        return inquiry_wait(inquiry, PHASE_MEASURE);

    int64_t piece = inquiry_share(inquiry, (double)unasked * PIECE_OF_REST);
    if (inquiry->evidence->trial_count > 0) {
        piece = MAX(piece, SMALL_BATCHES_IN_PIECE * cost_smallest_batch(&cost) - SMALL_BATCHES_IN_PIECE);
        piece = MIN(piece, (int64_t)(LONGEST_PIECE_SECONDS / cost.run_seconds) + 1);
    }
    struct plan_probe probe = probe_of(PHASE_MEASURE, inquiry->failing_end, variant, MIN(piece, unasked));
    probe.stop_at_failure = false;
    return inquiry_ask(inquiry, probe);
}

bool measure_is_cheap(const struct inquiry *inquiry, const struct plan_variant *variant, int64_t runs)
{
    struct tally tally = inquiry_tally(inquiry, inquiry->failing_end, variant, 1U << PHASE_MEASURE);
    struct cost cost = cost_of_scenario(inquiry->problem, inquiry->evidence, variant->scenario);
    return (double)(runs - tally_runs(&tally) - tally.others) * cost.run_seconds <=
           CHEAP_SHARE * inquiry->evidence->seconds_left;
}
