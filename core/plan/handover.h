/* Whether one form of a failure stops exactly where another starts, at a like rate. */
#pragma once

#include "core/plan/plan.h"

enum { FORM_OLD, FORM_NEW, FORM_COUNT };

/* What the runs at one commit showed. */
struct handover_site {
    int32_t commit;
    bool untestable;
    bool shown[FORM_COUNT]; /* under any variant */
    /* Under the variant that is compared. */
    int64_t runs, passes, failures[FORM_COUNT];
};

enum handover_state {
    HANDOVER_NONE,    /* nothing speaks for it, or the runs speak against it */
    HANDOVER_SOUGHT,  /* the old form is gone by `first_new`, and `probe` would say more of where */
    HANDOVER_LOCATED, /* it lies between `last_old` and `first_new`, if `probe` bears it out */
    HANDOVER_UNLIKE,  /* it does, but the rates differ too much */
    HANDOVER_CERTAIN,
};

struct handover {
    enum handover_state state;
    int32_t last_old, first_new; /* last_old is PLAN_NONE while the old form has not shown */
    int32_t probe;
    double rate;
};

/* sites has each commit at most once. With seeks_old, an old form that no run has shown is looked for. */
struct handover handover_judge(const struct plan_problem *problem, const struct handover_site *sites,
                               size_t count, bool seeks_old);
