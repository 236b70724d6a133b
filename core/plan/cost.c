#include "core/plan/cost.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

enum { RECENT_SAMPLES = 31, JOB_OVERHEADS_IN_BATCH = 4 };

/* Until a job has been timed. */
static const struct cost FIRST_GUESS = {.run_seconds = 1, .setup_seconds = 20};
static const double SHORTEST_RUN_SECONDS = 1e-5;

struct sample {
    double value, weight;
};

struct samples {
    struct sample items[RECENT_SAMPLES];
    size_t count;
};

static void add_sample(struct samples *samples, double value, double weight)
{
    if (samples->count < RECENT_SAMPLES)
        samples->items[samples->count++] = (struct sample){value, weight};
}

static int by_value(const void *left, const void *right)
{
    const struct sample *a = left, *b = right;
    return (a->value > b->value) - (a->value < b->value);
}

/* The lower median, as noise and a first build from scratch only ever add time. */
static double median(struct samples *samples, double fallback)
{
    qsort(samples->items, samples->count, sizeof *samples->items, by_value);
    double half = 0;
    for (size_t i = 0; i < samples->count; i++)
        half += samples->items[i].weight / 2;
    for (size_t i = 0; i < samples->count; i++) {
        half -= samples->items[i].weight;
        if (half <= 0)
            return samples->items[i].value;
    }
    return fallback;
}

struct cost cost_of_scenario(const struct plan_problem *problem, const struct plan_evidence *evidence,
                             int scenario)
{
    if (evidence->trial_count == 0)
        return FIRST_GUESS;
    struct samples own = {0}, any = {0}, setups = {0};
    double all_runs = 1, counted_runs = 1;
    for (size_t i = evidence->trial_count; i-- > 0;) {
        const struct plan_trial *trial = &evidence->trials[i];
        if (trial->status != TRIAL_RAN)
            continue;
        int tried = trial->probe.variant.scenario;
        if (trial->setup_seconds > 0 && problem->scenarios[tried].build == problem->scenarios[scenario].build)
            add_sample(&setups, trial->setup_seconds, 1);
        double runs = (double)(trial->hits + trial->passes + trial->others);
        if (runs == 0)
            continue;
        add_sample(tried == scenario ? &own : &any, trial->run_seconds / runs, sqrt(runs));
        if (tried == scenario && trial->hits + trial->passes > 0) {
            all_runs += runs;
            counted_runs += (double)(trial->hits + trial->passes);
        }
    }
    double run_seconds = median(own.count > 0 ? &own : &any, FIRST_GUESS.run_seconds);
    return (struct cost){MAX(run_seconds, SHORTEST_RUN_SECONDS) * all_runs / counted_runs,
                         median(&setups, 0)};
}

int64_t cost_smallest_batch(const struct cost *cost)
{
    return (int64_t)ceil(JOB_OVERHEADS_IN_BATCH * COST_JOB_SECONDS / cost->run_seconds);
}
