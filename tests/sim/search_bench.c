/* Prints the figures for docs/benchmarks.md, and draws its picture into the file named, if one is. Fails if eight
 * workers or a step are too slow. */
#include <math.h>

#include "tests/sim/plot.h"
#include "tests/sim/study.h"

enum {
    HUNTS = 200,
    RANDOM_HUNTS = 1500,
    KIND_HUNTS = 1000,
    PARALLEL_HUNTS = 50,
    TIMED_HUNTS = 5,
    COMMITS = 256,
    LARGE_HISTORY = 10000,
    BUILD_COST = 20
};

static const double RATES[] = {0.005, 0.02, 0.1, 0.5, 1};
static const double BUILD_COSTS[] = {0, BUILD_COST, 1000};
static const double LEAST_SPEEDUP = 4;
static const double SLOWEST_STEP_SECONDS = 0.02;

/* The mean cost of a plain bisection that is told the rate, and that the test never failed before. At each
 * commit it stops at the first failure, or after enough passes to be right 95% of the time in the end. */
static double told_cost(double rate, double build_cost)
{
    double steps = log2(COMMITS), miss = 1 - pow(0.95, 2 / steps);
    double runs = rate < 1 ? ceil(log(miss) / log1p(-rate)) : 1;
    return steps * (build_cost + (runs + (1 - pow(1 - rate, runs)) / rate) / 2);
}

static void report_costs(struct chart *chart)
{
    puts(
        "| rate | build cost | right | builds | cost | bisection told the rate |\n|---|---|---|---|---|---|");
    for (size_t b = 0; b < G_N_ELEMENTS(BUILD_COSTS); b++) {
        for (size_t r = 0; r < G_N_ELEMENTS(RATES); r++) {
            struct world_spec spec = {GOAL_CULPRIT, COMMITS, .after = RATES[r], .build_cost = BUILD_COSTS[b],
                                      .suspect_chance = 0.3};
            struct summary sum = study_spec(&spec, HUNTS, (struct simulation_options){0});
            double told = told_cost(spec.after, spec.build_cost);
            printf("| %g%% | %g | %.0f%% | %.1f | %.0f | %.0f |\n", 100 * spec.after, spec.build_cost,
                   100.0 * sum.right / HUNTS, (double)sum.builds / HUNTS, sum.cost / HUNTS, told);
            if (spec.build_cost == BUILD_COST) {
                plot_add(&chart->lines[0], 100 * spec.after, sum.cost / HUNTS);
                plot_add(&chart->lines[1], 100 * spec.after, told);
            }
        }
    }
}

static void report_claims(struct chart *chart, const char *name, const struct summary *sum)
{
    double stated = 100 * sum->confidence / sum->decided, right = 100.0 * sum->right / sum->decided;
    printf("| %s | %d | %.1f%% | %.1f%% |\n", name, sum->decided, stated, right);
    plot_add(&chart->lines[0], stated, right);
}

static void report_calibration(struct chart *chart)
{
    struct summary verdicts = {0}, bands[CONFIDENCE_BANDS] = {0};
    study_calibration(&verdicts, bands, RANDOM_HUNTS, LARGE_HISTORY);
    puts("\n| claim | count | stated | right |\n|---|---|---|---|");
    for (int i = 0; i < CONFIDENCE_BANDS; i++) {
        char name[64];
        snprintf(name, sizeof name, "top suspect, from %g%%", 100 * CONFIDENCE_BAND_STARTS[i]);
        report_claims(chart, name, &bands[i]);
    }
    report_claims(chart, "verdict", &verdicts);
    printf("\n%d of %d hunts ended with no verdict.\n", verdicts.hunts - verdicts.decided, verdicts.hunts);
}

static void report_kinds(void)
{
    static const char *const names[WORLD_KINDS] = {"is new",
                                                   "got worse",
                                                   "did not change",
                                                   "is new, and comes in spells",
                                                   "did not change, and comes in spells",
                                                   "rose in two steps",
                                                   "is new, and builds can be stale"};
    puts("\n| the flake | verdicts | stated | right | wrong blames |\n|---|---|---|---|---|");
    for (enum world_kind kind = 0; kind < WORLD_KINDS; kind++) {
        struct summary sum = study_kind(kind, KIND_HUNTS, COMMITS);
        printf("| %s | %d | %.1f%% | %.1f%% | %d |\n", names[kind], sum.decided,
               100 * sum.confidence / sum.decided, 100.0 * sum.right / sum.decided, sum.wrong_blames);
    }
}

static bool report_speedups(void)
{
    bool holds = true;
    puts("\n| workers | times sooner |\n|---|---|");
    for (int workers = 2; workers <= 32; workers *= 2) {
        double speedup = study_speedup(workers, PARALLEL_HUNTS);
        printf("| %d | %.1f |\n", workers, speedup);
        holds &= workers != 8 || speedup >= LEAST_SPEEDUP;
    }
    return holds;
}

/* Returns the slowest step's seconds. */
static double report_steps(int32_t commits)
{
    struct world_spec spec = {GOAL_CULPRIT, commits, .after = 0.05, .build_cost = BUILD_COST,
                              .merge_chance = 0.4};
    double seconds = 0, slowest = 0;
    int steps = 0, right = 0;
    for (uint32_t seed = 0; seed < TIMED_HUNTS; seed++) {
        struct world *world = world_new(&spec, seed);
        struct outcome outcome = simulate(world, (struct simulation_options){.slots = 8, .hosts = 8});
        seconds += outcome.step_seconds;
        steps += outcome.steps;
        slowest = MAX(slowest, outcome.slowest_step_seconds);
        right += belief_is_decided(&outcome.belief) && world_agrees(world, &outcome.belief);
        outcome_clear(&outcome);
        world_free(world);
    }
    printf("| %d | %d of %d | %.2f ms | %.2f ms |\n", commits, right, TIMED_HUNTS, 1000 * seconds / steps,
           1000 * slowest);
    return slowest;
}

int main(int argc, char **argv)
{
    struct chart charts[] = {
        {{"failure rate", "%", true, 5, {0.5, 2, 10, 50, 100}},
         {"cost, in test runs", "", true, 5, {100, 300, 1000, 3000, 10000}},
         {{"heisen, told nothing"}, {"bisection, told the rate", true}}},
        {{"stated confidence", "%", false, 6, {0, 20, 40, 60, 80, 100}},
         {"right", "%", false, 6, {0, 20, 40, 60, 80, 100}},
         {{"heisen"}, {"perfect calibration", true, 2, {0, 100}, {0, 100}}}},
    };
    report_costs(&charts[0]);
    report_calibration(&charts[1]);
    report_kinds();
    bool holds = report_speedups();
    puts("\n| commits | right | mean step | slowest step |\n|---|---|---|---|");
    report_steps(COMMITS);
    holds &= report_steps(LARGE_HISTORY) < SLOWEST_STEP_SECONDS;
    report_steps(10 * LARGE_HISTORY);
    if (argc > 1) {
        FILE *file = fopen(argv[1], "w");
        if (file)
            plot_write(file, charts, G_N_ELEMENTS(charts));
        if (!file || fclose(file) != 0) {
            perror(argv[1]);
            return 1;
        }
    }
    return !holds;
}
