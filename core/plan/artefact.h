/* Checks that the failure is not made by one machine, or by heisen itself. */
#pragma once

#include "core/plan/inquiry.h"

/* A stage that ends the hunt if only one host shows the failure. */
bool artefact_check_hosts(const struct inquiry *inquiry, const struct plan_variant *variant);
/* A stage that sets the belief's only_in_parallel. */
bool artefact_check_alone(const struct inquiry *inquiry, const struct plan_variant *variant);
/* measure(), with part of the batch run alone once it hits. Only if that part is oddly quiet are there more
 * runs, those of artefact_check_alone(). */
bool artefact_measure(const struct inquiry *inquiry, const struct plan_variant *variant, int64_t runs);
/* A stage that, for a failure that is only in parallel, makes the rate to show that of a batch run alone. */
bool artefact_measure_apart(const struct inquiry *inquiry, int64_t runs);
