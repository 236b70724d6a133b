#include "core/rate.h"

#include <math.h>

static const double Z_95 = 1.959963984540054;

struct rate rate_of(int64_t hits, int64_t runs)
{
    if (runs <= 0)
        return (struct rate){0, 0, 1};
    double n = (double)runs, p = (double)hits / n, z2 = Z_95 * Z_95;
    double centre = (p + z2 / (2 * n)) / (1 + z2 / n);
    double half = Z_95 * sqrt(p * (1 - p) / n + z2 / (4 * n * n)) / (1 + z2 / n);
    return (struct rate){p, hits == 0 ? 0 : centre - half, hits == runs ? 1 : centre + half};
}
