#include "tests/sim/world.h"

#include <math.h>

enum { LONGEST_BRANCH = 12, OLDEST_FORK = 20, LONGEST_BREAKAGE = 8 };

static const double SUSPECT_BY_CHANCE = 0.05;

static bool chance(GRand *random, double probability)
{
    return g_rand_double(random) < probability;
}

static double log_uniform(GRand *random, double low, double high)
{
    return exp(g_rand_double_range(random, log(low), log(high)));
}

static void add_random_stresses(struct world_spec *spec, GRand *random)
{
    spec->stress_count = g_rand_int_range(random, 2, WORLD_MAX_SCENARIOS + 1);
    for (int i = 0; i < spec->stress_count; i++) {
        spec->stresses[i].gain = chance(random, 0.25) ? log_uniform(random, 1, 50) : 1;
        spec->stresses[i].cost = log_uniform(random, 1, 5);
        spec->stresses[i].other_rate = chance(random, 0.1) ? g_rand_double(random) : 0;
    }
}

struct world_spec world_random_spec(uint32_t seed)
{
    GRand *random = g_rand_new_with_seed(~seed);
    struct world_spec spec = {.goal = GOAL_CULPRIT};
    spec.commits = (int32_t)log_uniform(random, 10, 10000);
    spec.after = chance(random, 0.1) ? 1 : log_uniform(random, 0.005, 1);
    double kind = g_rand_double(random);
    spec.before = kind < 0.08 ? spec.after : kind < 0.23 ? spec.after / log_uniform(random, 3, 30) : 0;
    spec.build_cost = chance(random, 0.2) ? 0 : log_uniform(random, 1, 1000);
    spec.other_rate = chance(random, 0.2) ? log_uniform(random, 0.01, 0.3) : 0;
    spec.broken_share = chance(random, 0.2) ? g_rand_double_range(random, 0, 0.25) : 0;
    spec.merge_chance = chance(random, 0.4) ? g_rand_double_range(random, 0, 0.6) : 0;
    spec.suspect_chance = g_rand_double_range(random, 0, 0.7);
    if (chance(random, 0.2))
        add_random_stresses(&spec, random);
    g_rand_free(random);
    return spec;
}

struct world_spec world_rough_spec(uint32_t seed)
{
    GRand *random = g_rand_new_with_seed(~seed);
    struct world_spec spec = {GOAL_CULPRIT, (int32_t)log_uniform(random, 10, 256)};
    spec.after = log_uniform(random, 0.2, 1);
    spec.build_cost = log_uniform(random, 1, 100);
    enum world_kind kind = g_rand_int_range(random, WORLD_SPELLS, WORLD_KINDS);
    if (kind == WORLD_SPELLS || kind == WORLD_OUTAGES) {
        spec.spell = log_uniform(random, 2, 200);
        spec.calm = spec.spell * log_uniform(random, 1, 10);
        spec.before = kind == WORLD_OUTAGES ? spec.after : 0;
    } else if (kind == WORLD_TWO_STEPS) {
        spec.later = spec.after;
        spec.after /= log_uniform(random, 2, 10);
    } else {
        spec.stale_share = g_rand_double_range(random, 0.05, 0.5);
    }
    g_rand_free(random);
    return spec;
}

enum world_kind world_kind_of(const struct world_spec *spec)
{
    if (spec->spell > 0)
        return spec->before == spec->after ? WORLD_OUTAGES : WORLD_SPELLS;
    return spec->later > 0               ? WORLD_TWO_STEPS
           : spec->stale_share > 0       ? WORLD_STALE
           : spec->before == spec->after ? WORLD_UNCHANGED
           : spec->before > 0            ? WORLD_GOT_WORSE
                                         : WORLD_NEW_FLAKE;
}

static int32_t add_commit(struct world *world, int32_t parent, int32_t merged)
{
    int32_t index = world->problem.commit_count++;
    world->parents[index][0] = parent;
    world->parents[index][1] = merged;
    world->commits[index] =
        (struct plan_commit){.parents = world->parents[index],
                             .parent_count = (parent != PLAN_NONE) + (merged != PLAN_NONE),
                             .suspect = chance(world->random, SUSPECT_BY_CHANCE)};
    return index;
}

static void write_history(struct world *world)
{
    int32_t tip = add_commit(world, PLAN_NONE, PLAN_NONE);
    world->commits[tip].boundary = !world->spec.walks_back;
    while (tip < world->spec.commits) {
        int32_t branch = PLAN_NONE, length = g_rand_int_range(world->random, 1, LONGEST_BRANCH + 1);
        if (chance(world->random, world->spec.merge_chance) && tip + length < world->spec.commits) {
            branch = tip;
            for (int age = g_rand_int_range(world->random, 0, OLDEST_FORK); age > 0 && branch > 0; age--)
                branch = world->parents[branch][0];
            while (length-- > 0)
                branch = add_commit(world, branch, PLAN_NONE);
        }
        tip = add_commit(world, tip, branch);
    }
}

static void break_builds(struct world *world)
{
    int32_t last = world->spec.commits;
    for (int32_t broken = 0; broken < world->spec.broken_share * (last - 1);) {
        int32_t c = g_rand_int_range(world->random, 1, last);
        for (int left = g_rand_int_range(world->random, 1, LONGEST_BREAKAGE + 1); left > 0 && c < last;
             left--, c++) {
            broken += world->status[c] == TRIAL_RAN;
            world->status[c] = TRIAL_UNTESTABLE;
        }
    }
}

static void spread_change(bool *changed, const struct world *world, int32_t first)
{
    changed[first] = true;
    for (int32_t c = first; c <= world->spec.commits; c++)
        for (int32_t p = 0; p < world->commits[c].parent_count; p++)
            changed[c] |= changed[world->parents[c][p]];
}

static void plant(struct world *world)
{
    int32_t last = world->spec.commits;
    world->culprit =
        world->spec.culprit > 0 ? world->spec.culprit : g_rand_int_range(world->random, 1, last + 1);
    world->commits[world->culprit].suspect |= chance(world->random, world->spec.suspect_chance);
    spread_change(world->changed, world, world->culprit);
    while (world->spec.later > 0 && !world->changed[world->second])
        world->second = g_rand_int_range(world->random, world->culprit, last + 1);
    if (world->second)
        spread_change(world->changed_again, world, world->second);
}

struct world *world_new(const struct world_spec *spec, uint32_t seed)
{
    size_t count = (size_t)spec->commits + 1;
    struct world *world = g_new(struct world, 1);
    *world = (struct world){.spec = *spec,
                            .commits = g_new0(struct plan_commit, count),
                            .parents = g_malloc0_n(count, sizeof *world->parents),
                            .changed = g_new0(bool, count),
                            .changed_again = g_new0(bool, count),
                            .spell_left = g_new0(int64_t, 1),
                            .status = g_new0(enum plan_status, count),
                            .random = g_rand_new_with_seed(seed)};
    for (size_t i = 0; i < G_N_ELEMENTS(world->luck); i++)
        world->luck[i] = g_rand_new_with_seed(g_rand_int(world->random));
    world->problem = (struct plan_problem){.goal = spec->goal,
                                           .commits = world->commits,
                                           .scenarios = world->scenarios,
                                           .scenario_count = spec->stress_count + 1,
                                           .seed = seed};
    for (int i = 1; i <= spec->stress_count; i++)
        world->scenarios[i].setting_count = 1;
    write_history(world);
    break_builds(world);
    plant(world);
    return world;
}

void world_free(struct world *world)
{
    g_free(world->commits);
    g_free(world->parents);
    g_free(world->changed);
    g_free(world->changed_again);
    g_free(world->spell_left);
    g_free(world->status);
    g_rand_free(world->random);
    for (size_t i = 0; i < G_N_ELEMENTS(world->luck); i++)
        g_rand_free(world->luck[i]);
    g_free(world);
}

static int64_t draw_length(GRand *random, double mean)
{
    return 1 + (int64_t)(-log(1 - g_rand_double(random)) * mean);
}

/* Moves on by one run. */
static bool is_in_spell(const struct world *world)
{
    int64_t *left = world->spell_left;
    if (world->spec.spell == 0)
        return true;
    if (*left == 0 || *left == 1)
        *left = -draw_length(world->random, world->spec.calm);
    else if (*left == -1)
        *left = draw_length(world->random, world->spec.spell);
    else
        *left += *left > 0 ? -1 : 1;
    return *left > 0;
}

static double rate_of_build(const struct plan_trial *trial, const struct world *world)
{
    int32_t commit = trial->probe.commit;
    bool is_stale =
        !trial->clean && fmod(commit * G_SQRT2 + world->problem.seed * G_PI, 1) < world->spec.stale_share;
    if (world->changed[commit] == is_stale)
        return world->spec.before;
    return world->changed_again[commit] ? world->spec.later : world->spec.after;
}

double world_run(struct plan_trial *trial, const struct world *world)
{
    const struct plan_probe *probe = &trial->probe;
    int scenario = probe->variant.scenario;
    struct stress stress = scenario > 0 ? world->spec.stresses[scenario - 1] : (struct stress){1, 1, 0};
    trial->status = world->status[probe->commit];
    if (trial->status != TRIAL_RAN)
        return 0;
    double rate = stress.gain * rate_of_build(trial, world);
    double other_rate = world->spec.other_rate + stress.other_rate;
    if (world->adjust_rate)
        rate = world->adjust_rate(world, trial, rate);
    int64_t runs = 0;
    while (runs < probe->runs && !(probe->stop_at_failure && runs > trial->passes)) {
        runs++;
        if (other_rate > 0 && chance(world->random, other_rate))
            trial->others++;
        else if (is_in_spell(world) && chance(world->luck[world->changed[probe->commit]], rate))
            trial->hits++;
        else
            trial->passes++;
    }
    return (double)runs * stress.cost;
}

bool belief_is_decided(const struct plan_belief *belief)
{
    return belief->verdict == VERDICT_CULPRIT || belief->verdict == VERDICT_RANGE ||
           belief->verdict == VERDICT_NO_CHANGE;
}

bool world_agrees(const struct world *world, const struct plan_belief *belief)
{
    if (world->spec.goal == GOAL_FIX ? world->spec.before <= world->spec.after
                                     : world->spec.before >= world->spec.after)
        return belief->verdict == VERDICT_NO_CHANGE;
    for (size_t i = 0; i < belief->candidate_count; i++)
        if (belief->candidates[i] == world->culprit || belief->candidates[i] == world->second)
            return true;
    return false;
}
