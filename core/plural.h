#pragma once

#include <stdint.h>

/* What follows a regular noun after this count. */
static inline const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}
