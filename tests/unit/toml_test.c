#include <string.h>

#include "tests/unit/check.h"
#include "worker/toolchains/toml.h"

static const struct {
    const char *text, *found;
} CASES[] = {
    {"[build]\r\njobs = 4 # four\r\ntarget-dir = 'a\\b' # here\r\n", "a\\b"},
    {"\xEF\xBB\xBF\"build\" . 'target-dir' = \"a\\\\\\u00e9\\\"\"", "a\\\xC3\xA9\""},
    {"build = { flags = ['#', [1, 2], {x = 1979-05-27 07:32:00Z},\n], target-dir = \"in\" }", "in"},
    {"[ build ]\ntarget-dir = \"\"\"\na\\\n   b\"\"\"\"", "ab\""},
    {"empty = ''\nnote = '''\n[build]\ntarget-dir = 'no'\n'''\n[build]\ntarget-dir = 'yes'", "yes"},
    {"[build]\n# target-dir = 'no'"},
    {"[env]\ntarget-dir = 'no'\n[alias]\nb = \"build.target-dir = 'no'\""},
    {"\"build.target-dir\" = 'no'"},
    {"[[build]]\ntarget-dir = 'no'"},
    {"[build]\ntarget-dir = ['no']"},
    {"[build]\ntarget-dir = 'no"},
};

static void only_the_key_itself_is_found(void **state)
{
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        char *found = toml_find_string(CASES[i].text, "build.target-dir");
        assert_string_equal(found ? found : "(none)", CASES[i].found ? CASES[i].found : "(none)");
        g_free(found);
    }
}

static void damaged_text_gives_nothing_longer_than_itself(void **state)
{
    static const char marks[] = "[]{}\"'\\#=.,\n"; /* its NUL cuts the text short */
    GRand *rng = g_rand_new_with_seed(1);
    for (size_t i = 0; i < 20000; i++) {
        char *text = g_strdup(CASES[i % G_N_ELEMENTS(CASES)].text);
        for (int n = 0, length = (int)strlen(text); n < 3; n++)
            text[g_rand_int_range(rng, 0, length)] = marks[g_rand_int_range(rng, 0, sizeof marks)];
        char *found = toml_find_string(text, "build.target-dir");
        assert_true(!found || strlen(found) < strlen(text));
        g_free(found);
        g_free(text);
    }
    g_rand_free(rng);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_the_key_itself_is_found),
                                       cmocka_unit_test(damaged_text_gives_nothing_longer_than_itself)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
