/* Many simulated hunts, summed up. */
#pragma once

#include "tests/sim/simulation.h"

struct summary {
    int hunts, decided, right, wrong_blames;
    double confidence; /* summed over the decided hunts */
    double cost, elapsed;
    int builds;
};

/* Hunts in a new world, and adds the outcome. */
void study_hunt(struct summary *summary, const struct world_spec *spec, uint32_t seed,
                struct simulation_options options);
struct summary study_spec(const struct world_spec *spec, int hunts, struct simulation_options options);

enum { CONFIDENCE_BANDS = 6 };
extern const double CONFIDENCE_BAND_STARTS[CONFIDENCE_BANDS];

/* Hunts in random worlds of at most that many commits. A full hunt counts in `verdicts`. Each is also run on a
 * small budget, and its top suspect then counts in the band of its probability. */
void study_calibration(struct summary *verdicts, struct summary bands[CONFIDENCE_BANDS], int hunts,
                       int32_t most_commits);
/* Hunts in random worlds of one kind. */
struct summary study_kind(enum world_kind kind, int hunts, int32_t most_commits);
/* How many times sooner that many workers finish than one, on a 2% flake in 256 commits. */
double study_speedup(int workers, int hunts);
