/* The checks on a commit before it is blamed. */
#pragma once

#include "core/plan/survey.h"

/* A stage: the commit and its parents have been run in turn, so that a machine that changed during the hunt
 * cannot pass for a commit that did. `rate` is that of the side that fails. */
bool confirm_interleaved(const struct inquiry *inquiry, const struct survey *survey,
                         const struct plan_variant *variant, int32_t commit, double rate);
/* A stage: tries other seeds and scenarios on the culprit's parent, and sets the belief's `exposed`. */
bool confirm_exposure(const struct inquiry *inquiry, const struct survey *survey,
                      const struct plan_variant *variant, int32_t culprit);
