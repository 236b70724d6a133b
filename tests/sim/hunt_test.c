/* Whole hunts in made-up worlds, one for each kind of answer. */
#include <math.h>

#include "tests/sim/simulation.h"
#include "tests/unit/check.h"

/* The search is statistical, so each case is tried on several seeds and may miss on a few. */
enum { SEEDS = 20, MISSES_ALLOWED = 2, COMMITS = 100, CULPRIT = 60, TEST_ADDED = 30 };

struct hunt_case {
    const char *name;
    struct world_spec spec;
    struct simulation_options options;
    enum plan_verdict verdict;
    void (*prepare)(struct world *world);
    double (*adjust_rate)(const struct world *world, const struct plan_trial *trial, double rate);
    bool (*holds)(const struct world *world, const struct outcome *outcome);
};

static const struct plan_trial *trial_at(const struct outcome *outcome, size_t index)
{
    return &g_array_index(outcome->trials, struct plan_trial, index);
}

static int64_t runs_in_phase(const struct outcome *outcome, enum plan_phase phase, int scenario)
{
    int64_t runs = 0;
    for (size_t i = 0; i < outcome->trials->len; i++) {
        const struct plan_trial *trial = trial_at(outcome, i);
        if (trial->probe.phase == phase && trial->probe.variant.scenario == scenario)
            runs += trial->hits + trial->passes + trial->others;
    }
    return runs;
}

static void set_status(struct world *world, int32_t first, int32_t last, enum plan_status status)
{
    for (int32_t c = first; c <= last; c++)
        world->status[c] = status;
}

static bool has_no_remarks(const struct world *world, const struct outcome *outcome)
{
    const struct plan_belief *belief = &outcome->belief;
    return !belief->exposed && !belief->since_added && !belief->only_in_parallel &&
           belief->rate_after > 2 * belief->rate_before;
}

static void break_around_culprit(struct world *world)
{
    set_status(world, CULPRIT - 2, CULPRIT + 1, TRIAL_UNTESTABLE);
}

static bool is_smallest_range(const struct world *world, const struct outcome *outcome)
{
    return outcome->belief.candidate_count == 5 && outcome->belief.candidates[0] == CULPRIT - 2;
}

static void break_most(struct world *world)
{
    set_status(world, 10, world->spec.commits - 10, TRIAL_UNTESTABLE);
}

static bool builds_few(const struct world *world, const struct outcome *outcome)
{
    return outcome->builds < 60;
}

static bool builds_a_dozen(const struct world *world, const struct outcome *outcome)
{
    return outcome->builds <= 12;
}

static void break_old_history(struct world *world)
{
    set_status(world, 0, world->spec.commits / 2, TRIAL_UNTESTABLE);
}

static void break_all(struct world *world)
{
    set_status(world, 0, COMMITS, TRIAL_UNTESTABLE);
}

static void add_test_with_culprit(struct world *world)
{
    set_status(world, 0, CULPRIT - 1, TRIAL_ABSENT);
}

static void add_test_earlier(struct world *world)
{
    set_status(world, 0, TEST_ADDED - 1, TRIAL_ABSENT);
}

static void disable_test_from_culprit(struct world *world)
{
    set_status(world, CULPRIT, COMMITS, TRIAL_ABSENT);
}

static bool is_since_added(const struct world *world, const struct outcome *outcome)
{
    return outcome->belief.since_added;
}

/* Commits from before the test can tell nothing, so a bisection's worth of them is enough. */
static bool is_since_added_cheaply(const struct world *world, const struct outcome *outcome)
{
    enum { MOST_ABSENT_TRIALS = 10 };
    int absent = 0;
    for (size_t i = 0; i < outcome->trials->len; i++)
        absent += trial_at(outcome, i)->status == TRIAL_ABSENT;
    return outcome->belief.since_added && absent <= MOST_ABSENT_TRIALS;
}

static void mislead_priors(struct world *world)
{
    for (int32_t c = 0; c <= COMMITS; c++) {
        world->commits[c].suspect = c == TEST_ADDED;
        world->commits[c].ci_passes = 50;
        world->commits[c].ci_hits = c >= TEST_ADDED ? 20 : 0;
    }
}

static void add_true_ci_counts(struct world *world)
{
    for (int32_t c = 0; c <= COMMITS; c++) {
        world->commits[c].ci_passes = 10;
        world->commits[c].ci_hits = world->changed[c] ? 3 : 0;
    }
}

static bool builds_a_handful(const struct world *world, const struct outcome *outcome)
{
    return outcome->builds <= 5;
}

static bool gives_up_early(const struct world *world, const struct outcome *outcome)
{
    return outcome->cost < 4000;
}

static bool keeps_budget_and_suspect(const struct world *world, const struct outcome *outcome)
{
    return outcome->cost < 260 && outcome->belief.probabilities && world_agrees(world, &outcome->belief);
}

static void ask_for_measure(struct world *world)
{
    world->problem.measure_runs = 200;
}

static bool only_measures(const struct world *world, const struct outcome *outcome)
{
    return runs_in_phase(outcome, PHASE_MEASURE, 0) == 200 && outcome->cost == 200 &&
           outcome->trials->len < 40;
}

static bool measures_best_afresh(const struct world *world, const struct outcome *outcome)
{
    return outcome->belief.best.scenario == 2 && runs_in_phase(outcome, PHASE_MEASURE, 2) == 200;
}

static bool measures_plain_too(const struct world *world, const struct outcome *outcome)
{
    return measures_best_afresh(world, outcome) && runs_in_phase(outcome, PHASE_MEASURE, 0) == 100;
}

static void report_last_scenario(struct world *world)
{
    world->scenarios[world->spec.stress_count].from_report = true;
}

static bool starts_from_report(const struct world *world, const struct outcome *outcome)
{
    return trial_at(outcome, 0)->probe.variant.scenario == world->spec.stress_count;
}

static double on_host_two(const struct world *world, const struct plan_trial *trial, double rate)
{
    return trial->probe.host == 2 ? rate : 0;
}

static bool names_host_two(const struct world *world, const struct outcome *outcome)
{
    return outcome->belief.only_host == 2;
}

static double in_parallel(const struct world *world, const struct plan_trial *trial, double rate)
{
    return trial->concurrency > 1 ? rate : 0;
}

static bool is_only_in_parallel(const struct world *world, const struct outcome *outcome)
{
    return outcome->belief.only_in_parallel;
}

static bool measures_apart(const struct world *world, const struct outcome *outcome)
{
    int64_t runs = 0;
    for (size_t i = 0; i < outcome->trials->len; i++) {
        const struct plan_trial *trial = trial_at(outcome, i);
        runs += trial->probe.variant.apart && trial->concurrency == 1 ? trial->passes : 0;
    }
    return outcome->belief.only_in_parallel && outcome->belief.best.apart && runs == 200;
}

static double not_at_bad_end(const struct world *world, const struct plan_trial *trial, double rate)
{
    return trial->probe.commit == world->problem.commit_count - 1 ? 0 : rate;
}

static bool ends_soon_elsewhere(const struct world *world, const struct outcome *outcome)
{
    return outcome->belief.seen_at < world->problem.commit_count - 1 && outcome->cost < 2000;
}

static void offer_neighbours(struct world *world)
{
    world->problem.has_neighbours = true;
}

static double with_neighbours(const struct world *world, const struct plan_trial *trial, double rate)
{
    return trial->probe.variant.neighbours ? rate : 0;
}

static bool needs_neighbours(const struct world *world, const struct outcome *outcome)
{
    return outcome->belief.best.neighbours;
}

static void seed_scenario(struct world *world)
{
    world->scenarios[1].seeded = true;
}

static double with_one_seed_in_twenty(const struct world *world, const struct plan_trial *trial, double rate)
{
    return trial->probe.variant.scenario == 1 && trial->probe.variant.seed % 20 == 0 ? rate : 0;
}

static bool replays_a_seed(const struct world *world, const struct outcome *outcome)
{
    return !outcome->belief.any_seed && outcome->belief.best.seed > 0 && outcome->belief.best.seed % 20 == 0;
}

/* The culprit only changed which seeds reach an older bug. */
static double with_other_seeds_before(const struct world *world, const struct plan_trial *trial, double rate)
{
    uint32_t seed = trial->probe.variant.seed;
    return trial->probe.variant.scenario == 1 && seed % 4 == world->changed[trial->probe.commit];
}

static bool is_exposed(const struct world *world, const struct outcome *outcome)
{
    return outcome->belief.exposed;
}

enum {
    NEEDED_SETTINGS = 0x12,
    ALL_SETTINGS = 0x3f,
    CURING_SWITCH = 0x4,
    METHOD_HASH = 0x5eed1234,
    BAD_OPT = 77
};

static const struct plan_knob KNOBS[] = {{0, 1000, false}, {0, UINT32_MAX, true}, {0, 300, false}};

static void ask_to_minimise(struct world *world)
{
    world->scenarios[1].setting_count = 6;
    world->problem.minimise = true;
    world->problem.measure_runs = 100;
    world->problem.switch_count = 4;
    world->problem.knobs = KNOBS;
    world->problem.knob_count = G_N_ELEMENTS(KNOBS);
}

static double with_settings(const struct world *world, const struct plan_trial *trial, double rate)
{
    const struct plan_variant *variant = &trial->probe.variant;
    return variant->scenario != 1 || variant->dropped & NEEDED_SETTINGS || variant->switches & CURING_SWITCH
               ? 0
               : rate;
}

static double with_one_method(const struct world *world, const struct plan_trial *trial, double rate)
{
    const struct plan_variant *variant = &trial->probe.variant;
    bool left_out =
        variant->knob == 1 && (variant->knob_low > METHOD_HASH || variant->knob_high < METHOD_HASH);
    return left_out ? 0 : with_settings(world, trial, rate);
}

static double with_one_optimisation(const struct world *world, const struct plan_trial *trial, double rate)
{
    const struct plan_variant *variant = &trial->probe.variant;
    return variant->knob == 2 && variant->knob_high < BAD_OPT ? 0 : with_settings(world, trial, rate);
}

static bool is_minimal(const struct world *world, const struct outcome *outcome)
{
    return outcome->belief.best.dropped == (ALL_SETTINGS & ~NEEDED_SETTINGS) &&
           outcome->belief.workarounds == CURING_SWITCH;
}

static bool names_no_knob(const struct world *world, const struct outcome *outcome)
{
    return is_minimal(world, outcome) && outcome->belief.best.knob == PLAN_NONE;
}

static bool names_the_method(const struct world *world, const struct outcome *outcome)
{
    const struct plan_variant *best = &outcome->belief.best;
    return is_minimal(world, outcome) && best->knob == 1 && best->knob_low == METHOD_HASH &&
           best->knob_high == METHOD_HASH;
}

static bool names_the_optimisation(const struct world *world, const struct outcome *outcome)
{
    const struct plan_variant *best = &outcome->belief.best;
    return is_minimal(world, outcome) && best->knob == 2 && best->knob_high == BAD_OPT;
}

static bool is_sure_enough(const struct world *world, const struct outcome *outcome)
{
    /* These runs are cheap, so it spends up to ten seconds on being surer than it must. */
    return outcome->belief.confidence >= 0.99 && outcome->cost < 1300;
}

static bool names_both_steps(const struct world *world, const struct outcome *outcome)
{
    const struct plan_belief *belief = &outcome->belief;
    return world->second == world->culprit ||
           (belief->other_change.controls &&
            belief->proof.suspect + belief->other_change.suspect == world->culprit + world->second);
}

static bool takes_the_short_way(const struct world *world, const struct outcome *outcome)
{
    return outcome->belief.steady && outcome->belief.proof.runs + outcome->belief.proof.control_runs <= 12 &&
           runs_in_phase(outcome, PHASE_MEASURE, 0) <= 10;
}

/* A coin must not know the host, or the one that fails more could pass for a commit. */
static double mostly_on_host_two(const struct world *world, const struct plan_trial *trial, double rate)
{
    return trial->probe.host == 2 ? rate : rate / 5;
}

static bool says_what_remains(const struct world *world, const struct outcome *outcome)
{
    return outcome->belief.runs_to_prove > 0;
}

#define HUNT(aim, ...)                                                                     \
    {                                                                                      \
        .goal = aim, .commits = COMMITS, .culprit = CULPRIT, .build_cost = 10, __VA_ARGS__ \
    }
#define REGRESSION(...) HUNT(GOAL_CULPRIT, __VA_ARGS__)
#define STRESSES .stress_count = 3, .stresses = {{1, 1, 0.9}, {25, 2, 0}, {2, 3, 0}}
#define ONE_STRESS .stress_count = 1, .stresses = {{1, 1, 0}}

static const struct hunt_case CASES[] = {
    {"finds a culprit",
     REGRESSION(.after = 0.1),
     {.restarts = true},
     VERDICT_CULPRIT,
     .holds = has_no_remarks},
    {"finds one that always fails",
     REGRESSION(.after = 1),
     {0},
     VERDICT_CULPRIT,
     ask_for_measure,
     .holds = takes_the_short_way},
    {"finds one that fails in spells",
     REGRESSION(.after = 0.8, .spell = 5, .calm = 20),
     {.restarts = true},
     VERDICT_CULPRIT},
    {"blames nothing for outages",
     REGRESSION(.after = 1, .before = 1, .spell = 10, .calm = 30),
     {0},
     VERDICT_NO_CHANGE},
    {"blames nothing for a weak host",
     REGRESSION(.after = 0.5, .before = 0.5),
     {.slots = 4, .hosts = 4},
     VERDICT_NO_CHANGE,
     NULL,
     mostly_on_host_two},
    {"gets past stale builds", REGRESSION(.after = 1, .stale_share = 0.3), {0}, VERDICT_CULPRIT},
    {"names both of two steps",
     {GOAL_CULPRIT, 30, .after = 0.15, .later = 1, .build_cost = 100},
     {0},
     VERDICT_CULPRIT,
     ask_for_measure,
     .holds = names_both_steps},
    {"blames nothing unproved",
     {GOAL_CULPRIT, 1, .after = 0.3},
     {.budget = 25},
     VERDICT_INCONCLUSIVE,
     .holds = says_what_remains},
    {"finds one among merges", REGRESSION(.after = 0.3, .merge_chance = 0.5), {0}, VERDICT_CULPRIT},
    {"finds one that got worse", REGRESSION(.after = 0.6, .before = 0.03), {0}, VERDICT_CULPRIT},
    {"finds one beside another bug", REGRESSION(.after = 0.2, .other_rate = 0.3), {0}, VERDICT_CULPRIT},
    {"finds one with many slots",
     REGRESSION(.after = 0.1),
     {.slots = 6, .hosts = 2, .restarts = true},
     VERDICT_CULPRIT,
     .holds = has_no_remarks},
    {"finds the only commit", {GOAL_CULPRIT, 1, .after = 0.2}, {0}, VERDICT_CULPRIT},
    {"finds the first of many",
     {GOAL_CULPRIT, 5000, .after = 0.3, .build_cost = 10, .culprit = 1},
     {0},
     VERDICT_CULPRIT},
    {"finds the last of many",
     {GOAL_CULPRIT, 5000, .after = 0.3, .build_cost = 10, .culprit = 5000},
     {0},
     VERDICT_CULPRIT},
    {"blames nothing for a rate that fell",
     REGRESSION(.after = 0.02, .before = 1),
     {0},
     VERDICT_NO_CHANGE,
     ask_for_measure},
    {"searches before a dear measurement",
     REGRESSION(.after = 0.5),
     {.budget = 260},
     VERDICT_CULPRIT,
     ask_for_measure},
    {"makes one dear build at a time",
     {GOAL_CULPRIT, 256, .after = 0.3, .build_cost = 500},
     {.slots = 8},
     VERDICT_CULPRIT,
     .holds = builds_a_dozen},
    {"walks back to what no longer builds",
     {GOAL_CULPRIT, 3000, .after = 0.3, .before = 0.3, .build_cost = 10, .walks_back = true},
     {0},
     VERDICT_INCONCLUSIVE,
     break_old_history,
     .holds = builds_few},
    {"walks back",
     {GOAL_CULPRIT, 3000, .after = 0.3, .build_cost = 10, .merge_chance = 0.2, .walks_back = true},
     {0},
     VERDICT_CULPRIT},
    {"walks back to the start",
     REGRESSION(.after = 0.3, .before = 0.3, .walks_back = true),
     {0},
     VERDICT_NO_CHANGE,
     .holds = is_since_added},
    {"sees that nothing changed", REGRESSION(.after = 0.1, .before = 0.1), {0}, VERDICT_NO_CHANGE},
    {"gives the smallest range",
     REGRESSION(.after = 0.3),
     {0},
     VERDICT_RANGE,
     break_around_culprit,
     .holds = is_smallest_range},
    {"leaves a long broken stretch",
     {GOAL_CULPRIT, 1000, .after = 0.5, .build_cost = 10, .culprit = 500},
     {0},
     VERDICT_RANGE,
     break_most,
     .holds = builds_few},
    {"says when nothing builds",
     REGRESSION(.after = 0.3),
     {0},
     VERDICT_UNTESTABLE,
     break_all,
     .holds = builds_a_handful},
    {"sees a flake as old as its test",
     REGRESSION(.after = 0.2, .walks_back = true),
     {0},
     VERDICT_CULPRIT,
     add_test_with_culprit,
     .holds = is_since_added_cheaply},
    {"sees a flake newer than its test",
     REGRESSION(.after = 0.2),
     {0},
     VERDICT_CULPRIT,
     add_test_earlier,
     .holds = has_no_remarks},
    {"overturns false priors", REGRESSION(.after = 0.3), {0}, VERDICT_CULPRIT, mislead_priors},
    {"gains from true priors",
     REGRESSION(.after = 0.3),
     {0},
     VERDICT_CULPRIT,
     add_true_ci_counts,
     .holds = builds_a_handful},
    {"gives up on what never fails",
     REGRESSION(),
     {.slots = 3},
     VERDICT_NOT_REPRODUCED,
     .holds = gives_up_early},
    {"gives up on what fails otherwise",
     REGRESSION(.after = 0.5, .other_rate = 1),
     {0},
     VERDICT_NOT_REPRODUCED,
     .holds = gives_up_early},
    {"keeps to its budget",
     {GOAL_CULPRIT, 5000, .after = 0.3, .build_cost = 20},
     {.budget = 200},
     VERDICT_INCONCLUSIVE,
     .holds = keeps_budget_and_suspect},
    {"measures exactly",
     {GOAL_REPRODUCE, 1, .after = 0.1, .other_rate = 0.1},
     {.slots = 4},
     VERDICT_REPRODUCED,
     ask_for_measure,
     .holds = only_measures},
    {"measures what never fails",
     {GOAL_REPRODUCE, 1},
     {0},
     VERDICT_NOT_REPRODUCED,
     ask_for_measure,
     .holds = only_measures},
    {"chooses a scenario",
     HUNT(GOAL_REPRODUCE, .after = 0.02, STRESSES),
     {0},
     VERDICT_REPRODUCED,
     ask_for_measure,
     .holds = measures_best_afresh},
    {"bisects under the best scenario",
     REGRESSION(.after = 0.02, STRESSES),
     {.slots = 2, .restarts = true},
     VERDICT_CULPRIT,
     ask_for_measure,
     .holds = measures_plain_too},
    {"sees a change that stress hides",
     REGRESSION(.after = 0.15, .before = 0.002, .stress_count = 1, .stresses = {{500, 1, 0}}),
     {0},
     VERDICT_CULPRIT},
    {"starts from the report",
     REGRESSION(.after = 0.02, STRESSES),
     {0},
     VERDICT_CULPRIT,
     report_last_scenario,
     .holds = starts_from_report},
    {"blames a host",
     REGRESSION(.after = 0.3),
     {.slots = 4, .hosts = 4},
     VERDICT_ONE_HOST,
     NULL,
     on_host_two,
     names_host_two},
    {"owns up to its parallel runs",
     REGRESSION(.after = 0.3),
     {.slots = 4},
     VERDICT_CULPRIT,
     NULL,
     in_parallel,
     is_only_in_parallel},
    {"measures a collision alone",
     HUNT(GOAL_REPRODUCE, .after = 0.3),
     {.slots = 4},
     VERDICT_NOT_REPRODUCED,
     ask_for_measure,
     in_parallel,
     measures_apart},
    {"tries alone where it hit",
     REGRESSION(.after = 0.3),
     {.slots = 4},
     VERDICT_CULPRIT,
     NULL,
     not_at_bad_end,
     ends_soon_elsewhere},
    {"verifies with a word on collisions",
     HUNT(GOAL_VERIFY, .before = 0.3, .after = 0.3),
     {.slots = 4},
     VERDICT_NOT_FIXED,
     NULL,
     in_parallel,
     is_only_in_parallel},
    {"tries the neighbours",
     REGRESSION(.after = 0.3),
     {0},
     VERDICT_CULPRIT,
     offer_neighbours,
     with_neighbours,
     needs_neighbours},
    {"replays a seed",
     REGRESSION(.after = 1, ONE_STRESS),
     {.restarts = true},
     VERDICT_CULPRIT,
     seed_scenario,
     with_one_seed_in_twenty,
     replays_a_seed},
    {"says exposed by",
     REGRESSION(.after = 1, ONE_STRESS),
     {0},
     VERDICT_CULPRIT,
     seed_scenario,
     with_other_seeds_before,
     is_exposed},
    {"minimises",
     HUNT(GOAL_REPRODUCE, .after = 0.2, ONE_STRESS),
     {0},
     VERDICT_REPRODUCED,
     ask_to_minimise,
     with_settings,
     names_no_knob},
    {"narrows a range",
     REGRESSION(.after = 0.4, ONE_STRESS),
     {0},
     VERDICT_CULPRIT,
     ask_to_minimise,
     with_one_method,
     names_the_method},
    {"narrows a limit",
     REGRESSION(.after = 0.4, ONE_STRESS),
     {.slots = 3},
     VERDICT_CULPRIT,
     ask_to_minimise,
     with_one_optimisation,
     names_the_optimisation},
    {"finds a fix", HUNT(GOAL_FIX, .before = 0.2, .merge_chance = 0.3), {0}, VERDICT_CULPRIT},
    {"finds no fix", HUNT(GOAL_FIX, .before = 0.2, .after = 0.2), {0}, VERDICT_NO_CHANGE},
    {"takes no disabled test for a fix",
     HUNT(GOAL_FIX, .before = 0.2),
     {0},
     VERDICT_UNTESTABLE,
     disable_test_from_culprit},
    {"verifies a fix",
     HUNT(GOAL_VERIFY, .before = 0.1),
     {.slots = 2},
     VERDICT_FIXED,
     .holds = is_sure_enough},
    {"refutes a fix", HUNT(GOAL_VERIFY, .before = 0.1, .after = 0.1), {0}, VERDICT_NOT_FIXED},
    {"verifies no disabled test",
     HUNT(GOAL_VERIFY, .before = 0.2),
     {0},
     VERDICT_UNTESTABLE,
     disable_test_from_culprit},
    {"verifies nothing that never failed", HUNT(GOAL_VERIFY), {0}, VERDICT_NOT_REPRODUCED},
};

static bool hunt_is_right(const struct hunt_case *hunt, uint32_t seed)
{
    struct world *world = world_new(&hunt->spec, seed);
    world->adjust_rate = hunt->adjust_rate;
    if (hunt->prepare)
        hunt->prepare(world);
    struct outcome outcome = simulate(world, hunt->options);
    const struct plan_belief *belief = &outcome.belief;
    bool right = belief->verdict == hunt->verdict &&
                 (!belief_is_decided(belief) || world_agrees(world, belief)) &&
                 (!hunt->holds || hunt->holds(world, &outcome));
    if (!right)
        print_message("seed %u: verdict %d after %.0f runs' time and %d builds\n", seed, belief->verdict,
                      outcome.cost, outcome.builds);
    outcome_clear(&outcome);
    world_free(world);
    return right;
}

static void test_case(void **state)
{
    int misses = 0;
    for (uint32_t seed = 0; seed < SEEDS; seed++)
        misses += !hunt_is_right(*state, seed);
    assert_in_range(misses, 0, MISSES_ALLOWED);
}

int main(void)
{
    struct CMUnitTest tests[G_N_ELEMENTS(CASES)];
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++)
        tests[i] = (struct CMUnitTest){
            .name = CASES[i].name, .test_func = test_case, .initial_state = (void *)&CASES[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
