/* Reads the likeliest answer, and the commits that remain, from a survey. */
#pragma once

#include "core/plan/survey.h"

/* One commit, with the untestable ones before it that no run can tell from it. */
struct answer {
    int32_t commit;
    double probability;
};

struct answer answer_likeliest(const struct survey *survey);
/* These fill `out`, an array of int32_t, oldest first. */
void answer_list(GArray *out, const struct survey *survey, const struct answer *answer);
/* The fewest commits that hold nearly all the belief that something changed; returns their probability. */
double answer_list_remaining(GArray *out, const struct survey *survey);
/* If the belief lies in one cell where build after build has failed, lists it and returns its probability.
 * Otherwise 0. */
double answer_list_broken_stretch(GArray *out, const struct survey *survey, double least_probability);
