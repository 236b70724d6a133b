/* Narrows a numeric knob, by searching its values as an axis. */
#pragma once

#include "core/plan/inquiry.h"
#include "core/plan/posterior.h"

/* A stage. Gives the variant the knob's tightest limits that keep the failure, unless the knob has no effect. */
bool knob_narrow(struct plan_variant *variant, const struct inquiry *inquiry, const struct rate_grid *grid,
                 int knob);
