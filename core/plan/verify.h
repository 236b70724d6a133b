/* Whether a fix works. */
#pragma once

#include "core/plan/inquiry.h"

/* Ends the hunt if the new end does not build or has no such test, before the budget goes on reproducing. */
bool verify_test_is_there(const struct inquiry *inquiry);
/* A stage that ends the hunt if the new end cannot be tested or, when verifying, has hit. */
bool verify_new_end(const struct inquiry *inquiry, const struct plan_variant *variant);
/* A stage: runs the new end until a bug that is still there would have shown. */
bool verify(const struct inquiry *inquiry, const struct plan_variant *variant);
