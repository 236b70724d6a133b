/* Each log in signature_logs/ gives the failures that expected.ini lists, however it is dressed. Failures
 * with the same number there are the same bug. */
#include <string.h>

#include "tests/unit/check.h"
#include "tests/unit/signature_support.h"

enum { DRESSINGS_PER_LOG = 25 };

/* The file's groups are the names of the logs. */
static GKeyFile *load_expected(void)
{
    GKeyFile *expected = g_key_file_new();
    assert_true(g_key_file_load_from_file(expected, SIGNATURE_LOGS "expected.ini", G_KEY_FILE_NONE, NULL));
    return expected;
}

static void for_each_log(const struct rules *rules,
                         void (*check)(const struct rules *rules, const char *text))
{
    GKeyFile *expected = load_expected();
    char **names = g_key_file_get_groups(expected, NULL);
    assert_non_null(*names);
    for (char **name = names; *name; name++) {
        char *text = signature_log(*name);
        check(rules, text);
        g_free(text);
    }
    g_strfreev(names);
    g_key_file_unref(expected);
}

/* Writes what a log gives as expected.ini does. A bug's number is its place in keys. */
static void describe(GString *out, GPtrArray *keys, const struct rules *rules, const char *name)
{
    char *text = signature_log(name);
    struct scan_result result = signature_scan(rules, text, (struct scan_context){0}, NULL);
    g_string_append_printf(out, "[%s]\n", name);
    if (result.no_test_ran)
        g_string_append_printf(out, "no test ran=%s\n", result.no_test_ran);
    for (unsigned i = 0; i < result.failures->len; i++) {
        const struct failure *failure = result.failures->pdata[i];
        unsigned bug = keys->len;
        if (!g_ptr_array_find_with_equal_func(keys, failure->key, g_str_equal, &bug))
            g_ptr_array_add(keys, g_strdup(failure->key));
        g_string_append_printf(out, "bug %u=%s | %s\n", bug + 1, failure->test ? failure->test : "-",
                               failure->line);
    }
    signature_result_clear(&result);
    g_free(text);
}

static void logs_give_the_expected_failures(void **state)
{
    GKeyFile *expected = load_expected();
    char **names = g_key_file_get_groups(expected, NULL), *wanted = signature_log("expected.ini");
    GPtrArray *keys = g_ptr_array_new_with_free_func(g_free);
    GString *found = g_string_new(NULL);
    for (char **name = names; *name; name++)
        describe(found, keys, *state, *name);
    if (strcmp(found->str, wanted) != 0) {
        fputs(found->str, stdout);
        fail_msg("the above differs from expected.ini");
    }
    g_string_free(found, TRUE);
    g_ptr_array_unref(keys);
    g_free(wanted);
    g_strfreev(names);
    g_key_file_unref(expected);
}

static void check_excerpts(const struct rules *rules, const char *text)
{
    struct scan_result result = signature_scan(rules, text, (struct scan_context){0}, NULL);
    for (unsigned i = 0; i < result.failures->len; i++) {
        const struct failure *failure = result.failures->pdata[i];
        char *key = signature_key(rules, failure->excerpt,
                                  (struct scan_context){failure->test, .known_failed = true});
        if (strcmp(key, failure->key) != 0)
            fail_msg("another key for:\n%s", failure->excerpt);
        g_free(key);
    }
    signature_result_clear(&result);
}

static void an_excerpt_gives_its_key(void **state)
{
    for_each_log(*state, check_excerpts);
}

/* Each @ becomes a random digit. */
static const char *const prefixes[] = {
    "",
    "2027-01-0@T10:0@:0@.@@@@@@@Z ",
    "[2027-01-02T10:00:0@.@@@Z] ",
    "10:0@:@@  ",
    "2027-01-02T10:00:0@.@@@@@@Z 01O ",
    "build\tRun tests\t2027-01-02T10:00:0@.@@@@@@@Z ",
    "10:00:@@   [ERR] ",
    "tests-1  | ",
    "[pod/tests-7d9f/runner] ",
    "#12 @.@@@ ",
    "    ",
    "[10:00:@@]W:\t [Step 2/3] ",
};

static void append_dressed(GString *out, GRand *rng, const char *prefix, const char *line,
                           const char *line_end)
{
    for (; *prefix; prefix++)
        g_string_append_c(out, *prefix == '@' ? '0' + g_rand_int_range(rng, 0, 10) : *prefix);
    bool coloured = g_rand_int_range(rng, 0, 4) == 0;
    g_string_append_printf(out, "%s%s%s%s", coloured ? "\033[31;1m" : "", line, coloured ? "\033[0m" : "",
                           line_end);
}

static char *dress(GRand *rng, const char *text)
{
    const char *prefix = prefixes[g_rand_int_range(rng, 0, G_N_ELEMENTS(prefixes))];
    const char *line_end = g_rand_boolean(rng) ? "\n" : "\r\n";
    GString *out = g_string_new(NULL);
    /* Sometimes enough to put the failure anywhere in the scanner's buffer, or across its end. */
    int filler =
        g_rand_int_range(rng, 0, 25) ? g_rand_int_range(rng, 0, 200) : g_rand_int_range(rng, 880000, 1060000);
    while (out->len < (size_t)filler)
        g_string_append(out, "compiling one more of the many files in this project\n");
    char **lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        append_dressed(out, rng, prefix, *line, line_end);
    g_strfreev(lines);
    return g_string_free(out, FALSE);
}

static char *keys_of(const struct rules *rules, const char *text, GRand *rng)
{
    struct scan_result result = signature_scan(rules, text, (struct scan_context){0}, rng);
    GString *keys = g_string_new(result.no_test_ran);
    for (unsigned i = 0; i < result.failures->len; i++)
        g_string_append(keys, ((struct failure *)result.failures->pdata[i])->key);
    signature_result_clear(&result);
    return g_string_free(keys, FALSE);
}

static void check_dressings(const struct rules *rules, const char *text)
{
    GRand *rng = g_rand_new_with_seed(g_str_hash(text));
    char *plain = keys_of(rules, text, NULL);
    for (int i = 0; i < DRESSINGS_PER_LOG; i++) {
        char *dressed = dress(rng, text), *keys = keys_of(rules, dressed, rng);
        if (strcmp(keys, plain) != 0)
            fail_msg("other keys for:\n%s", dressed + strlen(dressed) - MIN(strlen(dressed), 900));
        g_free(keys);
        g_free(dressed);
    }
    g_free(plain);
    g_rand_free(rng);
}

static void dress_and_piece_sizes_change_no_key(void **state)
{
    for_each_log(*state, check_dressings);
}

/* Rules that have read little search for their triggers in another way. */
static void check_with_fresh_rules(const struct rules *used, const char *text)
{
    void *fresh;
    signature_setup(&fresh);
    char *wanted = keys_of(used, text, NULL), *found = keys_of(fresh, text, NULL);
    assert_string_equal(found, wanted);
    g_free(found);
    g_free(wanted);
    signature_teardown(&fresh);
}

static void a_first_scan_gives_the_same_keys(void **state)
{
    for_each_log(*state, check_with_fresh_rules);
}

static void check_truncations(const struct rules *rules, const char *text)
{
    GRand *rng = g_rand_new_with_seed(g_str_hash(text));
    for (int i = 0; i < DRESSINGS_PER_LOG; i++) {
        char *cut = g_strndup(text, g_rand_int_range(rng, 1, (int)strlen(text)));
        cut[g_rand_int_range(rng, 0, (int)strlen(cut))] = '\xff';
        struct scan_result result =
            signature_scan(rules, cut, (struct scan_context){.known_failed = true}, rng);
        assert_true(result.failures->len || result.no_test_ran);
        for (unsigned j = 0; j < result.failures->len; j++) {
            const struct failure *failure = result.failures->pdata[j];
            assert_true(g_utf8_validate(failure->line, -1, NULL) &&
                        g_utf8_validate(failure->excerpt, -1, NULL));
        }
        signature_result_clear(&result);
        g_free(cut);
    }
    g_rand_free(rng);
}

static void a_damaged_log_of_a_failed_run_still_gives_a_failure(void **state)
{
    for_each_log(*state, check_truncations);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(logs_give_the_expected_failures),
        cmocka_unit_test(an_excerpt_gives_its_key),
        cmocka_unit_test(dress_and_piece_sizes_change_no_key),
        cmocka_unit_test(a_first_scan_gives_the_same_keys),
        cmocka_unit_test(a_damaged_log_of_a_failed_run_still_gives_a_failure),
    };
    return cmocka_run_group_tests(tests, signature_setup, signature_teardown);
}
