/* Finds what the failure needs, and what makes it go away. */
#pragma once

#include "core/plan/inquiry.h"
#include "core/plan/posterior.h"

/* A stage that narrows the belief's best variant as it goes, and sets its workarounds. */
bool minimise(const struct inquiry *inquiry, const struct rate_grid *grid);
