#include "core/plan/stages.h"

#include <glib.h>

#include "core/plan/contrast.h"

/* Each candidate is held against the full scenario, so that small losses cannot add up unseen. */
static bool drop_settings(const struct inquiry *inquiry)
{
    struct plan_variant *best = &inquiry->step->belief.best;
    struct contrast contrast = contrast_of(inquiry, QUESTION_RARER, PHASE_MINIMISE, best);
    struct plan_variant *fewer = &contrast.probes[CONTRAST_CHANGED].variant;
    for (int i = 0; i < MIN(inquiry->problem->scenarios[best->scenario].setting_count, PLAN_MAX_SETTINGS);
         i++) {
        if (best->pauses && inquiry->problem->scenarios[best->scenario].exploring >> i & 1)
            continue;
        fewer->dropped = best->dropped | UINT64_C(1) << i;
        enum contrast_result result = contrast_pursue(&contrast, inquiry);
        if (result == CONTRAST_OPEN)
            return false;
        if (result == CONTRAST_KEPT)
            best->dropped = fewer->dropped;
    }
    return true;
}

static bool find_workarounds(const struct inquiry *inquiry)
{
    struct plan_belief *belief = &inquiry->step->belief;
    struct contrast contrast = contrast_of(inquiry, QUESTION_GONE, PHASE_MINIMISE, &belief->best);
    for (int i = 0; i < MIN(inquiry->problem->switch_count, PLAN_MAX_SWITCHES); i++) {
        contrast.probes[CONTRAST_CHANGED].variant.switches = UINT64_C(1) << i;
        enum contrast_result result = contrast_pursue(&contrast, inquiry);
        if (result == CONTRAST_OPEN)
            return false;
        if (result == CONTRAST_LOST)
            belief->workarounds |= UINT64_C(1) << i;
    }
    return true;
}

/* A variant holds one knob: the first that narrows. */
static bool narrow_knobs(const struct inquiry *inquiry, const struct rate_grid *grid)
{
    struct plan_variant *best = &inquiry->step->belief.best;
    for (int i = 0; i < inquiry->problem->knob_count && best->knob == PLAN_NONE; i++)
        if (!knob_narrow(best, inquiry, grid, i))
            return false;
    return true;
}

bool minimise(const struct inquiry *inquiry, const struct rate_grid *grid)
{
    return drop_settings(inquiry) && find_workarounds(inquiry) && narrow_knobs(inquiry, grid);
}
