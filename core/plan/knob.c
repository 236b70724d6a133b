#include "core/plan/stages.h"

#include "core/plan/line.h"

static const double NO_EFFECT_PRIOR = 0.1;
static const double ONE_VALUE_PRIOR = 0.9; /* that the value at a range's upper limit fails by itself */

/* One of a knob's limits is held and the other moves. A point is the width between them. */
struct knob_axis {
    struct axis axis;
    struct plan_variant widest;
    bool moves_low;
};

static uint64_t width_of(const struct plan_variant *variant)
{
    return variant->knob_high - variant->knob_low;
}

static void apply_width(const struct axis *axis, uint64_t width, struct job_setup *setup)
{
    const struct knob_axis *knob = (const struct knob_axis *)axis;
    setup->variant.knob = knob->widest.knob;
    setup->variant.knob_low = knob->moves_low ? knob->widest.knob_high - width : knob->widest.knob_low;
    setup->variant.knob_high = setup->variant.knob_low + width;
}

static bool locate_width(uint64_t *width, const struct axis *axis, const struct job_setup *setup)
{
    const struct knob_axis *knob = (const struct knob_axis *)axis;
    const struct plan_variant *variant = &setup->variant;
    *width = width_of(variant);
    return variant->knob == knob->widest.knob && *width <= axis->last &&
           (knob->moves_low ? variant->knob_high == knob->widest.knob_high
                            : variant->knob_low == knob->widest.knob_low);
}

static const struct axis_ops knob_ops = {.apply = apply_width, .locate = locate_width};

/* A stage that moves one of the variant's limits inwards, as far as it still fails. plain has no knob. */
static bool move_limit(struct plan_variant *variant, const struct plan_variant *plain,
                       const struct inquiry *inquiry, const struct rate_grid *grid, bool moves_low)
{
    uint64_t width = width_of(variant);
    struct knob_axis knob = {{&knob_ops, .last = width}, *variant, moves_low};
    bool over =
        line_search(&width, &knob.axis, plain, moves_low ? ONE_VALUE_PRIOR : NO_EFFECT_PRIOR, inquiry, grid);
    *variant = axis_setup(&knob.axis, width, plain).variant;
    return over;
}

/* As when the runtime does not know the knob, whatever its value. */
static bool never_runs(const struct plan_evidence *evidence, int knob)
{
    bool tried = false;
    for (size_t i = 0; i < evidence->trial_count; i++) {
        if (evidence->trials[i].probe.variant.knob != knob)
            continue;
        if (evidence->trials[i].status == TRIAL_RAN)
            return false;
        tried = true;
    }
    return tried;
}

bool knob_narrow(struct plan_variant *variant, const struct inquiry *inquiry, const struct rate_grid *grid,
                 int knob)
{
    if (never_runs(inquiry->evidence, knob))
        return true;
    const struct plan_knob *limits = &inquiry->problem->knobs[knob];
    struct plan_variant narrowed = *variant;
    narrowed.knob = knob;
    narrowed.knob_low = limits->low;
    narrowed.knob_high = limits->high;
    if (!move_limit(&narrowed, variant, inquiry, grid, false))
        return false;
    /* It fails with next to nothing let through, as it would if the knob did nothing. */
    if (width_of(&narrowed) == 0)
        return true;
    if (limits->is_range && !move_limit(&narrowed, variant, inquiry, grid, true))
        return false;
    if (width_of(&narrowed) < limits->high - limits->low)
        *variant = narrowed;
    return true;
}
