/* The parts of the planner, against plain arithmetic. Whole hunts are in tests/sim. */
#include <math.h>

#include "core/plan/choice.h"
#include "core/plan/cost.h"
#include "core/plan/survey.h"
#include "tests/unit/check.h"

enum { COMMITS = 150, TRIALS = 200, HISTORIES = 10 };

static const struct plan_scenario PLAIN = {0};

static bool descends_from(const struct plan_commit *commits, int32_t commit, int32_t ancestor)
{
    bool reached[COMMITS] = {0};
    reached[commit] = true;
    for (int32_t c = commit; c > ancestor; c--)
        for (int32_t p = 0; reached[c] && p < commits[c].parent_count; p++)
            reached[commits[c].parents[p]] = true;
    return reached[ancestor];
}

/* A tangle of merges, with more commits tried than one pass over the graph can mark. */
static void check_random_history(GRand *random, const struct rate_grid *grid)
{
    int32_t parents[COMMITS][2];
    struct plan_commit commits[COMMITS] = {{.boundary = true}};
    for (int32_t c = 1; c < COMMITS; c++) {
        parents[c][0] = g_rand_int_range(random, MAX(c - 5, 0), c);
        parents[c][1] = g_rand_int_range(random, 0, c);
        commits[c] = (struct plan_commit){parents[c], g_rand_int_range(random, 1, 3)};
    }
    struct plan_variant plain = variant_of_scenario(0);
    struct plan_trial trials[TRIALS];
    for (int i = 0; i < TRIALS; i++)
        trials[i] = (struct plan_trial){
            probe_of(PHASE_BISECT, g_rand_int_range(random, 0, COMMITS), &plain, 9),
            .hits = g_rand_int_range(random, 0, 2), .passes = g_rand_int_range(random, 0, 9)};
    struct plan_problem problem = {GOAL_CULPRIT, commits, COMMITS, &PLAIN, 1};
    struct plan_evidence evidence = {trials, TRIALS};
    struct inquiry inquiry;
    struct survey survey;
    inquiry_init(&inquiry, &problem, &evidence, NULL);
    survey_init(&survey, &problem, grid);
    survey_update(&survey, &inquiry, &plain, 0);

    double total = survey_cells(&survey)[NO_CHANGE_CELL].probability;
    for (int32_t c = 0; c < COMMITS; c++) {
        int64_t passes[SIDE_COUNT] = {0};
        for (int i = 0; i < TRIALS; i++)
            passes[descends_from(commits, trials[i].probe.commit, c) ? SIDE_HIGH : SIDE_LOW] +=
                trials[i].passes;
        for (int side = 0; side < SIDE_COUNT; side++)
            assert_int_equal(survey_cells(&survey)[survey.cell_of[c]].counts[side].passes, passes[side]);
        total += survey.probabilities[c];
    }
    assert_float_equal(total, 1, 1e-6);
    assert_true(survey.probabilities[0] == 0);
    survey_clear(&survey);
}

static void test_each_answer_splits_the_runs_by_ancestry(void **state)
{
    struct rate_grid grid;
    rate_grid_init(&grid);
    GRand *random = g_rand_new_with_seed(1);
    for (int i = 0; i < HISTORIES; i++)
        check_random_history(random, &grid);
    g_rand_free(random);
}

static void test_a_rate_that_fell_is_no_regression_however_many_runs_show_it(void **state)
{
    struct rate_grid grid;
    rate_grid_init(&grid);
    struct belief_cell cells[] = {{.prior = 0.1, .counts = {{.hits = 100000, .passes = 100000}}},
                                  {.prior = 0.9, .counts = {{.passes = 100000}, {.hits = 100000}}}};
    posterior_update(cells, G_N_ELEMENTS(cells), &grid, false);
    assert_true(cells[NO_CHANGE_CELL].probability > 0.99);
}

/* At a known low rate with nothing to build, a run says most where the chance of being bad is 1/e. */
static void test_a_rare_failure_is_best_sought_off_centre(void **state)
{
    struct rate_grid grid;
    rate_grid_init(&grid);
    struct belief_cell cell = {.prior = 1, .counts = {{.hits = 1000, .passes = 60000}, {.passes = 1e6}}};
    posterior_update(&cell, 1, &grid, false);
    struct chooser *chooser = chooser_new(&cell, 1, &grid, 1);
    for (uint64_t percent = 1; percent < 100; percent++)
        chooser_consider(chooser, &(struct offer){percent, &(double){(double)percent / 100}, .testable = 1});
    struct choice choice = chooser_finish(chooser);
    assert_in_range(choice.place, 36, 38);
    assert_float_equal(choice.nats_per_second, posterior_rate(&cell, 1, &grid, SIDE_HIGH) / G_E, 2e-4);
}

static void test_costs_ignore_stalls_cached_builds_and_the_first_build(void **state)
{
    static const struct {
        int32_t commit;
        double setup_seconds, run_seconds;
    } JOBS[] = {{1, 600, 10},   {1, 0.001, 10}, {1, 0.001, 95}, {2, 60, 10},
                {2, 0.001, 10}, {2, 0.001, 10}, {3, 60, 10}};
    struct plan_trial trials[G_N_ELEMENTS(JOBS)];
    for (size_t i = 0; i < G_N_ELEMENTS(JOBS); i++)
        trials[i] = (struct plan_trial){.probe.commit = JOBS[i].commit,
                                        .passes = 5,
                                        .run_seconds = JOBS[i].run_seconds,
                                        .setup_seconds = JOBS[i].setup_seconds};
    struct plan_problem problem = {.scenarios = &PLAIN, .scenario_count = 1};
    struct cost cost = cost_of_scenario(&problem, &(struct plan_evidence){trials, G_N_ELEMENTS(trials)}, 0);
    assert_float_equal(cost.setup_seconds, 60, 1e-6);
    assert_float_equal(cost.run_seconds, 2, 1e-6);
}

static void test_a_run_costs_its_share_of_the_hangs(void **state)
{
    struct plan_trial trials[] = {{.passes = 8, .run_seconds = 8},
                                  {.passes = 8, .run_seconds = 8},
                                  {.passes = 2, .hits = 2, .run_seconds = 2 + 62}};
    struct plan_problem problem = {.scenarios = &PLAIN, .scenario_count = 1};
    struct cost cost = cost_of_scenario(&problem, &(struct plan_evidence){trials, G_N_ELEMENTS(trials)}, 0);
    assert_float_equal(cost.run_seconds, 80 / 20.0, 1e-6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_answer_splits_the_runs_by_ancestry),
        cmocka_unit_test(test_a_rate_that_fell_is_no_regression_however_many_runs_show_it),
        cmocka_unit_test(test_a_rare_failure_is_best_sought_off_centre),
        cmocka_unit_test(test_costs_ignore_stalls_cached_builds_and_the_first_build),
        cmocka_unit_test(test_a_run_costs_its_share_of_the_hangs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
