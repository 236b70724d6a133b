/* Learns pauses that make the failure show on demand at one commit. */
#pragma once

#include "core/plan/inquiry.h"

/* Where to learn, and what there is to beat. */
struct lesson {
    int32_t commit;
    struct plan_variant explorer; /* whose runs draw random pauses */
    struct plan_variant rival;    /* the best that is known without pauses */
};

struct learned {
    struct plan_variant variant; /* it has no pauses if none did better than the rival */
    struct tally tally;
    bool steady; /* nearly every run hits */
};

/* A stage. *out is the best so far; once the stage is over, later trials cannot change it. */
bool learn(struct learned *out, const struct inquiry *inquiry, const struct lesson *lesson);
