#include "core/plan/choice.h"

#include <glib.h>
#include <math.h>

#include "core/plan/cost.h"

const double CHOICE_CUTS[CHOICE_CUT_COUNT] = {0.02, 0.08, 0.16, 0.24, 0.31, 0.37, 0.42, 0.46, 0.5,
                                              0.54, 0.58, 0.63, 0.69, 0.76, 0.84, 0.92, 0.98};

/* The most hits to expect of a batch where it fails, and of all slots' batches together. Small batches let
 * the plan change sooner. */
static const double BATCH_HITS = 0.6;
static const double PARALLEL_BATCH_HITS = 2;
/* A search is hopeless once doubling its time would bring less information than this. */
static const double HOPELESS_NATS = 0.005;
enum { TRIALS_BEFORE_DESPAIR = 10 };
static const double NEGLIGIBLE_CELL = 1e-5;
/* A build is charged at half its time, since later batches will use it too. */
static const double SETUP_WEIGHT = 0.5;
/* A batch grows while its last runs give this fraction of the information per second of the next best place. */
static const double STAY_FRACTION = 0.9;
static const double LEAST_STAY_FRACTION = 0.5;
/* Larger batches are not tried once their worth is this much of the best. */
static const double PAST_PEAK = 0.4;

/* What a batch of each size would show: its outcome is the size by which the first hit came, if it did. */
struct forecast {
    double no_hit[BATCH_COUNT], runs[BATCH_COUNT], entropy[BATCH_COUNT];
};

struct live_cell {
    size_t index;
    double probability;
    struct forecast sides[SIDE_COUNT];
};

struct appraisal {
    uint64_t place;
    double nats[BATCH_COUNT], seconds[BATCH_COUNT];
    int batch, batch_count;
    double worth; /* nats per second, at the best batch */
};

struct chooser {
    const struct rate_grid *grid;
    double run_seconds;
    struct live_cell *cells;
    size_t cell_count;
    struct appraisal best;
    double runner_up_worth;
};

static double surprise(double probability)
{
    return probability > 0 ? -probability * log(probability) : 0;
}

static void forecast(struct forecast *out, const struct rate_grid *grid, const double *rate_weights)
{
    *out = (struct forecast){0};
    for (int r = 0; r < RATE_COUNT; r++) {
        for (int b = 0; b < BATCH_COUNT; b++) {
            out->no_hit[b] += rate_weights[r] * grid->no_hit[r][b];
            out->runs[b] += rate_weights[r] * grid->runs_made[r][b];
        }
    }
    double of_hits = 0;
    for (int b = 0; b < BATCH_COUNT; b++) {
        of_hits += surprise((b > 0 ? out->no_hit[b - 1] : 1) - out->no_hit[b]);
        out->entropy[b] = of_hits + surprise(out->no_hit[b]);
    }
}

/* Passes that say little now will say more once later hits have ruled out the lowest rates. A greedy choice
 * cannot see that, so it is shown the rates as they would be after one more hit. */
static void forecast_hopefully(struct forecast *out, const struct rate_grid *grid, const double *rate_weights)
{
    double weights[RATE_COUNT], sum = 0;
    for (int r = 0; r < RATE_COUNT; r++)
        sum += rate_weights[r] * grid->rates[r];
    for (int r = 0; r < RATE_COUNT; r++)
        weights[r] = rate_weights[r] * grid->rates[r] / sum;
    forecast(out, grid, weights);
}

struct chooser *chooser_new(const struct belief_cell *cells, size_t count, const struct rate_grid *grid,
                            double run_seconds)
{
    struct chooser *chooser = g_new(struct chooser, 1);
    *chooser =
        (struct chooser){.grid = grid, .run_seconds = run_seconds, .cells = g_new(struct live_cell, count)};
    double kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (cells[i].probability < NEGLIGIBLE_CELL)
            continue;
        struct live_cell *live = &chooser->cells[chooser->cell_count++];
        live->index = i;
        live->probability = cells[i].probability;
        kept += live->probability;
        forecast_hopefully(&live->sides[SIDE_HIGH], grid, cells[i].rate_weights[SIDE_HIGH]);
        forecast(&live->sides[SIDE_LOW], grid, cells[i].rate_weights[SIDE_LOW]);
    }
    for (size_t i = 0; i < chooser->cell_count; i++)
        chooser->cells[i].probability /= kept;
    return chooser;
}

static void mix_in(struct forecast *restrict sum, const struct forecast *restrict part, double weight)
{
    for (int b = 0; weight > 0 && b < BATCH_COUNT; b++) {
        sum->no_hit[b] += weight * part->no_hit[b];
        sum->runs[b] += weight * part->runs[b];
        sum->entropy[b] += weight * part->entropy[b];
    }
}

/* Information is the entropy of the outcome, less what would be left of it if the answer were known. */
static void appraise(struct appraisal *out, const struct chooser *chooser, const struct offer *offer)
{
    struct forecast mixed = {0};
    for (size_t i = 0; i < chooser->cell_count; i++) {
        const struct live_cell *cell = &chooser->cells[i];
        double share = offer->high_share[cell->index];
        mix_in(&mixed, &cell->sides[SIDE_HIGH], cell->probability * share);
        mix_in(&mixed, &cell->sides[SIDE_LOW], cell->probability * (1 - share));
    }
    *out = (struct appraisal){.place = offer->place};
    double of_hits = 0;
    for (int b = 0; b < BATCH_COUNT; b++) {
        of_hits += surprise((b > 0 ? mixed.no_hit[b - 1] : 1) - mixed.no_hit[b]);
        out->nats[b] = offer->testable * (of_hits + surprise(mixed.no_hit[b]) - mixed.entropy[b]);
        out->seconds[b] = COST_JOB_SECONDS + SETUP_WEIGHT * offer->setup_seconds +
                          offer->testable * mixed.runs[b] * chooser->run_seconds;
        out->batch_count = b + 1;
        double worth = out->nats[b] / out->seconds[b];
        if (worth > out->worth) {
            out->worth = worth;
            out->batch = b;
        } else if (worth < PAST_PEAK * out->worth) {
            break;
        }
    }
}

void chooser_consider(struct chooser *chooser, const struct offer *offer)
{
    struct appraisal appraisal;
    appraise(&appraisal, chooser, offer);
    chooser->runner_up_worth = MAX(chooser->runner_up_worth, MIN(appraisal.worth, chooser->best.worth));
    if (appraisal.worth > chooser->best.worth)
        chooser->best = appraisal;
}

struct choice chooser_finish(struct chooser *chooser)
{
    const struct appraisal *best = &chooser->best;
    double bar = MAX(STAY_FRACTION * chooser->runner_up_worth, LEAST_STAY_FRACTION * best->worth);
    int batch = best->batch;
    while (batch + 1 < best->batch_count && best->nats[batch + 1] - best->nats[batch] >
                                                bar * (best->seconds[batch + 1] - best->seconds[batch]))
        batch++;
    struct choice choice = {best->place, (int64_t)chooser->grid->batch_runs[batch], best->worth};
    g_free(chooser->cells);
    g_free(chooser);
    return choice;
}

bool choice_pursue(const struct choice *choice, const struct inquiry *inquiry, struct plan_probe probe,
                   double rate)
{
    double spent = inquiry_seconds_spent(inquiry);
    if (choice->nats_per_second == 0 || (choice->nats_per_second * spent < HOPELESS_NATS &&
                                         inquiry->evidence->trial_count >= TRIALS_BEFORE_DESPAIR))
        return inquiry->evidence->in_flight_count == 0 || inquiry_wait(inquiry, probe.phase);
    double hits = MIN(BATCH_HITS * inquiry->slots, PARALLEL_BATCH_HITS);
    probe.runs = MIN(probe.runs, inquiry_share(inquiry, hits / rate));
    return inquiry_ask(inquiry, probe);
}
