/* Pauses are learned for one commit's code. At another, their places may be gone or beside the point, so passes
 * under them prove nothing until that commit has had a search for pauses of its own. */
#pragma once

#include "core/plan/inquiry.h"

enum recheck {
    RECHECK_UNDER_WAY, /* the step has its action */
    RECHECK_PASSED,
    RECHECK_HIT,
};

/* Explores at the commit near the variant's places, for long enough to have hit several times at the failing end.
 * A variant with no pauses passes at once. */
enum recheck recheck(const struct inquiry *inquiry, const struct plan_variant *variant, int32_t commit);
/* A stage, after a hit at the commit. Sets *variant to pauses that are learned there; with none, to the baseline. */
bool recheck_learn(struct plan_variant *variant, const struct inquiry *inquiry, int32_t commit);
/* Whether each of the variant's pauses held a thread in some job at the commit. */
bool recheck_is_reached(const struct inquiry *inquiry, const struct plan_variant *variant, int32_t commit);
/* Whether its runs have pauses that are tied to places. */
bool variant_is_paused(const struct plan_problem *problem, const struct plan_variant *variant);
