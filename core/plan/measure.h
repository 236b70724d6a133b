/* The fixed-size batches that give the rates to show. */
#pragma once

#include "core/plan/inquiry.h"

/* A stage: that many runs at the failing end. A run that fails in some other way counts too, so that it ends. */
bool measure(const struct inquiry *inquiry, const struct plan_variant *variant, int64_t runs);
/* Whether the runs still missing would leave most of the budget. */
bool measure_is_cheap(const struct inquiry *inquiry, const struct plan_variant *variant, int64_t runs);
