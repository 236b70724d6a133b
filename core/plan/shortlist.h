/* Chooses the next commit to run from a short list: those that are built, and those that cut the belief into
 * given fractions. */
#pragma once

#include "core/plan/choice.h"
#include "core/plan/survey.h"

/* The choice's place is a commit. `favourite` is the likeliest answer. */
struct choice shortlist_choose(struct survey *survey, const struct inquiry *inquiry,
                               const struct plan_variant *variant, int32_t favourite);
