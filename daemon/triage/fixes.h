/* Issues that were closed as fixed: verifies each fix by reruns, and reopens an issue whose failure comes back.
 *
 * The fix is the commit that closed the issue. If a person did, the tip of the failing branch stands for it, unless the
 * failure was already seen at that tip. Whatever descends from the fix has it too. */
#pragma once

#include "daemon/triage/round.h"

int fixes_follow(struct round *round, struct error *err);
