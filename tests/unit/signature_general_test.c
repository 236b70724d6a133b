/* The general reader alone, on harnesses and runtimes that are made up here. */
#include <string.h>

#include "tests/unit/check.h"
#include "tests/unit/signature_support.h"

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
        cmocka_unit_test(real_harnesses_give_excerpts_with_their_keys),
    };
    return cmocka_run_group_tests(tests, setup, signature_teardown);
}
