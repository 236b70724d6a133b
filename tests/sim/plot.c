#include "tests/sim/plot.h"

#include <glib.h>
#include <math.h>

enum { WIDTH = 430, HEIGHT = 340, LEFT = 72, RIGHT = 405, TOP = 56, BOTTOM = 288, LINE_HEIGHT = 16 };

static const char *const COLOURS[PLOT_MAX_LINES] = {"#0b62c4", "#6b6b6b", "#c2570a"};

void plot_add(struct plot_line *line, double x, double y)
{
    g_assert(line->count < PLOT_MAX_POINTS);
    line->x[line->count] = x;
    line->y[line->count++] = y;
}

static double place(const struct plot_axis *axis, double value, double start, double end)
{
    double low = axis->ticks[0], high = axis->ticks[axis->tick_count - 1];
    return start + (end - start) * (axis->logarithmic ? log(value / low) / log(high / low)
                                                      : (value - low) / (high - low));
}

static void write_axes(FILE *file, const struct chart *chart)
{
    for (int i = 0; i < chart->x.tick_count; i++) {
        double x = place(&chart->x, chart->x.ticks[i], LEFT, RIGHT);
        fprintf(
            file,
            "<path d='M%.0f %dV%d' stroke='#ddd'/><text x='%.0f' y='%d' text-anchor='middle'>%g%s</text>\n",
            x, TOP, BOTTOM, x, BOTTOM + LINE_HEIGHT, chart->x.ticks[i], chart->x.unit);
    }
    for (int i = 0; i < chart->y.tick_count; i++) {
        double y = place(&chart->y, chart->y.ticks[i], BOTTOM, TOP);
        fprintf(
            file,
            "<path d='M%d %.0fH%d' stroke='#ddd'/><text x='%d' y='%.0f' dx='-6' dy='4' text-anchor='end'>%g%s</text>\n",
            LEFT, y, RIGHT, LEFT, y, chart->y.ticks[i], chart->y.unit);
    }
    fprintf(file, "<text x='%d' y='%d' text-anchor='middle'>%s</text>\n", (LEFT + RIGHT) / 2,
            HEIGHT - LINE_HEIGHT, chart->x.title);
    fprintf(file, "<text transform='translate(%d %d) rotate(-90)' text-anchor='middle'>%s</text>\n",
            LINE_HEIGHT, (TOP + BOTTOM) / 2, chart->y.title);
}

static void write_line(FILE *file, const struct chart *chart, int index)
{
    const struct plot_line *line = &chart->lines[index];
    int legend_y = (index + 1) * LINE_HEIGHT;
    fprintf(file, "<text x='%d' y='%d' dx='30' dy='4'>%s</text>\n", LEFT, legend_y, line->name);
    fprintf(file, "<path fill='none' stroke='%s' stroke-width='2'%s d='M%d %dh24", COLOURS[index],
            line->dashed ? " stroke-dasharray='5 4'" : "", LEFT, legend_y);
    for (int i = 0; i < line->count; i++)
        fprintf(file, "%c%.1f %.1f", i == 0 ? 'M' : 'L', place(&chart->x, line->x[i], LEFT, RIGHT),
                place(&chart->y, line->y[i], BOTTOM, TOP));
    fputs("'/>\n", file);
}

void plot_write(FILE *file, const struct chart *charts, int count)
{
    fprintf(
        file,
        "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-family='sans-serif' font-size='12'>\n"
        "<rect width='100%%' height='100%%' fill='white'/>\n",
        count * WIDTH, HEIGHT);
    for (int c = 0; c < count; c++) {
        fprintf(file, "<g transform='translate(%d)'>\n", c * WIDTH);
        write_axes(file, &charts[c]);
        for (int i = 0; i < PLOT_MAX_LINES && charts[c].lines[i].name; i++)
            write_line(file, &charts[c], i);
        fputs("</g>\n", file);
    }
    fputs("</svg>\n", file);
}
