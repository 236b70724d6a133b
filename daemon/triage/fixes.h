/* Issues that were closed as fixed: verifies each fix by reruns, and reopens an issue whose failure comes back.
 *
 * Trackers seldom know which commit was the fix, so the tip of the failing branch stands for it: that surely has
 * the fix, and whatever descends from it has too. A tip at which the failure was already seen cannot have it. */
#pragma once

#include "daemon/triage/round.h"

int fixes_follow(struct round *round, struct error *err);
