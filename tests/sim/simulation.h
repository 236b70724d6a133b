/* Runs a hunt in a world, as the scheduler would: with slots, a bounded build cache and a noisy clock. */
#pragma once

#include "tests/sim/world.h"

struct simulation_options {
    int slots;     /* 0 for one */
    int hosts;     /* that the slots are spread over; 0 for one */
    double budget; /* in plain runs; 0 for plenty */
    bool restarts; /* checks at each step that a new planner takes the same one */
};

struct outcome {
    struct plan_belief belief; /* its arrays last until outcome_clear() */
    GArray *trials;            /* of struct plan_trial */
    double cost, elapsed;      /* in plain runs: machine time, and time on the clock */
    int builds, steps;
    double step_seconds, slowest_step_seconds; /* of the planner's CPU time */
    struct planner *planner;
};

struct outcome simulate(const struct world *world, struct simulation_options options);
void outcome_clear(struct outcome *outcome);
