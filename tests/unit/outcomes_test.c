#include "core/report/outcomes.h"
#include "tests/unit/check.h"

static void totals_are_read_from_each_runner(void **state)
{
    static const struct {
        const char *text;
        int64_t ran, failed, skipped;
    } cases[] = {
        {"=== 1 failed, 3 passed, 1 xfailed, 2 warnings in 0.31s ===\n", 4, 1, 1},
        {"\033[31m1 failed\033[0m, \033[32m2 passed\033[0m in 0.02s\r\n", 3, 1, 0},
        {"Ran 5 tests in 0.001s\n\nFAILED (failures=1, errors=1, expected failures=1)\n", 4, 2, 1},
        {"test result: FAILED. 2 passed; 1 failed; 1 ignored; 0 measured; 7 filtered out; finished in 0.00s\n",
         3, 1, 1},
        {"Test Suites: 1 failed, 1 total\nTests:       1 failed, 1 skipped, 2 passed, 4 total\n", 3, 1, 1},
        {"  2 passing (5ms)\n  1 pending\n  1 failing\n", 3, 1, 1},
        {"4 examples, 1 failure, 1 pending\n", 3, 1, 1},
        {"4 runs, 9 assertions, 1 failures, 0 errors, 1 skips\n", 3, 1, 1},
        {"Tests run: 3,  Failures: 1\n", 3, 1, 0},
        {"ℹ tests 4\nℹ suites 0\nℹ pass 1\nℹ fail 1\nℹ cancelled 0\nℹ skipped 1\nℹ todo 1\nℹ duration_ms 4.2\n",
         2, 1, 2},
        {"OK (2 tests)\n", 2, 0, 0},
        {"[ERROR] Tests run: 4, Failures: 1, Errors: 0, Skipped: 1, Time elapsed: 0.1 s\n"
         "[ERROR] Tests run: 4, Failures: 1, Errors: 0, Skipped: 1\n",
         3, 1, 1},
        {"[  4 tests found   ]\n[  1 tests skipped   ]\n[  3 tests started   ]\n[  0 tests aborted   ]\n"
         "[  2 tests successful   ]\n[  1 tests failed   ]\n",
         3, 1, 1},
        {"Failed!  - Failed:     1, Passed:     2, Skipped:     1, Total:     4, Duration: 9 ms - a.dll\n", 3,
         1, 1},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct outcomes outcomes;
        outcomes_init(&outcomes);
        outcomes_read_text(&outcomes, cases[i].text);
        if (!outcomes.counted || outcomes.ran != cases[i].ran || outcomes.failed != cases[i].failed ||
            outcomes.skipped != cases[i].skipped)
            fail_msg("%d ran, %d failed and %d were skipped in: %s", (int)outcomes.ran, (int)outcomes.failed,
                     (int)outcomes.skipped, cases[i].text);
        outcomes_clear(&outcomes);
    }
}

static void tests_are_named_by_each_runner(void **state)
{
    static const struct {
        const char *text, *path;
        enum test_outcome outcome;
    } cases[] = {
        {"tests/a.py::T::test_b[1] PASSED   [ 50%]", ".tests.a.T.test_b[1].", TEST_PASSED},
        {"[gw0] [ 50%] XFAIL a.py::test_b", ".a.test_b.", TEST_SKIPPED},
        {"test_b (a.T.test_b) ... ok", ".a.T.test_b.", TEST_PASSED},
        {"test_b (a.T) ... skipped 'flaky'", ".a.T.test_b.", TEST_SKIPPED},
        {"    --- PASS: TestA/b (0.00s)", ".TestA.b.", TEST_PASSED},
        {"test queue::pop ... ignored", ".queue.pop.", TEST_SKIPPED},
        {"[       OK ] Queue.Pop (0 ms)", ".Queue.Pop.", TEST_PASSED},
        {"1/2 Test #1: queue ......***Not Run (Disabled)   0.00 sec", ".queue.", TEST_SKIPPED},
        {"│     ├─ pop() ✔", ".pop.", TEST_PASSED},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct outcomes outcomes;
        void *outcome;
        outcomes_init(&outcomes);
        outcomes_read_text(&outcomes, cases[i].text);
        if (!g_tree_lookup_extended(outcomes.tests, cases[i].path, NULL, &outcome) ||
            outcome != GINT_TO_POINTER(cases[i].outcome))
            fail_msg("misread: %s", cases[i].text);
        outcomes_clear(&outcomes);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(totals_are_read_from_each_runner),
        cmocka_unit_test(tests_are_named_by_each_runner),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
