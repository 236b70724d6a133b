#include "tests/sim/study.h"

enum { BUDGET_DOUBLINGS = 8, ROUGH_BUDGET = 20000 };

const double CONFIDENCE_BAND_STARTS[CONFIDENCE_BANDS] = {0, 0.2, 0.4, 0.6, 0.8, 0.95};

static void count_claim(struct summary *summary, double confidence, bool right)
{
    summary->decided++;
    summary->confidence += confidence;
    summary->right += right;
}

void study_hunt(struct summary *summary, const struct world_spec *spec, uint32_t seed,
                struct simulation_options options)
{
    struct world *world = world_new(spec, seed);
    struct outcome outcome = simulate(world, options);
    summary->hunts++;
    summary->cost += outcome.cost;
    summary->elapsed += outcome.elapsed;
    summary->builds += outcome.builds;
    if (belief_is_decided(&outcome.belief))
        count_claim(summary, outcome.belief.confidence, world_agrees(world, &outcome.belief));
    summary->wrong_blames += outcome.belief.proof.controls > 0 && !world_agrees(world, &outcome.belief);
    outcome_clear(&outcome);
    world_free(world);
}

struct summary study_spec(const struct world_spec *spec, int hunts, struct simulation_options options)
{
    struct summary summary = {0};
    for (int i = 0; i < hunts; i++)
        study_hunt(&summary, spec, (uint32_t)i, options);
    return summary;
}

static struct summary *band_of(struct summary *bands, double confidence)
{
    int band = CONFIDENCE_BANDS - 1;
    while (confidence < CONFIDENCE_BAND_STARTS[band])
        band--;
    return &bands[band];
}

static void count_top_suspect(struct summary *bands, const struct world_spec *spec, uint32_t seed,
                              double budget)
{
    struct world *world = world_new(spec, seed);
    struct outcome outcome = simulate(world, (struct simulation_options){.budget = budget});
    const double *probabilities = outcome.belief.probabilities;
    if (probabilities) {
        int32_t top = 0;
        for (int32_t c = 1; c <= spec->commits; c++)
            if (probabilities[c] > probabilities[top])
                top = c;
        count_claim(band_of(bands, probabilities[top]), probabilities[top],
                    top == world->culprit && spec->before != spec->after);
    }
    outcome_clear(&outcome);
    world_free(world);
}

void study_calibration(struct summary *verdicts, struct summary bands[CONFIDENCE_BANDS], int hunts,
                       int32_t most_commits)
{
    for (uint32_t seed = 0; verdicts->hunts < hunts; seed++) {
        struct world_spec spec = world_random_spec(seed);
        if (spec.commits > most_commits)
            continue;
        study_hunt(verdicts, &spec, seed, (struct simulation_options){0});
        /* A budget that depended on the true rate would tell what the planner is not told. */
        double runs_for_each_bit = 2 << seed % BUDGET_DOUBLINGS;
        count_top_suspect(bands, &spec, seed,
                          (spec.build_cost + runs_for_each_bit) * g_bit_storage((gulong)spec.commits));
    }
}

struct summary study_kind(enum world_kind kind, int hunts, int32_t most_commits)
{
    struct summary summary = {0};
    for (uint32_t seed = 0; summary.hunts < hunts; seed++) {
        struct world_spec spec = kind < WORLD_SPELLS ? world_random_spec(seed) : world_rough_spec(seed);
        if (spec.commits <= most_commits && world_kind_of(&spec) == kind)
            study_hunt(&summary, &spec, seed,
                       (struct simulation_options){.budget = kind < WORLD_SPELLS ? 0 : ROUGH_BUDGET});
    }
    return summary;
}

double study_speedup(int workers, int hunts)
{
    struct world_spec spec = {.goal = GOAL_CULPRIT, .commits = 256, .after = 0.02, .build_cost = 20};
    return study_spec(&spec, hunts, (struct simulation_options){0}).elapsed /
           study_spec(&spec, hunts, (struct simulation_options){.slots = workers, .hosts = workers}).elapsed;
}
