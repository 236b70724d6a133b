/* Draws the pauses of an exploring run: how many, where, for which arrivals and for how long. */
#pragma once

#include "base/trace/choice/pauses.h"

/* A place that the test has reached. */
struct candidate {
    const char *call; /* or else a place of an image */
    const struct image *image;
    uint32_t place;
    int arrivals; /* in a run; 0 if there were too many to count */
    double weight;
    int nearness;
};

/* run_seconds is how long the test takes by itself. A search that goes far also tries holds that outlast timers,
 * and pauses everywhere. The candidates that are drawn lose their weight. */
void draw_pauses(struct pauses *pauses, GArray *candidates, double run_seconds, bool goes_far, GRand *random);
