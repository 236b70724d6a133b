/* Hunts in made-up programs with planted races, which a worker can pause at any of their lines. */
#include <glib.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/plan/plan.h"
#include "tests/unit/check.h"

enum { LINES = 40, COMMITS = 65, SEEDS = 20, MOST_SLOTS = 4, MOST_DRAWN = 8 };
enum { PLAIN, CONTENTION, PAUSES, SCENARIOS, FAST_CLOCK = 9 };

static const double RUN_SECONDS = 0.002, BUILD_SECONDS = 0.04, TRACING_SLOWDOWN = 5;

struct race {
    enum plan_goal goal;
    int windows[2];      /* it needs a pause at each of these lines, or the next; 0 for none */
    int64_t hold_us;     /* and for so long */
    double plain_rate;   /* without those */
    double fast_rate;    /* under one of many further scenarios */
    double slow_seconds; /* on top of each run's, and several times that under pauses */
    double hit_seconds;  /* on top of a run's, as for a hang */
    int32_t first, last; /* the commits that have it */
    int32_t widened;     /* before this commit, only pauses show it */
    int32_t rewritten; /* no place can be carried across this commit, at which the windows move; 0 for none */
    double budget_seconds;
    bool persists;
    int slots;
};

struct hunt {
    struct race race;
    struct plan_commit commits[COMMITS];
    int32_t parents[COMMITS];
    struct plan_problem problem;
    struct planner *planner;
    GRand *random;
    GArray *trials, *built;
    struct plan_belief belief;
    int64_t runs;
    double seconds;
};

static bool is_rewritten(const struct race *race, int32_t commit)
{
    return race->rewritten && commit >= race->rewritten;
}

static bool can_carry(const struct race *race, const struct pause_set *set, int32_t commit)
{
    return is_rewritten(race, (int32_t)strtol(set->commit, NULL, 10)) == is_rewritten(race, commit);
}

static int line_of(const struct pause *pause)
{
    return (int)strtol(strchr(pause->place, ':') + 1, NULL, 10);
}

static double chance(const struct race *race, int32_t commit, const struct pause *pauses, int count)
{
    enum { SHIFT = 7 };
    if (commit < race->first || commit > race->last)
        return 0;
    bool forced = race->windows[0] > 0;
    for (size_t w = 0; w < G_N_ELEMENTS(race->windows) && race->windows[w]; w++) {
        int window = race->windows[w] + (is_rewritten(race, commit) ? SHIFT : 0);
        bool held = false;
        for (int i = 0; i < count; i++)
            held |= (line_of(&pauses[i]) == window || line_of(&pauses[i]) == window + 1) &&
                    pauses[i].hold_us >= race->hold_us;
        forced &= held;
    }
    return forced ? 0.99 : commit >= race->widened ? race->plain_rate : 0;
}

static void run_once(struct plan_trial *trial, struct hunt *hunt)
{
    const struct plan_variant *variant = &trial->probe.variant;
    struct pause pauses[PAUSE_SET_MAX + MOST_DRAWN];
    char places[MOST_DRAWN][16], commit[16];
    int count = 0;
    trial->unreached = variant->pauses && !can_carry(&hunt->race, variant->pauses, trial->probe.commit);
    for (; variant->pauses && !trial->unreached && count < variant->pauses->count; count++)
        pauses[count] = variant->pauses->items[count];
    bool explores =
        variant->explores || (variant->scenario == PAUSES && !variant->pauses && !variant->dropped);
    for (int i = explores ? g_rand_int_range(hunt->random, 0, MOST_DRAWN) : -1; i >= 0; i--) {
        g_snprintf(places[i], sizeof places[i], "race.c:%d", g_rand_int_range(hunt->random, 1, LINES + 1));
        pauses[count++] = (struct pause){places[i], (int64_t)(300 * pow(33, g_rand_double(hunt->random)))};
    }
    double rate = chance(&hunt->race, trial->probe.commit, pauses, count);
    if (variant->scenario == FAST_CLOCK && rate > 0)
        rate = MAX(rate, hunt->race.fast_rate);
    bool hit = g_rand_double(hunt->random) < rate;
    trial->run_seconds += hunt->race.slow_seconds * (count ? TRACING_SLOWDOWN : 1);
    trial->hits += hit;
    trial->passes += !hit;
    trial->run_seconds += RUN_SECONDS + (hit ? hunt->race.hit_seconds : 0);
    for (int i = 0; i < count; i++)
        trial->run_seconds += (double)pauses[i].hold_us / G_USEC_PER_SEC;
    g_snprintf(commit, sizeof commit, "%d", trial->probe.commit);
    if (hit && count && !trial->found)
        trial->found = pause_set_of(hunt->problem.pause_pool, commit, pauses, count);
}

static void run_job(struct hunt *hunt, const struct plan_probe *probe)
{
    static const double LONGEST_JOB_SECONDS = 2;
    struct plan_trial trial = {*probe, .concurrency = 1, .clean = true, .setup_seconds = BUILD_SECONDS};
    trial.probe.host = 0;
    for (guint i = 0; i < hunt->built->len; i++)
        if (g_array_index(hunt->built, struct plan_build, i).commit == probe->commit)
            trial.setup_seconds = 0;
    if (trial.setup_seconds > 0)
        g_array_append_vals(hunt->built, &(struct plan_build){probe->commit}, 1);
    while (trial.hits + trial.passes < probe->runs && !(trial.hits && probe->stop_at_failure) &&
           trial.run_seconds < LONGEST_JOB_SECONDS)
        run_once(&trial, hunt);
    hunt->runs += trial.hits + trial.passes;
    trial.ended_at = hunt->seconds += trial.run_seconds + trial.setup_seconds;
    g_array_append_val(hunt->trials, trial);
}

static void pose(struct hunt *hunt, bool with_pauses)
{
    static const struct plan_scenario scenarios[FAST_CLOCK + 1] = {
        [CONTENTION] = {.setting_count = 1}, [PAUSES] = {.setting_count = 1, .exploring = 1}};
    enum plan_goal goal = hunt->race.goal;
    for (int32_t c = 0; c < COMMITS; c++) {
        hunt->parents[c] = c - 1;
        hunt->commits[c] = (struct plan_commit){&hunt->parents[c], c > 0, .boundary = c == 0};
    }
    hunt->problem = (struct plan_problem){
        .goal = goal,
        .commits = hunt->commits,
        .commit_count = goal == GOAL_REPRODUCE ? 1
                        : goal == GOAL_VERIFY  ? 2
                                               : COMMITS,
        .scenarios = scenarios,
        .scenario_count = hunt->race.fast_rate > 0 ? FAST_CLOCK + 1
                          : with_pauses            ? SCENARIOS
                                                   : 1,
        .pause_pool = pause_pool_new(),
        .persists = hunt->race.persists,
        .minimise = goal == GOAL_REPRODUCE,
        .measure_runs = goal == GOAL_REPRODUCE ? 20 : 0,
    };
}

/* Free the result with hunt_free(). */
static struct hunt *hunt_for(struct race race, bool with_pauses, uint32_t seed)
{
    struct hunt *hunt = g_new(struct hunt, 1);
    *hunt = (struct hunt){race, .random = g_rand_new_with_seed(seed),
                          .trials = g_array_new(FALSE, FALSE, sizeof(struct plan_trial)),
                          .built = g_array_new(FALSE, FALSE, sizeof(struct plan_build))};
    pose(hunt, with_pauses);
    hunt->problem.seed = seed;
    hunt->planner = planner_new(&hunt->problem);
    struct plan_probe in_flight[MOST_SLOTS];
    struct plan_step step = {0};
    for (size_t flying = 0; step.action != PLAN_FINISH;) {
        struct plan_evidence evidence = {(struct plan_trial *)hunt->trials->data,
                                         hunt->trials->len,
                                         in_flight,
                                         flying,
                                         (struct plan_build *)hunt->built->data,
                                         hunt->built->len,
                                         &(int){0},
                                         1,
                                         .slots = MAX(race.slots, 1),
                                         .failure_known = true,
                                         .seconds_left = (race.budget_seconds ? race.budget_seconds : 3600) -
                                                         hunt->seconds};
        planner_step(&step, hunt->planner, &evidence);
        if (step.action == PLAN_PROBE)
            in_flight[flying++] = step.probe;
        if (step.action == PLAN_WAIT || (int)flying == evidence.slots) {
            run_job(hunt, &in_flight[0]);
            memmove(in_flight, in_flight + 1, --flying * sizeof *in_flight);
        }
    }
    hunt->belief = step.belief;
    return hunt;
}

static void hunt_free(struct hunt *hunt)
{
    planner_free(hunt->planner);
    pause_pool_free(hunt->problem.pause_pool);
    g_array_unref(hunt->trials);
    g_array_unref(hunt->built);
    g_rand_free(hunt->random);
    g_free(hunt);
}

static bool is_on_demand(const struct hunt *hunt)
{
    const struct pause_set *pauses = hunt->belief.best.pauses;
    return hunt->belief.verdict == VERDICT_REPRODUCED && pauses &&
           chance(&hunt->race, 0, pauses->items, pauses->count) > 0.9;
}

static void test_the_fewest_and_shortest_pauses_are_found(void **state)
{
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        struct race race = {.windows = {5, seed % 2 ? 20 : 0},
                            .hold_us = 2000,
                            .slots = 1 + (int)(seed % MOST_SLOTS),
                            .persists = true};
        struct hunt *hunt = hunt_for(race, true, seed);
        assert_true(is_on_demand(hunt));
        assert_int_equal(hunt->belief.best.pauses->count, 1 + seed % 2);
        assert_int_equal(hunt->belief.best.pauses->items[0].hold_us, 3000);
        hunt_free(hunt);
    }
}

static void test_a_hang_is_cut_down_and_measured_within_the_budget(void **state)
{
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        struct race race = {
            .windows = {5, 20}, .hold_us = 500, .hit_seconds = 0.3, .budget_seconds = 30, .persists = true};
        struct hunt *hunt = hunt_for(race, true, seed);
        assert_true(is_on_demand(hunt));
        assert_int_equal(hunt->belief.best.pauses->count, 2);
        assert_true(hunt->seconds < race.budget_seconds);
        hunt_free(hunt);
    }
}

static void test_a_budget_is_spent_mostly_on_pauses(void **state)
{
    struct hunt *hunt = hunt_for((struct race){.budget_seconds = 60, .persists = true}, true, 1);
    double paused_seconds = 0;
    for (guint i = 0; i < hunt->trials->len; i++) {
        const struct plan_trial *trial = &g_array_index(hunt->trials, struct plan_trial, i);
        paused_seconds += trial->probe.variant.scenario == PAUSES ? trial->run_seconds : 0;
    }
    assert_int_equal(hunt->belief.verdict, VERDICT_NOT_REPRODUCED);
    assert_true(hunt->seconds >= 60 && paused_seconds > 36);
    hunt_free(hunt);
}

static void test_no_line_is_named_for_a_failure_that_is_no_race(void **state)
{
    static const double rates[] = {0.02, 0.1, 0.4, 1};
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        struct hunt *hunt =
            hunt_for((struct race){.plain_rate = rates[seed % G_N_ELEMENTS(rates)]}, true, seed);
        assert_int_equal(hunt->belief.verdict, VERDICT_REPRODUCED);
        assert_null(hunt->belief.best.pauses);
        hunt_free(hunt);
    }
}

static const struct race RARE = {GOAL_CULPRIT, {5}, 1000, 0.001, .last = COMMITS};

static void assert_blames(const struct hunt *hunt, int32_t commit, bool exposed)
{
    assert_int_equal(hunt->belief.verdict, VERDICT_CULPRIT);
    assert_int_equal(hunt->belief.candidates[0], commit);
    assert_int_equal(hunt->belief.exposed, exposed);
}

static void test_a_rare_race_is_bisected_in_a_twentieth_of_the_time(void **state)
{
    enum { HISTORIES = 6 };
    double paused_seconds = 0, plain_seconds = 0;
    for (uint32_t seed = 0; seed < HISTORIES; seed++) {
        struct race race = RARE;
        race.first = 3 + 11 * (int32_t)seed;
        struct hunt *paused = hunt_for(race, true, seed), *plain = hunt_for(race, false, seed);
        assert_blames(paused, race.first, false);
        assert_true(paused->runs < 1000);
        paused_seconds += paused->seconds;
        plain_seconds += plain->seconds;
        hunt_free(paused);
        hunt_free(plain);
    }
    assert_true(plain_seconds > 20 * paused_seconds);
}

static void test_a_slow_test_tries_each_scenario_before_it_learns_pauses(void **state)
{
    int found = 0;
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        struct race race = {GOAL_CULPRIT,
                            .plain_rate = 0.1,
                            .fast_rate = 0.5,
                            .slow_seconds = 2,
                            .first = 3 + 3 * (int32_t)seed,
                            .last = COMMITS,
                            .budget_seconds = 600,
                            .slots = 1 + (int)(seed % 2)};
        struct hunt *hunt = hunt_for(race, true, seed);
        bool is_tried = false;
        for (guint i = 0; i < hunt->trials->len; i++) {
            const struct plan_variant *tried =
                &g_array_index(hunt->trials, struct plan_trial, i).probe.variant;
            is_tried |= tried->scenario == FAST_CLOCK;
            assert_true(is_tried || !tried->pauses);
        }
        found += hunt->belief.best.scenario == FAST_CLOCK;
        hunt_free(hunt);
    }
    assert_true(found > SEEDS / 2);
}

static void test_the_commit_that_rewrote_the_lines_is_not_blamed(void **state)
{
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        struct race race = RARE;
        race.first = 1 + (int32_t)seed;
        race.rewritten = race.first + 1 + (int32_t)seed;
        race.slots = 1 + (int)(seed % MOST_SLOTS);
        struct hunt *hunt = hunt_for(race, true, seed);
        assert_blames(hunt, race.first, false);
        hunt_free(hunt);
    }
}

static void test_an_older_race_was_exposed_or_did_not_change(void **state)
{
    for (uint32_t seed = 0; seed < SEEDS / 2; seed++) {
        struct race race = RARE;
        race.rewritten = (int32_t)(seed % 3 * seed);
        race.plain_rate = seed % 2 ? 0.02 : 0;
        race.widened = 30;
        struct hunt *hunt = hunt_for(race, true, seed);
        assert_true(hunt->belief.older_race);
        if (seed % 2)
            assert_blames(hunt, race.widened, true);
        else
            assert_int_equal(hunt->belief.verdict, VERDICT_NO_CHANGE);
        hunt_free(hunt);
    }
}

static void test_a_rewrite_is_not_taken_for_the_fix(void **state)
{
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        struct race race = RARE;
        race.goal = GOAL_VERIFY;
        race.rewritten = 1;
        race.last = (int32_t)(seed % 2);
        struct hunt *hunt = hunt_for(race, true, seed);
        assert_int_equal(hunt->belief.verdict, race.last ? VERDICT_NOT_FIXED : VERDICT_FIXED);
        hunt_free(hunt);

        race.goal = GOAL_FIX;
        race.rewritten = 5 + (int32_t)seed;
        race.last = 40;
        hunt = hunt_for(race, true, seed);
        assert_blames(hunt, race.last + 1, false);
        hunt_free(hunt);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_fewest_and_shortest_pauses_are_found),
        cmocka_unit_test(test_a_hang_is_cut_down_and_measured_within_the_budget),
        cmocka_unit_test(test_a_budget_is_spent_mostly_on_pauses),
        cmocka_unit_test(test_no_line_is_named_for_a_failure_that_is_no_race),
        cmocka_unit_test(test_a_rare_race_is_bisected_in_a_twentieth_of_the_time),
        cmocka_unit_test(test_a_slow_test_tries_each_scenario_before_it_learns_pauses),
        cmocka_unit_test(test_the_commit_that_rewrote_the_lines_is_not_blamed),
        cmocka_unit_test(test_an_older_race_was_exposed_or_did_not_change),
        cmocka_unit_test(test_a_rewrite_is_not_taken_for_the_fix),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
