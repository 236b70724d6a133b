/* The belief about where a failure rate changes, with both rates unknown.
 *
 * Each possible answer puts every run on its high-rate side or its low-rate side. Answers that split the runs
 * alike have the same likelihood, and are handled together as a cell. "Nothing changed" is a cell with every
 * run on the high side. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "core/plan/tally.h"

enum { RATE_COUNT = 32, BATCH_COUNT = 28 };

/* The rates that are considered, their prior, and what each predicts for a batch that ends at its first hit. */
struct rate_grid {
    double rates[RATE_COUNT], log_hit[RATE_COUNT], log_pass[RATE_COUNT];
    double prior[RATE_COUNT][RATE_COUNT]; /* by high rate, then low rate */
    double batch_runs[BATCH_COUNT];
    double no_hit[RATE_COUNT][BATCH_COUNT];
    double runs_made[RATE_COUNT][BATCH_COUNT];
};

struct counts {
    double hits, passes;
    double pending; /* runs in flight */
};

enum side { SIDE_HIGH, SIDE_LOW, SIDE_COUNT };

struct belief_cell {
    double prior;
    struct counts counts[SIDE_COUNT];
    /* Set by posterior_update(). */
    double probability;
    double rate_weights[SIDE_COUNT][RATE_COUNT];
};

void rate_grid_init(struct rate_grid *out);
struct counts counts_of(const struct tally *tally);
void counts_add(struct counts *sum, const struct counts *more, double times);
/* A hit changes the plan anyway, so the job to start beside those in flight is the one to run if they pass. */
void posterior_update(struct belief_cell *cells, size_t count, const struct rate_grid *grid,
                      bool pending_passes);
/* The mean rate on one side. */
double posterior_rate(const struct belief_cell *cells, size_t count, const struct rate_grid *grid,
                      enum side side);
