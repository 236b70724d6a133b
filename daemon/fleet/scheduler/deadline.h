/* Tells a run that only took too long for the test's own liking, because heisen held it, from one that met a bug. */
#pragma once

#include "daemon/fleet/scheduler/runs.h"

/* usual_seconds is what a passing run takes under the same scenario, or 0 if that is unknown. */
bool deadline_was_missed(const struct failed_run *run, double usual_seconds);
/* The part of that test which needs no times. */
bool deadline_is_named(const struct failed_run *run);
