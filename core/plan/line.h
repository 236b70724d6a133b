/* Searches an axis whose points form a line, at the hunt's failing end. It uses the same model as the search for
 * a commit, but never lists the points, so there can be billions. */
#pragma once

#include "core/plan/axis.h"
#include "core/plan/inquiry.h"
#include "core/plan/posterior.h"

/* A stage that finds the first point that fails as the last one does. Runs of the plain variant, which the axis
 * has not changed, count as runs at the last point. zero_prior is the chance that the answer is point 0. If the
 * search is hopeless, *point keeps its value. */
bool line_search(uint64_t *point, const struct axis *axis, const struct plan_variant *plain,
                 double zero_prior, const struct inquiry *inquiry, const struct rate_grid *grid);
