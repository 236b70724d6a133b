/* The general reader alone, on harnesses and runtimes that are made up here. */
#include <string.h>

#include "tests/unit/check.h"
#include "tests/unit/signature_support.h"

#define FILLER "a\nb\nc\nd\ne\nf\ng\nh\n"

static const struct {
    const char *log, *failures;
} cases[] = {
    {"pass  opens\nfail  closes\n  wanted 3 coins, got 2 (till_spec.qq:8)\npass  counts\n",
     "closes | closes failed in till_spec.qq: wanted # coins, got # (till_spec.qq:#)\n"},
    {"opens ... ok\ncloses ... crashed\n  killed by SIGBUS\ncounts ... timed out\nsums ... failed\n",
     "closes | Crashed with SIGBUS in closes\ncounts | The test timed out: counts\nsums | sums failed\n"},
    /* A test that passed keeps its own lines, however alarming. */
    {"Running a/one\nRunning a/two\na/one: Assertion failed: lid.shut() at box.qq:3\n"
     "a/two: Assertion failed: n > 0 at till.qq:9\nPASS: a/one\nFAIL: a/two\n",
     "a/two | Assertion 'n > 0' failed at till.qq\n"},
    {"[ RUN ] load\n[ RUN ] save\n[ CONT ] load\nload.qq:4: got 2\n[ CONT ] save\nsave.qq:7: got a folder\n"
     "[ PASS ] save\n[ FAIL ] load\n",
     "load | load failed in load.qq: got #\n"},
    {"10:00:01,5 rig - INFO: PASS - till_opens in 0.1 s\n10:00:02,5 rig - INFO: FAIL - till_closes in 0.2 s\n",
     "till_closes | till_closes failed\n"},
    {"~~ verdict on test_closes is FAILED, sorry\n", "test_closes | test_closes failed\n"},
    /* The verdicts come after the output. */
    {"till.qq:4: got 2\nFAILED sums\nbox.qq:9: got 5\nFAILED packs\n2 failed\n",
     "sums | sums failed in till.qq: got #\npacks | packs failed in box.qq: got #\n"},
    /* The group, the recap and the exit status are no further failures. */
    {"FAIL shop.qq\n  \u2713 opens\n  \u2717 adds up\n\n1 failed\n\n1) Till adds up\n   expected 4 at till.qq:2\n"
     "Process completed with exit code 1.\n",
     "Till adds up | Till adds up failed in till.qq: expected # at till.qq:#\n"},
    {"Caught SIGSEGV\n#0 0x1f in on_signal_handler\n#1 0x2f in memcpy\n#2 0x3f in till_copy\n#3 0x4f in main\n",
     "- | Crashed with SIGSEGV in till_copy\n"},
    {"Caught SIGABRT\ninvariant violated: coins >= 0, in till.qq:80\n#0 0x2f in abort\n#1 0x3f in till_pay\n",
     "- | Assertion 'coins >= 0' failed at till.qq\n"},
    {"Check failed: a != b at x.qq:1\nCheck failed: c != d at y.qq:2\n",
     "- | Assertion 'a != b' failed at x.qq\n- | Assertion 'c != d' failed at y.qq\n"},
    {"Uncaught ShopError: no sale\n  at sell (shop.qq:3)\nCaused by: CoinError: bent coin 7\n  at weigh (till.qq:9)\n",
     "- | CoinError in weigh: bent coin #\n"},
    {"worker 3 panic: drawer 9 is jammed\ntill.qq:5:1: 0x1 in pull\nshop.qq:8:1: 0x2 in sell\n",
     "- | Crashed in pull: drawer # is jammed\n"},
    /* Look-alike places are told apart by their function. */
    {"a.qq:4:9: runtime error: overflow\n  #0 0x1f in pay a.qq:4\na.qq:30:9: runtime error: overflow\n  #0 0x2f in refund a.qq:30\n",
     "- | Crashed in pay at a.qq: overflow\n- | Crashed in refund at a.qq: overflow\n"},
    {"--- FAIL: TestPay (0.1s)\n    a_test.go:5: got 2\nFAIL\tshop/till\t0.2s\n"
     "--- FAIL: TestPay (0.1s)\n    a_test.go:9: got none\nFAIL\tshop/bank\t0.2s\n",
     "TestPay | TestPay failed in a_test.go: got #\nTestPay | TestPay failed in a_test.go: got none\n"},
    {"panic: test timed out after 1m\n\ngoroutine 7 [chan receive]:\ntesting.(*T).Parallel(0x1)\n\t/go/testing.go:1 +0x1\n"
     "shop.TestWaits(0x1)\n\t/w/a_test.go:5 +0x1\n\ngoroutine 8 [select]:\nshop.TestHangs(0x1)\n\t/w/a_test.go:9 +0x1\n",
     "- | Timed out in shop.TestHangs\n"},
    {"Tue, 3 Mar 2026 10:00:01 GMT pass  opens\nTue, 3 Mar 2026 10:00:02 GMT fail  closes\n",
     "closes | closes failed\n"},
    /* A list, or a line of any shape, names the test if no verdict does. */
    {"Failing tests:\n  till.opens\n  till.sums: got 3\n\ndone\n",
     "till.opens | till.opens failed\ntill.sums | till.sums failed: got #\n"},
    {"FAIL: closes\n\nFailing tests:\n  shop.AllOfThem\n", "closes | closes failed\n"},
    {"board-2 rig shop/till.sums FAILED no reply\n", "shop/till.sums | till.sums failed: no reply\n"},
    {"Testing: till_sums\ngot 3\nFailed.\n", "till_sums | till_sums failed: got #\n"},
    {"till.qq:8: FAIL: coins == notes\n", "- | Check coins == notes failed at till.qq: coins == notes\n"},
    /* In a run that failed, any loud word will do where the lines beside it say that a test passed. */
    {"ok    opens\nWHOOPS closes\n  got 3\nWHOOPS sums\n2 of 3 tests failed\n",
     "closes | closes failed: got #\nsums | sums failed\n"},
    {"opens ....... ok\ncloses ...... DIFF\nsums ........ ok\n1 failed, 2 passed\n",
     "closes | closes failed\n"},
    {"ok    opens\nWHOOPS closes\n", ""},
    {"PASS: opens\n  CC  till.o\nFAILURE: off by 3\n1 failed, 1 passed\n", "- | Failed: FAILURE: off by #\n"},
    {"Failing test(s): till.sums\nFailed 1/3 tests\n", "till.sums | till.sums failed\n"},
    {"[2/9] shop/sums.py crashed, see above\n1 failed\n", "shop/sums.py | Crashed in sums\n"},
    {"shop/sums.py failed, see above\n", ""},
    {"test=till.opens result=pass\ntest=till.sums result=fail took=3\n", "till.sums | till.sums failed\n"},
    {"{\"test\": \"adds up\", \"status\": \"FAIL\", \"expected\": \"FAIL\"}\n", ""},
    {"\u2717 test_sums, wanted 3 coins\n\u2717 test_sums, wanted a note\n",
     "test_sums | test_sums failed: wanted # coins\n"},
    /* A program's own sentences are no verdicts, and neither is its logger's level. */
    {"Running shop.TillTest\nERROR shop.Till - no coins\n", ""},
    {"the cache was read ok\n" FILLER FILLER FILLER "binding to the port failed\n", ""},
    /* A crash that the harness expected, and an exception that only repeats the summary */
    {"panic: jammed at till.qq:3\nXFAIL jams\nPASS opens\nPASS shuts\nFAIL sums\n", "sums | sums failed\n"},
    {"FAIL sums\n1 failed\nBuildError: see above\n  at run (make.qq:9)\n", "sums | sums failed\n"},
    {"till.qq: 12: FAILED shop_assert(is_open())\n", "- | Assertion 'is_open()' failed at till.qq\n"},
    {"{\"what\":\"Invariant failure\",\"expr\":\"n > 0\",\"file\":\"till.qq\",\"line\":3}\n",
     "- | Assertion 'n > 0' failed at till.qq\n"},
    {"Hit SHOP_CRASH(bent coin) at till.qq:4\n", "- | Crashed at till.qq: bent coin\n"},
    {"signal 11\nweigh at /w/till.c:3 [inlined]\nsell at /w/shop.c:8\n",
     "- | Crashed with SIGSEGV in weigh\n"},
    {"[job 2026-03-03T10:00:01Z] 10:00:01 INFO - TEST-KNOWN-FAIL | a/opens.qq | as ever\n"
     "[job 2026-03-03T10:00:02Z] 10:00:02 INFO - TEST-UNEXPECTED-FAIL | a/sums.js | got 3\n",
     "a/sums.js | a.sums failed: got #\n"},
    {"[10:00:01 rig] PID 7 | pass  opens\n[10:00:02 rig] PID 7 | fail  closes\n", "closes | closes failed\n"},
    {"`sums` failed: exit code 6\nAssertion failed in till.qq on line 5: n == 0\n",
     "sums | Assertion 'n == 0' failed at till.qq\n"},
    {"Assertion n < 3 failed @ /w/till.qq 28:\n", "- | Assertion 'n < 3' failed at till.qq\n"},
    {"FAILURE\nexpected: 3\nactual: 2\nlocation: till.qq:4\n", "- | Check failed at till.qq: expected: #\n"},
    {"expected: 3\nactual: 3\n", ""},
    /* Any line will do that has a place and says that an assertion failed. */
    {"ASSERTION FAIL [n > 0] @ /w/till.qq:9\n", "- | Assertion 'n > 0' failed at till.qq\n"},
    {"<Shop 3. Debug check failure: /w/till.qq:51 is_open(lid) || n\n",
     "- | Assertion 'is_open(lid) || n' failed at till.qq\n"},
    {"till.qq:3:5: warning: ASSERT(n) has no effect\n", ""},
    {"9 passed, 2 tests failed, sadly:\n  fast|till.sums\n  shop/opens.qq with 2 (slow)\nout/a.log is kept\n",
     "fast|till.sums | fast|till.sums failed\nshop/opens.qq | opens.qq failed\n"},
    {"Success || it opens\nFail    || it closes\n", "it closes | it closes failed\n"},
    {"Fatal error: the drawer is jammed\n", "- | Failed: Fatal error: the drawer is jammed\n"},
    /* With nothing else, a complaint counts if it has a stack or is loud. */
    {"Promise not satisfied\n  at weigh (till.qq:9)\n", "- | Failed in weigh: Promise not satisfied\n"},
    {"worker was killed by signal 11\n", "- | Crashed with SIGSEGV\n"},
    {"FAILURE: off by 3 in 10\n", "- | Failed: FAILURE: off by # in #\n"},
    {"Promise not satisfied\n  at weigh (till.qq:9)\n3 passed\n", ""},
    {"fetching mirror.a/pkg FAILED, retrying\nknown failure: till.sums FAILED now and then\n", ""},
    {"\u2716 adds up (skipped)\n\u2716 3 problems (0 errors, 3 warnings)\n", ""},
    {"1) A till was bound twice.\n  at shop.Till.bind(Till.java:3)\n\n1 error\n", ""},
    {"4 tests, 0 failures\n\n  1) pays out\n     expected 4 at till.qq:2\n",
     "pays out | pays out failed in till.qq: expected # at till.qq:#\n"},
    {"fatal: till.qq: 9: assert: coins == 0 (size = 3)\n", "- | Assertion 'coins == 0' failed at till.qq\n"},
    {"Failed to load the cache\nERROR: retrying\nupload failed\nconnection timed out\n", ""},
    {"CoinError: expected\n  at weigh (till.qq:9)\npass  refuses\npass  opens\n", ""},
    {"FAIL: demo_of_failure\nAssertion failed: x at demo.qq:1\n12 tests, 0 failures\n", ""},
};

static int setup(void **state)
{
    json_t *own = json_pack("[{sb}]", "particular_rules", false);
    struct error err;
    int rc = rules_compile((struct rules **)state, own, &err);
    json_decref(own);
    return rc;
}

static char *describe(const struct rules *rules, const char *log)
{
    struct scan_result result = signature_scan(rules, log, (struct scan_context){0}, NULL);
    GString *found = g_string_new(NULL);
    for (unsigned i = 0; i < result.failures->len; i++) {
        const struct failure *failure = result.failures->pdata[i];
        g_string_append_printf(found, "%s | %s\n", failure->test ? failure->test : "-", failure->line);
        char *key = signature_key(rules, failure->excerpt,
                                  (struct scan_context){failure->test, .known_failed = true});
        if (strcmp(key, failure->key) != 0)
            fail_msg("another key for:\n%s", failure->excerpt);
        g_free(key);
    }
    signature_result_clear(&result);
    return g_string_free(found, FALSE);
}

static void logs_give_their_failures(void **state)
{
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        char *found = describe(*state, cases[i].log);
        assert_string_equal(found, cases[i].failures);
        g_free(found);
    }
}

static void a_failure_is_found_anywhere_in_a_long_log(void **state)
{
    GRand *rng = g_rand_new_with_seed(14);
    for (int round = 0; round < 8; round++) {
        GString *log = g_string_new(NULL);
        for (size_t before = g_rand_int_range(rng, 0, 2 << 20); log->len < before;)
            g_string_append(log, "linking one more of the many programs in this project\n");
        g_string_append(log, "PASS: opens\nFAIL: closes\n  got 2 at till.qq:8\nPASS: counts\n");
        for (size_t end = log->len + g_rand_int_range(rng, 0, 2 << 20); log->len < end;)
            g_string_append(log, "copying one more of the many files in this project\n");
        char *found = describe(*state, log->str);
        assert_string_equal(found, "closes | closes failed in till.qq: got # at till.qq:#\n");
        g_free(found);
        g_string_free(log, TRUE);
    }
    g_rand_free(rng);
}

static void append_filler(GString *log, size_t size)
{
    for (size_t end = log->len + size; log->len < end;)
        g_string_append(log, "copying one more of the many files in this project\n");
}

/* Each of the lines comes that many times, far from the next and from the end. */
static struct scan_result scan_spread(const struct rules *rules, const char *line, int count,
                                      const char *rest)
{
    GString *log = g_string_new(NULL);
    for (int i = 0; i < count; i++)
        append_filler(g_string_append(log, line), 20 << 10);
    append_filler(g_string_append(log, rest), 200 << 10);
    struct scan_result result = signature_scan(rules, log->str, (struct scan_context){0}, NULL);
    g_string_free(log, TRUE);
    return result;
}

static void a_failure_in_a_noisy_log_is_found_or_warned_of(void **state)
{
    static const struct {
        const char *line;
        int count;
        const char *rest;
        unsigned failures;
        bool warned;
    } logs[] = {
        {"ProbeError: still waiting\n", 60, "FAIL: closes\n", 1, false},
        {"ProbeError: still waiting\n", 60, "Assertion failed: n > 0 at till.qq:9\n", 1, false},
        {"FAIL: opens\n", 60, "FAIL: closes\n", 1, true},
        {"FAIL: opens\n", 5, "FAIL: closes\n", 2, false},
        {"", 0, "nay  closes\nProcess completed with exit code 1.\n", 1, true},
        {"", 0, "all is well\n", 0, false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(logs); i++) {
        struct scan_result result = scan_spread(*state, logs[i].line, logs[i].count, logs[i].rest);
        assert_int_equal(result.failures->len, logs[i].failures);
        assert_int_equal(result.partly_read, logs[i].warned);
        signature_result_clear(&result);
    }
}

static void a_summary_excuses_what_came_long_before_it(void **state)
{
    GString *log = g_string_new("CoinError: bent\n  at weigh (till.qq:9)\n");
    append_filler(log, 300 << 10);
    char *found = describe(*state, g_string_append(log, "no failures\n")->str);
    assert_string_equal(found, "");
    g_free(found);
    g_string_free(log, TRUE);
}

static void real_harnesses_give_excerpts_with_their_keys(void **state)
{
    GDir *logs = g_dir_open(SIGNATURE_LOGS, 0, NULL);
    unsigned with_failures = 0;
    for (const char *name; (name = g_dir_read_name(logs));) {
        if (!g_str_has_suffix(name, ".log"))
            continue;
        char *log = signature_log(name), *found = describe(*state, log);
        with_failures += *found != '\0';
        g_free(found);
        g_free(log);
    }
    g_dir_close(logs);
    assert_true(with_failures >= 90);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(logs_give_their_failures),
        cmocka_unit_test(a_failure_is_found_anywhere_in_a_long_log),
        cmocka_unit_test(a_failure_in_a_noisy_log_is_found_or_warned_of),
        cmocka_unit_test(a_summary_excuses_what_came_long_before_it),
        cmocka_unit_test(real_harnesses_give_excerpts_with_their_keys),
    };
    return cmocka_run_group_tests(tests, setup, signature_teardown);
}
