#include "core/plan/cost.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

enum { RECENT_SAMPLES = 31, JOB_OVERHEADS_IN_BATCH = 2 };

/* Until a job has been timed. */
static const struct cost FIRST_GUESS = {.run_seconds = 1, .setup_seconds = 20};
static const double SHORTEST_RUN_SECONDS = 1e-5;
/* A hit that takes this many usual runs, and this share of its job, is taken for a hang. */
static const double RUNS_IN_HANG = 10, SHARE_OF_HANG = 0.5;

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

/* A commit's longest setup is its build; its other jobs only found the build in the cache, or waited for it. */
static double typical_setup_seconds(const struct plan_problem *problem, const struct plan_evidence *evidence,
                                    int build)
{
    struct samples setups = {0};
    int32_t commits[RECENT_SAMPLES];
    for (size_t i = evidence->trial_count; i-- > 0 && setups.count < RECENT_SAMPLES;) {
        const struct plan_trial *trial = &evidence->trials[i];
        if (trial->status == TRIAL_UNTESTABLE || trial->setup_seconds <= 0 ||
            problem->scenarios[trial->probe.variant.scenario].build != build)
            continue;
        size_t seen = 0;
        commits[setups.count] = trial->probe.commit;
        while (commits[seen] != trial->probe.commit)
            seen++;
        if (seen == setups.count)
            add_sample(&setups, 0, 1);
        setups.items[seen].value = MAX(setups.items[seen].value, trial->setup_seconds);
    }
    return median(&setups, 0);
}

/* What hangs add to the mean run. A median does not see them, though they may take nearly all the time. A
 * stall of the machine looks the same, but does not come with most hits. */
static double hang_seconds(const struct plan_evidence *evidence, int scenario, double usual_seconds)
{
    double lost = 0, all_runs = 0;
    int64_t hits = 0, hangs = 0;
    for (size_t i = 0; i < evidence->trial_count; i++) {
        const struct plan_trial *trial = &evidence->trials[i];
        if (trial->probe.variant.scenario != scenario)
            continue;
        double runs = (double)(trial->hits + trial->passes + trial->others);
        double excess = trial->run_seconds - runs * usual_seconds;
        if (trial->hits > 0 && excess > RUNS_IN_HANG * usual_seconds * (double)trial->hits &&
            excess > SHARE_OF_HANG * trial->run_seconds) {
            lost += excess;
            hangs += trial->hits;
        }
        hits += trial->hits;
        all_runs += runs;
    }
    return hangs > 1 && 2 * hangs > hits ? lost / all_runs : 0;
}

static double typical_run_seconds(const struct plan_evidence *evidence, int scenario)
{
    struct samples own = {0}, any = {0};
    double all_runs = 1, counted_runs = 1;
    for (size_t i = evidence->trial_count; i-- > 0 && own.count < RECENT_SAMPLES;) {
        const struct plan_trial *trial = &evidence->trials[i];
        bool is_own = trial->probe.variant.scenario == scenario;
        double runs = (double)(trial->hits + trial->passes + trial->others);
        if (runs == 0)
            continue;
        add_sample(is_own ? &own : &any, trial->run_seconds / runs, sqrt(runs));
        if (is_own && trial->hits + trial->passes > 0) {
            all_runs += runs;
            counted_runs += (double)(trial->hits + trial->passes);
        }
    }
    double seconds = median(own.count > 0 ? &own : &any, FIRST_GUESS.run_seconds);
    seconds += hang_seconds(evidence, scenario, seconds);
    return MAX(seconds, SHORTEST_RUN_SECONDS) * all_runs / counted_runs;
}

struct cost cost_of_scenario(const struct plan_problem *problem, const struct plan_evidence *evidence,
                             int scenario)
{
    if (evidence->trial_count == 0)
        return FIRST_GUESS;
    return (struct cost){typical_run_seconds(evidence, scenario),
                         typical_setup_seconds(problem, evidence, problem->scenarios[scenario].build)};
}

int64_t cost_smallest_batch(const struct cost *cost)
{
    return (int64_t)ceil(JOB_OVERHEADS_IN_BATCH * COST_JOB_SECONDS / cost->run_seconds);
}
