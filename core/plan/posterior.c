#include "core/plan/posterior.h"

#include <glib.h>
#include <math.h>

/* Rates fall from these by steps of sqrt(2), and the last stands for never. */
static const double TOP_RATES[] = {0.999, 0.93, 0.8, 0.65, 0.5};
static const double NEVER = 1e-12;
enum { NEVER_INDEX = RATE_COUNT - 1 };

static const double ALWAYS_FAILS_PRIOR = 0.12;
/* In log(rate), the prior grows as this power of the rate, and thins out below the rare one. */
static const double RATE_POWER = 0.33;
static const double RARE_RATE = 0.008;
static const double NEVER_BEFORE_PRIOR = 0.8;
/* The ratio of the high rate to a low one that is not zero; log(ratio) is normal, and the rate at least doubles. */
static const double TYPICAL_RATIO = 10;
static const double LOG_RATIO_SPREAD = 0.9;
static const double SMALLEST_RATIO = 1.99;

static const double BATCH_STEP = 1.45;
static const double NEGLIGIBLE_LOG = -40;

static void normalise(double *weights, size_t count, double sum_wanted)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += weights[i];
    for (size_t i = 0; sum > 0 && i < count; i++)
        weights[i] *= sum_wanted / sum;
}

static double log_width(const struct rate_grid *grid, int index)
{
    return log(grid->rates[MAX(index - 1, 0)] / grid->rates[MIN(index + 1, NEVER_INDEX - 1)]);
}

static void init_prior(struct rate_grid *grid)
{
    double high_prior[RATE_COUNT] = {ALWAYS_FAILS_PRIOR};
    for (int high = 1; high < NEVER_INDEX; high++)
        high_prior[high] = log_width(grid, high) * pow(grid->rates[high], RATE_POWER) *
                           MIN(1, grid->rates[high] / RARE_RATE);
    normalise(high_prior + 1, RATE_COUNT - 1, 1 - ALWAYS_FAILS_PRIOR);
    for (int high = 0; high < NEVER_INDEX; high++) {
        double *row = grid->prior[high];
        for (int low = high; low < NEVER_INDEX; low++) {
            double ratio = grid->rates[high] / grid->rates[low];
            double z = log(ratio / TYPICAL_RATIO) / LOG_RATIO_SPREAD;
            row[low] = ratio >= SMALLEST_RATIO ? log_width(grid, low) * exp(-z * z / 2) : 0;
        }
        normalise(row, RATE_COUNT, 1 - NEVER_BEFORE_PRIOR);
        row[NEVER_INDEX] = NEVER_BEFORE_PRIOR;
        normalise(row, RATE_COUNT, high_prior[high]);
    }
}

void rate_grid_init(struct rate_grid *out)
{
    *out = (struct rate_grid){.batch_runs = {1}};
    for (int b = 1; b < BATCH_COUNT; b++)
        out->batch_runs[b] = MAX(out->batch_runs[b - 1] + 1, round(out->batch_runs[b - 1] * BATCH_STEP));
    for (size_t r = 0; r < RATE_COUNT; r++) {
        double rate = r < G_N_ELEMENTS(TOP_RATES) ? TOP_RATES[r]
                      : r < NEVER_INDEX           ? out->rates[r - 1] / G_SQRT2
                                                  : NEVER;
        out->rates[r] = rate;
        out->log_hit[r] = log(rate);
        out->log_pass[r] = log1p(-rate);
        for (int b = 0; b < BATCH_COUNT; b++) {
            double some_hit = -expm1(out->batch_runs[b] * out->log_pass[r]);
            out->no_hit[r][b] = 1 - some_hit;
            out->runs_made[r][b] = some_hit / rate;
        }
    }
    init_prior(out);
}

struct counts counts_of(const struct tally *tally)
{
    return (struct counts){(double)tally->hits, (double)tally->passes, (double)tally->pending};
}

void counts_add(struct counts *sum, const struct counts *more, double times)
{
    sum->hits += times * more->hits;
    sum->passes += times * more->passes;
    sum->pending += times * more->pending;
}

/* Fills in each rate's likelihood over the greatest, and returns the log of the greatest. */
static double likelihoods(double *out, const struct rate_grid *grid, const struct counts *counts,
                          bool pending_passes)
{
    double passes = counts->passes + (pending_passes ? counts->pending : 0), top = -INFINITY;
    for (int r = 0; r < RATE_COUNT; r++) {
        out[r] = counts->hits * grid->log_hit[r] + passes * grid->log_pass[r];
        top = MAX(top, out[r]);
    }

    for (int r = 0; r < RATE_COUNT; r++)
        out[r] = out[r] - top > NEGLIGIBLE_LOG ? exp(out[r] - top) : 0;
    return top;
}

/* Returns the log of the cell's likelihood. */
static double weigh_rates(struct belief_cell *cell, const struct rate_grid *grid, bool pending_passes)
{
    double high[RATE_COUNT], low[RATE_COUNT], low_sums[RATE_COUNT] = {0}, sum = 0;
    double scale = likelihoods(high, grid, &cell->counts[SIDE_HIGH], pending_passes) +
                   likelihoods(low, grid, &cell->counts[SIDE_LOW], pending_passes);
    for (int h = 0; h < RATE_COUNT; h++) {
        double row = 0;
        for (int l = h; l < RATE_COUNT; l++) {
            double joint = grid->prior[h][l] * high[h] * low[l];
            row += joint;
            low_sums[l] += joint;
        }
        cell->rate_weights[SIDE_HIGH][h] = row;
        sum += row;
    }
    /* Nothing is left of a cell whose low side fails far more than its high side. */
    double unit = sum > 0 ? 1 / sum : 0;
    for (int r = 0; r < RATE_COUNT; r++) {
        cell->rate_weights[SIDE_HIGH][r] *= unit;
        cell->rate_weights[SIDE_LOW][r] = low_sums[r] * unit;
    }
    return scale + log(sum);
}

void posterior_update(struct belief_cell *cells, size_t count, const struct rate_grid *grid,
                      bool pending_passes)
{
    double top = -INFINITY, sum = 0;
    for (size_t i = 0; i < count; i++) {
        cells[i].probability = log(cells[i].prior) + weigh_rates(&cells[i], grid, pending_passes);
        top = MAX(top, cells[i].probability);
    }
    for (size_t i = 0; i < count; i++) {
        cells[i].probability = exp(cells[i].probability - top);
        sum += cells[i].probability;
    }
    for (size_t i = 0; i < count; i++)
        cells[i].probability /= sum;
}

double posterior_rate(const struct belief_cell *cells, size_t count, const struct rate_grid *grid,
                      enum side side)
{
    double rate = 0;
    for (size_t i = 0; i < count; i++)
        for (int r = 0; r < RATE_COUNT; r++)
            rate += cells[i].probability * cells[i].rate_weights[side][r] * grid->rates[r];
    return rate;
}
