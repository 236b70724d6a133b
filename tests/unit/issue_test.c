#include <string.h>

#include "core/issue/body.h"
#include "core/issue/known.h"
#include "core/issue/known_matcher.h"
#include "core/issue/markdown.h"
#include "tests/unit/check.h"

/* U+202E, which reverses the text after it. */
static const char RIGHT_TO_LEFT[] = {'\xe2', '\x80', '\xae', 0};

enum { ROUNDS = 2000 };

static char *awkward_text(GRand *rng)
{
    static const char *const pieces[] = {"`",
                                         "```",
                                         "~",
                                         "~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~",
                                         "\n",
                                         "\r",
                                         "\r\n",
                                         " ",
                                         "<",
                                         "!--",
                                         "<!-- heisen:end -->",
                                         "@name",
                                         "#12",
                                         "\\",
                                         "é",
                                         "\xff",
                                         "\033[1m",
                                         RIGHT_TO_LEFT,
                                         "{}"};
    GString *text = g_string_new(NULL);
    for (int left = g_rand_int_range(rng, 0, g_rand_int_range(rng, 0, 50) ? 30 : 5000); left > 0; left--)
        g_string_append(text, pieces[g_rand_int_range(rng, 0, G_N_ELEMENTS(pieces))]);
    return g_string_free(text, FALSE);
}

static void assert_matches(const char *text, const char *pattern)
{
    if (!g_regex_match_simple(pattern, text, G_REGEX_DOTALL, 0))
        fail_msg("%s does not match %s", text, pattern);
}

static void assert_inert(const char *text, long max_chars)
{
    assert_true(g_utf8_validate(text, -1, NULL) && g_utf8_strlen(text, -1) <= max_chars);
    assert_false(strstr(text, "<!--") || strstr(text, "```") || strpbrk(text, "\r\033") ||
                 strstr(text, RIGHT_TO_LEFT));
}

static void outside_text_stays_text(void **state)
{
    GRand *rng = g_rand_new_with_seed(1);
    for (int round = 0; round < ROUNDS; round++) {
        char *text = awkward_text(rng), *title = markdown_title(text);
        GString *span = g_string_new(NULL), *block = g_string_new(NULL);
        markdown_span(span, text);
        assert_inert(span->str, 2 * MARKDOWN_MAX_SPAN_CHARS + 6);
        assert_matches(span->str, "\\A(`[^`\n]+`|`` (?:(?!``)[^\n])++(?<= )``)\\z");
        markdown_block(block, "text", text);
        assert_inert(block->str, 2 * MARKDOWN_MAX_BLOCK_CHARS);
        char *fence = g_strndup(block->str, strspn(block->str, "~"));
        assert_ptr_equal(strstr(block->str + strlen(fence), fence),
                         block->str + block->len - strlen(fence) - 1);
        assert_true(g_utf8_strlen(title, -1) <= 255 && !strstr(title, "@n") && !strstr(title, "#1") &&
                    !strchr(title, '\n'));
        g_free(fence);
        g_string_free(block, TRUE);
        g_string_free(span, TRUE);
        g_free(title);
        g_free(text);
    }
    g_rand_free(rng);
}

static void the_section_changes_and_nothing_else(void **state)
{
    GRand *rng = g_rand_new_with_seed(2);
    for (int round = 0; round < ROUNDS; round++) {
        char *theirs = awkward_text(rng), *first = body_with_section(theirs, "one\n", NULL);
        char *edited = g_strconcat(first, theirs, NULL),
             *second = body_with_section(edited, "two\n", "one\n");
        assert_true(g_str_has_prefix(second, theirs) && g_str_has_suffix(second, theirs));
        assert_true(strstr(second, "\ntwo\n") && !strstr(second, "one"));
        assert_null(body_with_section(second, "two\n", "one\n"));
        assert_null(body_with_section(theirs, "two\n", "one\n"));
        g_free(second);
        g_free(edited);
        g_free(first);
        g_free(theirs);
    }
    g_rand_free(rng);
}

static void a_quoted_marker_does_not_count(void **state)
{
    char *found = body_marked_cluster("> <!-- heisen:cluster aaa -->\r\n<!-- heisen:cluster bbb -->\r\n");
    assert_string_equal(found, "bbb");
    g_free(found);
}

static void rules_match_as_in_dotnet(void **state)
{
    static const struct {
        const char *block, *text;
        bool in_log, in_result;
    } cases[] = {
        {"{\"ErrorMessage\": \"Boom\"}", "a Boom b", true, true},
        {"{\"ErrorMessage\": \"Boom\"}", "a boom b", false, false},
        {"{\"ErrorMessage\": \"a.c\"}", "abc", false, false},
        {"{\"errorPATTERN\": \"\\\\bb\\\\u00e9.m\",}", "\xff BÉAM", true, true},
        {"{\"ErrorMessage\": \"yes\", \"ErrorPattern\": \"no\"}", "yes", false, false},
        {"{\"ErrorMessage\": \"yes, }\", \"ErrorPattern\": [\"\",],}", "yes, }", true, true},
        {"{\"ErrorPattern\": \"a.*b\"}", "a\nb", false, true},
        {"{\"ErrorPattern\": \"^b$\"}", "a\r\nb\rc", true, true},
        {"{\"ErrorMessage\": [\"a\", \"b\"]}", "a\ngap\nb", true, true},
        {"{\"ErrorMessage\": [\"a\", \"b\"]}", "a b", false, false},
        {"{\"ErrorMessage\": [\"a\", \"b\"]}", "b\na", false, false},
        {"{\"ErrorMessage\": \"ab\"}", "a\033[0mb", false, false},
        {"{\"ErrorPattern\": \"^[a-z-[aeiou]]+$\"}", "Rhythm", true, true},
        {"{\"ErrorPattern\": \"^[a-z-[aeiou]]+$\"}", "Rhyme", false, false},
        {"{\"ErrorPattern\": \"^[a-z-[d-w-[m-o]]]{3}$\"}", "any", true, true},
        {"{\"ErrorPattern\": \"[^0-9-[x]]\"}", "1x2", false, false},
        {"{\"ErrorPattern\": \"^[-[]\\\\[a-[b]$\"}", "[[a-b", true, true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        char *body = g_strconcat("```\nlog\n```\n\n```json\n", cases[i].block, "\n```", NULL);
        struct error err;
        json_t *rule;
        struct known_matcher *matcher;
        assert_worked(known_parse(&rule, body, &err), &err);
        assert_worked(known_matcher_new(&matcher, rule, &err), &err);
        if (known_matches_log(matcher, cases[i].text) != cases[i].in_log ||
            known_matches_result(matcher, cases[i].text) != cases[i].in_result)
            fail_msg("%s on %s", cases[i].block, cases[i].text);
        known_matcher_free(matcher);
        json_decref(rule);
        g_free(body);
    }
}

static void a_repeated_group_spans_a_long_stack(void **state)
{
    json_t *rule = json_pack("{s:[s],s:b}", "parts", "first(.|\\n)*last", "regex", true);
    char *gap = g_strnfill(20000, 'x'), *text = g_strconcat("first\n", gap, "\nlast", NULL);
    struct known_matcher *matcher;
    struct error err;
    assert_worked(known_matcher_new(&matcher, rule, &err), &err);
    assert_true(known_matches_result(matcher, text));
    known_matcher_free(matcher);
    g_free(text);
    g_free(gap);
    json_decref(rule);
}

static void a_slow_pattern_is_given_up_for_one_log(void **state)
{
    json_t *rule = json_pack("{s:[s],s:b}", "parts", "^(a+)+$", "regex", true);
    GString *log = g_string_new(NULL);
    for (int i = 0; i < 100; i++)
        g_string_append(log, "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!\n");
    struct known_matcher *matcher;
    struct error err;
    assert_worked(known_matcher_new(&matcher, rule, &err), &err);
    assert_false(known_matches_log(matcher, g_string_append(log, "a\n")->str));
    assert_true(known_matches_result(matcher, "a"));
    known_matcher_free(matcher);
    g_string_free(log, TRUE);
    json_decref(rule);
}

static void bad_rules_are_refused(void **state)
{
    static const char *const bodies[] = {"",
                                         "```{",
                                         "```json\n{\"ErrorMessage\": \"\"}```",
                                         "```{\"ErrorMessage\": 1,",
                                         "```{\"ErrorPattern\": \"(\"}```",
                                         "```{\"ErrorPattern\": \"[a-z-[aeiou]x]\"}```"};
    for (size_t i = 0; i < G_N_ELEMENTS(bodies); i++) {
        json_t *rule;
        struct error err;
        assert_int_equal(known_parse(&rule, bodies[i], &err), -1);
    }
}

static void a_written_block_reads_back(void **state)
{
    GRand *rng = g_rand_new_with_seed(3);
    for (int round = 0; round < ROUNDS; round++) {
        char *text = awkward_text(rng), *part = g_strconcat("a", text, NULL);
        json_t *rule = json_pack("{s:[o]}", "parts", json_text(part)), *read;
        GString *body = g_string_new(NULL);
        struct error err;
        known_append_block(body, rule);
        assert_matches(body->str, "\\A```json\n[^`]*```\n\\z");
        assert_worked(known_parse(&read, body->str, &err), &err);
        assert_true(json_equal(json_object_get(read, "parts"), json_object_get(rule, "parts")));
        json_decref(read);
        g_string_free(body, TRUE);
        json_decref(rule);
        g_free(part);
        g_free(text);
    }
    g_rand_free(rng);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(outside_text_stays_text),
        cmocka_unit_test(the_section_changes_and_nothing_else),
        cmocka_unit_test(a_quoted_marker_does_not_count),
        cmocka_unit_test(rules_match_as_in_dotnet),
        cmocka_unit_test(a_repeated_group_spans_a_long_stack),
        cmocka_unit_test(a_slow_pattern_is_given_up_for_one_log),
        cmocka_unit_test(bad_rules_are_refused),
        cmocka_unit_test(a_written_block_reads_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
