/* Finds one change of the rate among a survey's commits: the search proposes, and a proof decides. */
#pragma once

#include "core/plan/proof.h"

struct seeking {
    struct survey *survey; /* up to date */
    enum plan_scope scope;
    double no_change_confidence; /* at which it stops */
    const GArray *rounds;
    const struct inquiry *inquiry;
    const struct plan_variant *variant;
};

struct finding {
    enum {
        FINDING_UNDER_WAY, /* the step has its action */
        FINDING_CHANGE,
        FINDING_NO_CHANGE,
        FINDING_UNPROVED, /* commits that cannot be tested are in the way */
        FINDING_NOTHING,  /* more runs would say next to nothing */
    } kind;
    double confidence;
    struct plan_proof proof;
};

/* Unless it is under way or finds nothing, it lists the answer in `commits`, an array of int32_t. */
struct finding seek(GArray *commits, const struct seeking *seeking);
