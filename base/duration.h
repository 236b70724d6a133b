#pragma once

#include "base/error.h"

/* Reads 250ms, 90s, 15m, 1.5h, 2d, 1w or sums such as 1h30m. A bare number is seconds. */
int duration_parse(double *seconds, const char *text, struct error *err);
/* Rounded for people: "42 s", "3.5 min". Free with g_free(). */
char *duration_format(double seconds);
