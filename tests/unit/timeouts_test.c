#include "tests/unit/check.h"
#include "worker/task/timeouts.h"

enum { LONGEST_S = 600, SEEDS = 200, RUNS = 20 };

static const double FOR_EVER = 1e9;

struct tally {
    int hangs;
    double seconds;
};

/* Plays one run that would pass after that long, again until it counts. */
static void play(struct tally *tally, struct timeouts *timeouts, const char *commit, double seconds)
{
    struct job job = {.source.commit = commit, .test = {.timeout_s = LONGEST_S, .learns_timeout = true}};
    for (bool counts = false; !counts;) {
        struct timeout timeout = timeouts_next(timeouts, "test", &job);
        struct outcome outcome = {.timed_out = seconds > timeout.seconds,
                                  .seconds = MIN(seconds, timeout.seconds)};
        counts = timeouts_learn(timeouts, "test", &job, &timeout, &outcome, !outcome.timed_out);
        tally->hangs += counts && outcome.timed_out;
        tally->seconds += outcome.seconds;
    }
}

static void a_slow_pass_is_no_hang(void **state)
{
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        GRand *random = g_rand_new_with_seed(seed);
        struct timeouts timeouts = {0};
        struct tally tally = {0};
        double usual_s = g_rand_double_range(random, 0.001, seed % 2 ? 0.1 : 2);
        int hangs = 0;
        /* The second commit is eight times slower, and each first run fills a cache. */
        for (int run = 0; run < 2 * RUNS; run++) {
            const char *commit = run < RUNS ? "quick" : "slow";
            double cold_s = run == 0 ? g_rand_double_range(random, 0, 400) : run == RUNS ? 30 : 0;
            play(&tally, &timeouts, commit,
                 cold_s + usual_s * g_rand_double_range(random, 1, 3) * (run < RUNS ? 1 : 8));
            if (g_rand_int_range(random, 0, 4) == 0 && ++hangs)
                play(&tally, &timeouts, commit, FOR_EVER);
        }
        assert_int_equal(tally.hangs, hangs);
        timeouts_clear(&timeouts);
        g_rand_free(random);
    }
}

static void hangs_are_cheap_once_a_run_has_passed(void **state)
{
    struct timeouts timeouts = {0};
    struct tally tally = {0};
    play(&tally, &timeouts, "old", 0.1);
    for (int run = 0; run < RUNS; run++)
        play(&tally, &timeouts, "new", FOR_EVER);
    assert_int_equal(tally.hangs, RUNS);
    assert_true(tally.seconds < LONGEST_S);
    timeouts_clear(&timeouts);
}

static void with_no_pass_a_hang_must_last_the_longest(void **state)
{
    struct timeouts timeouts = {0};
    struct tally tally = {0};
    play(&tally, &timeouts, "new", FOR_EVER);
    assert_true(tally.hangs == 1 && tally.seconds >= LONGEST_S);
    play(&tally, &timeouts, "new", LONGEST_S - 1);
    assert_int_equal(tally.hangs, 1);
    timeouts_clear(&timeouts);
}

static void a_timeout_that_was_given_stands(void **state)
{
    struct timeouts timeouts = {0};
    struct tally tally = {0};
    play(&tally, &timeouts, "new", 0.1);
    struct job job = {.source.commit = "new", .test.timeout_s = LONGEST_S};
    assert_true(timeouts_next(&timeouts, "test", &job).seconds == LONGEST_S);
    timeouts_clear(&timeouts);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slow_pass_is_no_hang),
        cmocka_unit_test(hangs_are_cheap_once_a_run_has_passed),
        cmocka_unit_test(with_no_pass_a_hang_must_last_the_longest),
        cmocka_unit_test(a_timeout_that_was_given_stands),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
