/* Picks the place and the batch size that give the most information about the answer per second. */
#pragma once

#include <stdint.h>

#include "core/plan/inquiry.h"
#include "core/plan/posterior.h"

/* The places worth offering are those that cut off these fractions of the belief. */
enum { CHOICE_CUT_COUNT = 17 };
extern const double CHOICE_CUTS[CHOICE_CUT_COUNT];

/* A place to run the test. */
struct offer {
    uint64_t place;
    const double *high_share; /* by cell: the part of it whose answers put this place on the high side */
    double setup_seconds;
    double testable; /* the chance that it builds */
};

struct choice {
    uint64_t place;
    int64_t runs;
    double nats_per_second; /* 0 if no offer says anything */
};

struct chooser;

struct chooser *chooser_new(const struct belief_cell *cells, size_t count, const struct rate_grid *grid,
                            double run_seconds);
void chooser_consider(struct chooser *chooser, const struct offer *offer);
/* Frees the chooser. */
struct choice chooser_finish(struct chooser *chooser);
/* A stage that asks for the choice's probe, and is over if the search is hopeless. `rate` is the high side's. */
bool choice_pursue(const struct choice *choice, const struct inquiry *inquiry, struct plan_probe probe,
                   double rate);
