/* What must hold of the search on average. */
#include <math.h>

#include "tests/sim/study.h"
#include "tests/unit/check.h"

enum { HUNTS = 500, MOST_COMMITS = 300, SPEEDUP_HUNTS = 40, ROUGH_HUNTS = 25 };

/* The number right is within three standard deviations of what the stated confidences add up to. */
static void assert_calibrated(const struct summary *summary)
{
    double stated = summary->confidence / summary->decided;
    double deviation = sqrt(summary->decided * stated * (1 - stated));
    print_message("%d claims: %.1f%% stated, %.1f%% right\n", summary->decided, 100 * stated,
                  100.0 * summary->right / summary->decided);
    assert_true(fabs(summary->right - summary->confidence) <= 3 * deviation);
}

static void test_confidence_is_calibrated(void **state)
{
    struct summary verdicts = {0}, bands[CONFIDENCE_BANDS] = {0};
    study_calibration(&verdicts, bands, HUNTS, MOST_COMMITS);
    assert_true(verdicts.right >= 0.95 * HUNTS);
    assert_calibrated(&verdicts);
    for (int i = 0; i < CONFIDENCE_BANDS; i++)
        assert_calibrated(&bands[i]);
}

static void test_rough_worlds_blame_almost_nobody_wrongly(void **state)
{
    int right = 0, wrong_blames = 0;
    for (enum world_kind kind = WORLD_SPELLS; kind < WORLD_KINDS; kind++) {
        struct summary summary = study_kind(kind, ROUGH_HUNTS, MOST_COMMITS);
        right += summary.right;
        wrong_blames += summary.wrong_blames;
    }
    assert_true(right >= 0.9 * ROUGH_HUNTS * (WORLD_KINDS - WORLD_SPELLS));
    assert_in_range(wrong_blames, 0, 1);
}

static void test_eight_workers_finish_four_times_sooner(void **state)
{
    assert_true(study_speedup(8, SPEEDUP_HUNTS) >= 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_confidence_is_calibrated),
        cmocka_unit_test(test_rough_worlds_blame_almost_nobody_wrongly),
        cmocka_unit_test(test_eight_workers_finish_four_times_sooner),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
