/* The checks before a verdict is given. */
#pragma once

#include "core/plan/survey.h"

/* A stage: the commit and its parents have been run in turn, so that a machine that changed during the hunt
 * cannot pass for a commit that did. `rate` is that of the side that fails. */
bool confirm_interleaved(const struct inquiry *inquiry, const struct survey *survey,
                         const struct plan_variant *variant, int32_t commit, double rate);
/* A stage: both ends have been run, before it is said that nothing changed between them. */
bool confirm_ends(const struct inquiry *inquiry, const struct survey *survey,
                  const struct plan_variant *variant, double rate);
/* A stage: tries other seeds and scenarios on the culprit's parent, and sets the belief's `exposed`. */
bool confirm_exposure(const struct inquiry *inquiry, const struct survey *survey,
                      const struct plan_variant *variant, int32_t culprit);
