/* Which builds a hunt can rely on. A search takes whatever is at hand: incremental builds, and the builds and runs of
 * earlier hunts. Once it may have been misled, it keeps only what ran on its own builds from clean. */
#pragma once

#include "core/plan/round.h"

/* These numbers are the generations of struct plan_probe; 0 trusts everything. */

/* What the search must ask of its builds by now. */
int trust_demanded(const struct inquiry *inquiry, const GArray *rounds);
bool trust_holds(const struct plan_trial *trial, int generation);
/* The newest that the hunt has used; at least 1. */
int trust_latest(const struct inquiry *inquiry);
/* The same for a round between these commits; or the next, if the builds that they have might differ in more than
 * their commit. */
int trust_for_round(const struct inquiry *inquiry, int32_t one, int32_t other);
/* The time that a build from clean takes, if the hunt has also used others. Otherwise 0. */
double trust_seconds_at_stake(const struct inquiry *inquiry, int generation);
