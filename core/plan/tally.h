/* Sums of trials. */
#pragma once

#include "core/plan/plan.h"

struct tally {
    int64_t hits, passes, others;
    int64_t doubts, reused_passes;
    int64_t pending; /* runs in flight */
    int64_t barren;  /* runs since the last hit or pass */
    double seconds;
    enum plan_status status; /* of the latest trial */
};

void tally_add(struct tally *tally, const struct plan_trial *trial);
/* Hits and passes. */
int64_t tally_runs(const struct tally *tally);
/* Whether more runs are useless: it does not build, has no test, or nearly always fails in some other way. */
bool tally_is_closed(const struct tally *tally);
