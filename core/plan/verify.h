/* Whether a fix works. */
#pragma once

#include "core/plan/inquiry.h"

/* A stage that ends the hunt if the new end cannot be tested or, when verifying, has hit. */
bool verify_new_end(const struct inquiry *inquiry, const struct plan_variant *variant);
/* A stage: runs the new end until a bug that is still there would have shown. */
bool verify(const struct inquiry *inquiry, const struct plan_variant *variant);
