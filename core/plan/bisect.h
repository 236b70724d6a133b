/* Finds the commit at which the rate changed. */
#pragma once

#include "core/plan/survey.h"

struct bisection {
    struct survey survey;
    GArray *candidates;    /* of int32_t */
    double *probabilities; /* as shown: the survey's own may come to count jobs in flight */
};

void bisection_init(struct bisection *out, const struct plan_problem *problem, const struct rate_grid *grid);
void bisection_clear(struct bisection *bisection);
/* Puts what the runs say so far into the step's belief, and returns the rate on the side that fails. */
double bisect_describe(struct bisection *bisection, const struct inquiry *inquiry,
                       const struct plan_variant *variant);
/* The stage. It keeps the step's belief true whether or not it is over. */
bool bisect(struct bisection *bisection, const struct inquiry *inquiry, const struct plan_variant *variant);
