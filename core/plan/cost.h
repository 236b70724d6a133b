/* What runs and builds take, learnt from trials timed on a noisy machine. */
#pragma once

#include "core/plan/plan.h"

/* Asking for a job, starting it and storing its result. */
static const double COST_JOB_SECONDS = 0.002;

struct cost {
    double run_seconds;   /* for each hit or pass, so with the runs lost to other failures */
    double setup_seconds; /* of a build that is not cached */
};

struct cost cost_of_scenario(const struct plan_problem *problem, const struct plan_evidence *evidence,
                             int scenario);
/* The fewest runs that are worth a job. */
int64_t cost_smallest_batch(const struct cost *cost);
