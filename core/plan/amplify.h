/* Reproduces the failure at the failing end, and finds the variant with the most hits per second. */
#pragma once

#include "core/plan/inquiry.h"

/* The stage. *best is the leader so far; once the stage is over, later trials cannot change it. For a hunt
 * that goes on to measure, it is also over when nothing hit. */
bool amplify(struct plan_variant *best, const struct inquiry *inquiry);
