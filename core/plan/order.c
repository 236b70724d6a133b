/* Finds the fewest other tests that a failure needs. It takes ever more of the tests that run just before the hunted
 * one, so that a test that cleans up after another can do no harm. The last to be taken is needed: it is kept, and the
 * search goes on among the nearer ones. */
#include "core/plan/stages.h"

#include "core/plan/contrast.h"
#include "core/plan/line.h"

/* That no more tests are needed: at first, and once some are kept. */
static const double NONE_NEEDED_PRIOR = 0.02, NO_MORE_NEEDED_PRIOR = 0.6;

/* A point is the number of nearest tests that run besides the kept ones. */
struct order_axis {
    struct axis axis;
    struct plan_selection base;
};

static void apply_nearest(const struct axis *axis, uint64_t nearest, struct job_setup *setup)
{
    setup->variant.selection = ((const struct order_axis *)axis)->base;
    setup->variant.selection.nearest = (int32_t)nearest;
}

static bool locate_nearest(uint64_t *nearest, const struct axis *axis, const struct job_setup *setup)
{
    *nearest = (uint64_t)setup->variant.selection.nearest;
    return *nearest <= axis->last;
}

static const struct axis_ops order_ops = {.apply = apply_nearest, .locate = locate_nearest};

/* Which tests come first may depend on the seed. */
static struct plan_variant with_seed_that_hit(const struct inquiry *inquiry, struct plan_variant variant)
{
    for (int i = 0; i < inquiry->replay_count && variant.seed == SEED_FRESH; i++)
        if (inquiry->replays[i].variant.scenario == variant.scenario &&
            inquiry->replays[i].variant.neighbours)
            variant.seed = inquiry->replays[i].variant.seed;
    return variant;
}

/* A stage. The tests stay unlisted if their job cannot run. */
static bool list_tests(const struct inquiry *inquiry, struct plan_variant variant)
{
    variant.selection.use = SELECTION_LISTS;
    struct tally tally = inquiry_tally(inquiry, inquiry->failing_end, &variant, ALL_PHASES);
    if (inquiry->evidence->tests.are_listed || tally.status != TRIAL_RAN ||
        tally_runs(&tally) + tally.others > 0)
        return true;
    return tally.pending ? inquiry_wait(inquiry, PHASE_MINIMISE)
                         : inquiry_ask(inquiry, probe_of(PHASE_MINIMISE, inquiry->failing_end, &variant, 1));
}

static enum contrast_result compare(const struct inquiry *inquiry, const struct plan_variant *usual,
                                    struct plan_selection selection)
{
    struct contrast contrast = contrast_of(inquiry, QUESTION_MUCH_RARER, PHASE_MINIMISE, usual);
    contrast.probes[CONTRAST_CHANGED].variant.selection = selection;
    return contrast_pursue(&contrast, inquiry);
}

/* A stage that selects the tests that are listed earlier, if those keep the failure, or else all: a runner may
 * shuffle them, or run several at once. If neither does, it selects nothing. */
static bool select_enough(struct plan_variant *variant, const struct inquiry *inquiry)
{
    const struct plan_tests *tests = &inquiry->evidence->tests;
    const int32_t counts[] = {tests->earlier, tests->others};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        struct plan_selection selection = {SELECTION_NAMED, counts[i]};
        enum contrast_result result = compare(inquiry, variant, selection);
        if (result == CONTRAST_KEPT)
            variant->selection = selection;
        if (result == CONTRAST_OPEN || result == CONTRAST_KEPT)
            return result == CONTRAST_KEPT;
    }
    return true;
}

/* A stage. If it gives up, some of the nearest tests stay selected. */
static bool keep_needed(struct plan_variant *variant, const struct inquiry *inquiry,
                        const struct rate_grid *grid)
{
    struct plan_variant failing = *variant;
    for (int kept = 0; kept < PLAN_MAX_KEPT_TESTS && variant->selection.nearest > 0; kept++) {
        struct order_axis line = {{&order_ops, .last = (uint64_t)variant->selection.nearest},
                                  variant->selection};
        uint64_t nearest = UINT64_MAX;
        if (!line_search(&nearest, &line.axis, &failing, kept ? NO_MORE_NEEDED_PRIOR : NONE_NEEDED_PRIOR,
                         inquiry, grid))
            return false;
        if (nearest == UINT64_MAX)
            break;
        failing = axis_setup(&line.axis, nearest, variant).variant;
        variant->selection.kept[kept] = (int32_t)nearest;
        variant->selection.nearest = MAX((int32_t)nearest - 1, 0);
    }
    return true;
}

/* A stage. A streak of lucky passes makes the search keep a test too many, but never one too few. */
static bool drop_needless(struct plan_variant *variant, const struct inquiry *inquiry)
{
    const struct plan_variant found = *variant;
    for (int i = 0; i < PLAN_MAX_KEPT_TESTS && found.selection.kept[i]; i++) {
        struct plan_selection fewer = variant->selection;
        fewer.kept[i] = 0;
        enum contrast_result result = compare(inquiry, &found, fewer);
        if (result == CONTRAST_OPEN)
            return false;
        if (result == CONTRAST_KEPT)
            variant->selection = fewer;
    }
    return true;
}

bool order_narrow(const struct inquiry *inquiry, const struct rate_grid *grid)
{
    struct plan_variant *best = &inquiry->step->belief.best;
    if (!best->neighbours || !inquiry->problem->can_list_tests)
        return true;
    struct plan_variant variant = with_seed_that_hit(inquiry, *best);
    if (!list_tests(inquiry, variant))
        return false;
    if (inquiry->evidence->tests.others == 0)
        return true;
    if (!select_enough(&variant, inquiry))
        return false;
    if (variant.selection.use != SELECTION_NAMED)
        return true;
    if (!keep_needed(&variant, inquiry, grid) || !drop_needless(&variant, inquiry))
        return false;
    *best = variant;
    return true;
}
