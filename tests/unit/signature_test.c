#include <signal.h>
#include <string.h>

#include "core/document/document.h"
#include "tests/unit/check.h"
#include "tests/unit/signature_support.h"

#define ASSERTION "till: src/till.c:9: open_till: Assertion `key != 0' failed.\n"
#define TRACEBACK \
    "Traceback (most recent call last):\n  File \"shop.py\", line 2, in price\n    f()\nKeyError: 1\n"

static const struct scan_context unknown = {0}, failed = {.known_failed = true, .exit_code = 1};

static bool same_key(void **state, const char *a, struct scan_context about_a, const char *b,
                     struct scan_context about_b)
{
    char *key_a = signature_key(*state, a, about_a), *key_b = signature_key(*state, b, about_b);
    bool same = strcmp(key_a, key_b) == 0;
    g_free(key_a);
    g_free(key_b);
    return same;
}

static struct failure *only_failure(const struct rules *rules, const char *text, struct scan_context context)
{
    struct scan_result result = signature_scan(rules, text, context, NULL);
    assert_int_equal(result.failures->len, 1);
    struct failure *failure = g_ptr_array_steal_index(result.failures, 0);
    signature_result_clear(&result);
    return failure;
}

static void assert_json(const json_t *value, const char *wanted)
{
    char *text = json_canonical(value);
    assert_string_equal(text, wanted);
    g_free(text);
}

static void a_failure_tells_where_and_how_it_happened(void **state)
{
    char *text = signature_log("coreclr-jit-windows.log");
    struct failure *failure = only_failure(*state, text, (struct scan_context){.count_lines = true});
    assert_json(failure->fields,
                "{\"expression\":\"unreached\",\"file\":\"hoist.cpp\",\"phase\":\"Hoist loop code\"}");
    assert_json(failure->files, "[\"C:/src/coreclr/jit/hoist.cpp\"]");
    assert_json(failure->stress, "[\"DOTNET_JitStress=2\"]");
    assert_string_equal(failure->arch, "x86");
    assert_string_equal(failure->os, "windows");
    assert_int_equal(failure->first_line, 6);
    assert_int_equal(failure->last_line, 8);
    assert_false(failure->weak || failure->infrastructure);
    failure_free(failure);
    g_free(text);
}

static void weak_and_infrastructure_failures_are_marked(void **state)
{
    char *crash = signature_log("tombstone-no-symbols.log"), *disk = signature_log("disk-full.log");
    struct failure *weak = only_failure(*state, crash, unknown),
                   *machine = only_failure(*state, disk, unknown);
    assert_true(weak->weak);
    assert_true(machine->infrastructure);
    failure_free(weak);
    failure_free(machine);
    g_free(crash);
    g_free(disk);
}

static void a_rerun_has_the_key_of_the_ci_log(void **state)
{
    struct scan_context aborted = {.known_failed = true, .signal = SIGABRT};
    struct scan_context crashed = {.known_failed = true, .signal = SIGSEGV};
    struct scan_context hung = {"Shop.TillTests.Drains", .known_failed = true, .signal = SIGKILL,
                                .timed_out = true};
    assert_true(same_key(state, ASSERTION, aborted, ASSERTION "Aborted (core dumped)\n", unknown));
    assert_true(
        same_key(state, "FATAL: drawer 1 jammed\n", aborted, "FATAL: drawer 22 jammed\nAborted\n", unknown));
    assert_true(same_key(state, "[ RUN      ] Till.Opens\n", crashed,
                         "[ RUN      ] Till.Opens\n##[error]Process completed with exit code 139.\n",
                         unknown));
    assert_false(same_key(state, "[ RUN      ] Till.Opens\n", crashed, "[ RUN      ] Till.Shuts\n", crashed));
    assert_false(same_key(state, "", crashed, "", aborted));
    assert_true(same_key(
        state, "3 coins short\n", (struct scan_context){"till", .known_failed = true, .exit_code = 2},
        "1/1 Test #1: till ....***Failed    0.01 sec\n8 coins short\n\n0% tests passed\n", unknown));
    assert_true(same_key(state, "", hung,
                         "[Long Running Test] 'Shop.TillTests.Drains', Elapsed: 00:09:00\n"
                         "Command timed out, and was killed\n",
                         unknown));
}

static void unrecognised_failures_go_by_their_words(void **state)
{
    assert_true(same_key(state, "[12:00:01] till[5]: error: 3 coins left in /tmp/a1/till\nbye\n", failed,
                         "till[981]: error: 40 coins left in /var/b/till\n", failed));
    assert_false(same_key(state, "error: coins left\n", failed, "error: drawer open\n", failed));
    assert_false(same_key(state, "", (struct scan_context){.job = "lint", .known_failed = true}, "",
                          (struct scan_context){.job = "docs", .known_failed = true}));
    assert_false(same_key(state, "wrong\n", (struct scan_context){"opens", .known_failed = true}, "wrong\n",
                          (struct scan_context){"shuts", .known_failed = true}));
}

static void quoted_and_escaped_text_is_read(void **state)
{
    static const char *const spellings[] = {
        "out: \\nTraceback (most recent call last):\\n  File \\\"shop.py\\\", line 2, in price\\n    f()\\nKeyError: 1",
        "{\"log\":\"Traceback (most recent call last):\\n\"}\n{\"log\":\"  File \\\"shop.py\\\", line 2, in price\\n\"}\n"
        "{\"log\":\"    f()\\n\"}\n{\"log\":\"KeyError: 1\\n\"}\n",
        "Traceback (most recent call last):\n\u00a0\u00a0File \"shop.py\", line 2, in price\n\u00a0 \u00a0 f()\nKeyError: 1\n",
        "web: Traceback (most recent call last):\nweb: [INFO]   File \"shop.py\", line 2, in price\n"
        "web: [INFO]     f()\nweb: [ERROR] KeyError: 1\n",
        "(node 3) Traceback (most recent call last):\n(node 3)   File \"shop.py\", line 2, in price\n"
        "(node 3)     f()\n(node 3) KeyError: 1\n",
        "a-1 | Traceback (most recent call last):\ndb-1 | ready\na-1 |   File \"shop.py\", line 2, in price\n"
        "a-1 |     f()\ndb-1 | Done: 3\na-1 | KeyError: 1\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++)
        assert_true(same_key(state, spellings[i], unknown, TRACEBACK, unknown));
}

static void secrets_reach_no_part_of_a_failure(void **state)
{
    struct failure *failure =
        only_failure(*state, "error: login with password=tulipsandroses refused\n", failed);
    char *fields = json_canonical(failure->fields);
    assert_null(strstr(failure->excerpt, "tulips"));
    assert_null(strstr(failure->line, "tulips"));
    assert_null(strstr(fields, "tulips"));
    g_free(fields);
    failure_free(failure);
}

static void a_long_trace_keeps_its_root_cause_in_the_excerpt(void **state)
{
    GString *text = g_string_new("java.lang.IllegalStateException: outer\n");
    for (int i = 0; i < 600; i++)
        g_string_append_printf(text, "\tat com.shop.layers.Layer%d.call(Layer.java:1)\n", i);
    g_string_append(text, "Caused by: java.io.IOException: inner\n\tat com.shop.Disk.read(Disk.java:5)\n");
    struct failure *failure = only_failure(*state, text->str, unknown);
    assert_contains(failure->line, "IOException in com.shop.Disk.read");
    assert_true(strlen(failure->excerpt) <= FAILURE_MAX_EXCERPT_BYTES);
    assert_true(same_key(state, failure->excerpt, failed, text->str, unknown));
    failure_free(failure);
    g_string_free(text, TRUE);
}

static void floods_hide_no_later_failure(void **state)
{
    char *long_line = g_strnfill(3 << 20, 'x');
    GString *text = g_string_new(long_line);
    for (int i = 0; i < 1500; i++)
        g_string_append(text, "\n" TRACEBACK);
    g_string_append(text, ASSERTION);
    assert_true(same_key(state, text->str, unknown, ASSERTION, unknown));
    g_string_free(text, TRUE);
    g_free(long_line);
}

static void a_flood_of_one_assertion_hides_no_other(void **state)
{
    GString *text = g_string_new(NULL);
    for (int i = 0; i < 5000; i++)
        g_string_append(text, ASSERTION);
    g_string_append(text, "till: src/till.c:30: shut_till: Assertion `coins == 0' failed.\n");
    struct scan_result result = signature_scan(*state, text->str, unknown, NULL);
    assert_int_equal(result.failures->len, 2);
    assert_non_null(strstr(((struct failure *)result.failures->pdata[1])->line, "coins == 0"));
    assert_null(result.flooded);
    signature_result_clear(&result);
    g_string_free(text, TRUE);
}

static void a_flood_of_failed_tests_hides_no_other_bug(void **state)
{
    /* Each is what comes before a test's number, between that and the trouble, and after it. */
    static const char *const harnesses[][3] = {
        {"[ RUN      ] Till.Case", "\ntill.cc:9: Failure\nValue of: ", "\n"},
        {"FAIL: test_", " (till.Cases)\nTraceback (most recent call last):\n  File \"till.py\", line 3, in ",
         "\nKeyError: 1\n\n==============================\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(harnesses); i++) {
        GString *text = g_string_new(NULL);
        for (int test = 0; test <= 1200; test++)
            g_string_append_printf(text, "%s%d%s%s%s", harnesses[i][0], test, harnesses[i][1],
                                   test < 1200 ? "usual" : "rare", harnesses[i][2]);
        struct scan_result result = signature_scan(*state, text->str, unknown, NULL);
        assert_int_equal(result.failures->len, 1001);
        const struct failure *last = result.failures->pdata[1000];
        assert_contains(last->line, "rare");
        assert_contains(last->test, "1200");
        assert_non_null(result.flooded);
        signature_result_clear(&result);
        g_string_free(text, TRUE);
    }
}

static void a_rerun_whose_command_is_missing_ran_no_test(void **state)
{
    static const char complaint[] = "sh: 1: ./missing-script: not found\n";
    struct scan_context rerun = {.known_failed = true, .exit_code = 127};
    struct scan_result result = signature_scan(*state, complaint, rerun, NULL);
    assert_int_equal(result.failures->len, 0);
    assert_non_null(result.no_test_ran);
    signature_result_clear(&result);
    failure_free(only_failure(*state, complaint, (struct scan_context){.known_failed = true}));
    failure_free(only_failure(*state, "3 coins short\n", rerun));
}

#define UNWRAP_AT(place) \
    "thread 'main' panicked at src/till.rs:" place ":\ncalled `Option::unwrap()` on a `None` value\n"

static void a_column_tells_sites_apart_and_a_line_does_not(void **state)
{
    assert_true(same_key(state, UNWRAP_AT("5:33"), unknown, UNWRAP_AT("41:33"), unknown));
    assert_false(same_key(state, UNWRAP_AT("5:33"), unknown, UNWRAP_AT("9:18"), unknown));
}

#define OVERFLOW "Exception in thread \"main\" java.lang.StackOverflowError\n"
#define FRAME(name) "\tat Shop." name "(Shop.java:3)\n"
#define CYCLE FRAME("price") FRAME("discount")

static void a_stack_overflow_is_known_by_its_cycle(void **state)
{
    assert_true(
        same_key(state, OVERFLOW CYCLE CYCLE, unknown, OVERFLOW FRAME("discount") CYCLE CYCLE, unknown));
    assert_true(same_key(state, OVERFLOW CYCLE CYCLE, unknown, OVERFLOW FRAME("add") CYCLE CYCLE, unknown));
    assert_false(same_key(state, OVERFLOW FRAME("add") CYCLE CYCLE, unknown,
                          OVERFLOW FRAME("add") FRAME("tax") FRAME("tax"), unknown));
}

#define NULL_IN(frames) "Unhandled exception. System.NullReferenceException: x\n" frames

static void only_the_core_of_the_class_library_is_skipped(void **state)
{
    assert_true(same_key(
        state,
        NULL_IN("   at System.Collections.Generic.List`1.Enumerator.MoveNext()\n   at Shop.Till.Open()\n"),
        unknown, NULL_IN("   at System.Linq.Enumerable.First[T]()\n   at Shop.Till.Open()\n"), unknown));
    assert_true(same_key(
        state, NULL_IN("   at System.Threading.RateLimiting.Bucket.Take()\n   at Tests.A.First()\n"), unknown,
        NULL_IN("   at System.Threading.RateLimiting.Bucket.Take()\n   at Tests.A.Second()\n"), unknown));
}

static void an_empty_message_survives_in_the_excerpt(void **state)
{
    static const char text[] =
        "java.lang.AssertionError: \nExpected: a refusal\nStacktrace was: java.lang.IllegalStateException: shut\n" FRAME(
            "open");
    struct failure *failure = only_failure(*state, text, failed);
    assert_true(same_key(state, failure->excerpt, failed, text, failed));
    failure_free(failure);
}

static int compile_own(struct rules **out, const char *yaml, struct error *err)
{
    json_t *document, *own = json_array();
    assert_worked(document_load(&document, "own.yaml", yaml, strlen(yaml), "rules.schema.json", err), err);
    json_array_append_new(own, document);
    int rc = rules_compile(out, own, err);
    json_decref(own);
    return rc;
}

/* With rules of one's own every pattern is compiled at once, so this checks the built-in ones too. */
static void users_add_and_replace_rules(void **state)
{
    struct rules *rules;
    struct error err;
    assert_worked(compile_own(&rules,
                              "rules:\n"
                              "- {name: jam, triggers: JAM, start: 'JAM (?<file>%{path}): (?<message>.+)'}\n"
                              "- {name: c-assert, triggers: Assertion, start: Assertion, title: mine}\n",
                              &err),
                  &err);
    struct failure *added = only_failure(rules, "JAM src/till.c: drawer 7\n", unknown);
    struct failure *replaced = only_failure(rules, ASSERTION, unknown);
    assert_string_equal(added->line, "jam: till.c: drawer #");
    assert_string_equal(replaced->line, "mine");
    failure_free(added);
    failure_free(replaced);
    rules_free(rules);
}

static void a_mistake_in_a_rule_is_named(void **state)
{
    static const char *const mistakes[][2] = {
        {"rules: [{name: jam, triggers: JAM, start: '(JAM'}]", "jam: missing closing parenthesis"},
        {"rules: [{name: jam, triggers: JAM, start: '%{gone}'}]", "no pattern called gone"},
        {"rules: [{name: jam, triggers: JAM, start: JAM, stack: gone}]", "no stack called gone"},
        {"{patterns: {loop: '%{loop}'}, prefixes: '%{loop}'}", "contains itself"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++) {
        struct rules *rules;
        struct error err;
        assert_int_equal(compile_own(&rules, mistakes[i][0], &err), -1);
        assert_contains(err.message, mistakes[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failure_tells_where_and_how_it_happened),
        cmocka_unit_test(weak_and_infrastructure_failures_are_marked),
        cmocka_unit_test(a_rerun_has_the_key_of_the_ci_log),
        cmocka_unit_test(unrecognised_failures_go_by_their_words),
        cmocka_unit_test(quoted_and_escaped_text_is_read),
        cmocka_unit_test(secrets_reach_no_part_of_a_failure),
        cmocka_unit_test(a_long_trace_keeps_its_root_cause_in_the_excerpt),
        cmocka_unit_test(floods_hide_no_later_failure),
        cmocka_unit_test(a_flood_of_one_assertion_hides_no_other),
        cmocka_unit_test(a_flood_of_failed_tests_hides_no_other_bug),
        cmocka_unit_test(a_rerun_whose_command_is_missing_ran_no_test),
        cmocka_unit_test(a_column_tells_sites_apart_and_a_line_does_not),
        cmocka_unit_test(a_stack_overflow_is_known_by_its_cycle),
        cmocka_unit_test(only_the_core_of_the_class_library_is_skipped),
        cmocka_unit_test(an_empty_message_survives_in_the_excerpt),
        cmocka_unit_test(users_add_and_replace_rules),
        cmocka_unit_test(a_mistake_in_a_rule_is_named),
    };
    return cmocka_run_group_tests(tests, signature_setup, signature_teardown);
}
