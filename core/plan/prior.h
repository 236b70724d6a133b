/* How likely each commit is to be the answer, before any run. */
#pragma once

#include "core/plan/graph.h"

struct prior {
    double *commits; /* sums to 1 with no_change */
    double no_change;
    bool walks_back;
};

void prior_init(struct prior *out, const struct plan_problem *problem, const struct graph *graph);
void prior_clear(struct prior *prior);
