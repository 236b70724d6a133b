/* Checks that the failure is not made by one machine, or by heisen itself. */
#pragma once

#include "core/plan/inquiry.h"

/* A stage that ends the hunt if only one host shows the failure. */
bool artefact_check_hosts(const struct inquiry *inquiry, const struct plan_variant *variant);
/* A stage that sets the belief's only_in_parallel. */
bool artefact_check_alone(const struct inquiry *inquiry, const struct plan_variant *variant);
