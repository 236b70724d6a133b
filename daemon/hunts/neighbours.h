/* How a test is run among others. */
#pragma once

#include "daemon/hunts/spec.h"

/* Whether the spec's neighbours command draws an order from a seed that heisen can fix. */
bool neighbours_are_shuffled(const struct hunt_spec *spec);
/* Changes test, which is the spec's, to run among the tests that the variant asks for. The result holds all that it
 * newly borrows. */
json_t *neighbours_apply(struct job_test *test, const struct hunt_spec *spec,
                         const struct plan_variant *variant);
