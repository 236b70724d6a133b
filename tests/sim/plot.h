/* Line charts, side by side in one SVG picture. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

enum { PLOT_MAX_POINTS = 16, PLOT_MAX_TICKS = 8, PLOT_MAX_LINES = 3 };

struct plot_axis {
    const char *title, *unit;
    bool logarithmic;
    int tick_count;
    double ticks[PLOT_MAX_TICKS]; /* rising; the first and last are the axis's ends */
};

struct plot_line {
    const char *name; /* NULL after the last line */
    bool dashed;
    int count;
    double x[PLOT_MAX_POINTS], y[PLOT_MAX_POINTS];
};

struct chart {
    struct plot_axis x, y;
    struct plot_line lines[PLOT_MAX_LINES];
};

void plot_add(struct plot_line *line, double x, double y);
void plot_write(FILE *file, const struct chart *charts, int count);
