/* Durations, platforms, rates and errors: the small values that everything else passes around. */
#include "tests/unit/check.h"

#include <math.h>
#include <string.h>

#include "base/duration.h"
#include "base/platform.h"
#include "core/rate.h"

static void durations_read_as_people_write_them(void **state)
{
    static const struct {
        const char *text;
        double seconds; /* negative if refused */
    } cases[] = {{"90", 90},     {"250ms", 0.25}, {"1.5h", 5400}, {"1h30m", 5400},
                 {"5 min", 300}, {"2d", 172800},  {"1h30", -1},   {"", -1},
                 {"-5s", -1},    {"soon", -1},    {"1e99s", -1},  {"5ss", -1}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        double seconds = -1;
        struct error err;
        duration_parse(&seconds, cases[i].text, &err);
        assert_float_equal(seconds, cases[i].seconds, 1e-9);
    }
}

static void platforms_have_one_spelling(void **state)
{
    static const char *const cases[][2] = {
        {"x86_64", "linux-x86-64"},
        {"x86", "linux-x86"},
        {"Windows-x86-Checked", "windows-x86-checked"},
        {"aarch64", "linux-arm64"},
        {"osx-x64", "macos-x86-64"},
        {"android-armeabi-v7a", "android-arm"},
        {"linux", NULL},
        {"arm64x", NULL},
        {"linux-arm-$(x)", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct platform platform;
        struct error err;
        char *name = platform_parse(&platform, cases[i][0], &err) == 0 ? platform_name(&platform) : NULL;
        assert_int_equal(g_strcmp0(name, cases[i][1]), 0);
        g_free(name);
    }
    assert_true(platform_serves("linux-arm64", "linux-arm64-checked"));
    assert_false(platform_serves("linux-arm64-release", "linux-arm64-checked"));
    assert_false(platform_serves("linux-x86", "linux-x86-64"));
}

static void intervals_cover_the_true_rate_about_as_often_as_they_say(void **state)
{
    enum { TRIALS = 4000 };
    GRand *rng = g_rand_new_with_seed(1);
    int covered = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        double truth = pow(g_rand_double(rng), 2);
        int64_t runs = g_rand_int_range(rng, 1, 400), hits = 0;
        for (int64_t run = 0; run < runs; run++)
            hits += g_rand_double(rng) < truth;
        struct rate rate = rate_of(hits, runs);
        assert_true(0 <= rate.low && rate.low <= rate.value && rate.value <= rate.high && rate.high <= 1);
        covered += rate.low <= truth && truth <= rate.high;
    }
    assert_in_range(covered, TRIALS * 0.935, TRIALS * 0.97);
    g_rand_free(rng);
}

static void an_error_is_always_valid_text(void **state)
{
    GRand *rng = g_rand_new_with_seed(2);
    for (int trial = 0; trial < 200; trial++) {
        char noise[3000] = {0};
        for (int i = g_rand_int_range(rng, 0, sizeof noise - 1); i >= 0; i--)
            noise[i] = (char)g_rand_int_range(rng, 1, 256);
        noise[sizeof noise - 1] = '\0';
        struct error err;
        error_format(&err, ERR_INPUT, "%s", noise);
        error_prepend(&err, "file");
        assert_true(g_utf8_validate(err.message, -1, NULL) && g_str_has_prefix(err.message, "file: "));
    }
    g_rand_free(rng);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(durations_read_as_people_write_them),
        cmocka_unit_test(platforms_have_one_spelling),
        cmocka_unit_test(intervals_cover_the_true_rate_about_as_often_as_they_say),
        cmocka_unit_test(an_error_is_always_valid_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
