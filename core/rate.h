#pragma once

#include <stdint.h>

/* hits / runs with its 95% Wilson interval. With no runs: 0, from 0 to 1. */
struct rate {
    double value, low, high;
};

struct rate rate_of(int64_t hits, int64_t runs);
