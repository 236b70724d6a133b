#include "core/report/outcomes.h"

#include <string.h>

#include "base/text_tree.h"
#include "core/signature/redact.h"
#include "core/signature/spelling.h"

enum { MAX_TESTS = 20000 };

/* A test that is expected to fail cannot fail its run, so it is as good as skipped. */
static const char *const test_lines[] = {
    /* pytest */
    "^(?<test>\\S+::\\S.{0,500}?) (?:(?<passed>PASSED)|SKIPPED|XFAIL|XPASS)\\b",
    "^(?:\\[gw\\d+\\] \\[ *\\d+%\\] )?(?:(?<passed>PASSED)|SKIPPED|XFAIL|XPASS) (?<test>\\S+::\\S+)",
    /* unittest */
    "^(?<test>\\w+) \\((?<suite>[\\w.]+?)(?:\\.\\k<test>)?\\) \\.\\.\\. (?:(?<passed>ok)$|skipped|expected failure)",
    /* Go, Cargo, GoogleTest and CTest */
    "^ *--- (?:(?<passed>PASS)|SKIP): (?<test>\\S+)",
    "^test (?<test>\\S+) \\.\\.\\. (?:(?<passed>ok)$|ignored)",
    "^\\[ +(?:(?<passed>OK)|SKIPPED) +\\] (?<test>\\S+) \\(",
    "^ *\\d+/\\d+ Test +#\\d+: (?<test>\\S+) \\.* *(?:(?<passed>Passed)|\\*\\*\\*(?:Skipped|Not Run))",
    /* JUnit's console */
    "(?:─|--) (?<test>\\w+)\\(\\) (?:(?<passed>✔|\\[OK\\])|↷|■|\\[[SA]\\])",
};

/* Each holds counts such as "3 passed" or "Failures: 1". */
static const char *const summaries[] = {
    /* pytest, unittest, Cargo, Jest and Vitest, Mocha, RSpec and Minitest */
    "^(?:=+ )?\\d+ [a-z]+(?:, \\d+ [a-z ]+)* in [\\d.]+ ?s",
    "^Ran \\d+ tests? in .*\\n\\n(?:OK|FAILED).*",
    "^test result: .*",
    "^ *Tests:? +\\K\\d+ (?:failed|passed|skipped).*",
    "^ *\\d+ passing.*(?:\\n +\\d+ (?:pending|failing))*",
    "^\\d+ (?:examples?|runs), .*\\d failures?.*",
    /* Node, which puts each count after its word */
    "^ℹ tests \\d+(?:\\nℹ [a-z]+ \\d+$)+",
    /* JUnit 4 and Surefire, JUnit's console, dotnet test, GoogleTest */
    "^(?:\\[[A-Z]+\\] )?Tests run: \\d+(?:, +[A-Z][a-z]+: \\d+)+$|^OK \\(\\d+ tests?\\)",
    "(?:^\\[ +\\d+ tests (?:skipped|aborted|successful|failed) +\\]\\n(?:.* started .*\\n)?)+",
    "^(?:Passed|Failed)! +- .*",
    "^\\[=+\\] \\d+ tests? from .* ran\\..*(?:\\n\\[  PASSED  .*)?(?:\\n\\[  SKIPPED .*)?",
};

#define COUNT \
    "(?J)(?<word>[A-Za-z][a-z]+(?: failures)?)(?:: +|=)(?<n>\\d{1,9})|^ℹ (?<word>[a-z]+) (?<n>\\d{1,9})|(?<n>\\d{1,9}) (?:tests (?=[sfa]\\w+ +\\]))?(?<word>[a-z]+)"
#define STOPPED_EARLY "^!{3,} .* !{3,}$|^Test Run Aborted|^The active test run was aborted"
#define COLOUR_OR_RETURN "\\e\\[[\\d;]*[A-Za-z]|\\r"

struct patterns {
    GRegex *tests[G_N_ELEMENTS(test_lines)], *summaries[G_N_ELEMENTS(summaries)];
    GRegex *count, *stopped_early, *noise;
};

static GRegex *compile(const char *pattern)
{
    return g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
}

static void *compile_patterns(void *unused)
{
    static struct patterns patterns;
    for (size_t i = 0; i < G_N_ELEMENTS(test_lines); i++)
        patterns.tests[i] = compile(test_lines[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(summaries); i++)
        patterns.summaries[i] = compile(summaries[i]);
    patterns.count = compile(COUNT);
    patterns.stopped_early = compile(STOPPED_EARLY);
    patterns.noise = compile(COLOUR_OR_RETURN);
    return &patterns;
}

char *outcomes_path(const char *name)
{
    char *plain = spelling_plain(name);
    GString *path = g_string_new(g_strdelimit(plain, " /#", '.'));
    g_string_replace(path, "::", ".", 0);
    g_string_replace(path, "()", "", 0);
    g_free(plain);
    return g_string_free(g_string_append_c(g_string_prepend_c(path, '.'), '.'), FALSE);
}

static void add_test(struct outcomes *outcomes, const char *name, enum test_outcome outcome)
{
    if (*name && g_tree_nnodes(outcomes->tests) < MAX_TESTS)
        g_tree_insert(outcomes->tests, outcomes_path(name), GINT_TO_POINTER(outcome));
}

static void read_test_line(struct outcomes *outcomes, const GMatchInfo *match)
{
    char *test = g_match_info_fetch_named(match, "test"), *suite = g_match_info_fetch_named(match, "suite");
    char *whole = suite && *suite ? g_strconcat(suite, ".", test, NULL) : g_strdup(test);
    char *valid = g_utf8_make_valid(whole, -1), *name = redact_secrets(valid);
    int start = -1;
    g_match_info_fetch_named_pos(match, "passed", &start, NULL);
    add_test(outcomes, name, start >= 0 ? TEST_PASSED : TEST_SKIPPED);
    g_free(name);
    g_free(valid);
    g_free(whole);
    g_free(suite);
    g_free(test);
}

static void read_summary(struct outcomes *outcomes, const GRegex *count, const char *summary)
{
    enum { PASSED, FAILED, SKIPPED, TOTAL, KINDS };
    const char *const *const words[KINDS] = {
        [PASSED] = (const char *const[]){"passed", "passing", "successful", NULL},
        [FAILED] = (const char *const[]){"fail", "cancelled", "failed", "failing", "failure", "failures",
                                         "error", "errors", NULL},
        [SKIPPED] = (const char *const[]){"skipped", "skips", "ignored", "pending", "todo", "aborted",
                                          "xfailed", "xpassed", "expected failures", NULL},
        [TOTAL] = (const char *const[]){"total", "run", "runs", "test", "tests", "example", "examples", NULL},
    };
    int64_t sums[KINDS] = {0};
    GMatchInfo *match;
    for (g_regex_match(count, summary, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        char *word = g_match_info_fetch_named(match, "word"), *number = g_match_info_fetch_named(match, "n");
        *word = g_ascii_tolower(*word);
        for (int kind = 0; kind < KINDS; kind++)
            if (g_strv_contains(words[kind], word) && (kind != TOTAL || !sums[TOTAL]))
                sums[kind] += g_ascii_strtoll(number, NULL, 10);
        g_free(number);
        g_free(word);
    }
    g_match_info_free(match);
    outcomes->counted = true;
    outcomes->ran += sums[TOTAL] ? sums[TOTAL] - sums[SKIPPED] : sums[PASSED] + sums[FAILED];
    outcomes->failed += sums[FAILED];
    outcomes->skipped += sums[SKIPPED];
}

void outcomes_read_text(struct outcomes *outcomes, const char *text)
{
    static GOnce once = G_ONCE_INIT;
    const struct patterns *patterns = g_once(&once, compile_patterns, NULL);
    char *plain = g_regex_replace_literal(patterns->noise, text, -1, 0, "", 0, NULL);
    GMatchInfo *match;
    for (size_t i = 0; i < G_N_ELEMENTS(test_lines); i++) {
        for (g_regex_match(patterns->tests[i], plain, 0, &match); g_match_info_matches(match);
             g_match_info_next(match, NULL))
            read_test_line(outcomes, match);
        g_match_info_free(match);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(summaries); i++) {
        for (g_regex_match(patterns->summaries[i], plain, 0, &match); g_match_info_matches(match);
             g_match_info_next(match, NULL)) {
            char *summary = g_match_info_fetch(match, 0);
            read_summary(outcomes, patterns->count, summary);
            g_free(summary);
        }
        g_match_info_free(match);
    }
    if (g_regex_match(patterns->stopped_early, plain, 0, NULL))
        outcomes->counted = false;
    g_free(plain);
}

void outcomes_read_report(struct outcomes *outcomes, const struct report *report)
{
    for (guint i = 0; i < report->results->len; i++) {
        const struct test_result *result = &g_array_index(report->results, struct test_result, i);
        if (result->outcome == TEST_PASSED || result->outcome == TEST_SKIPPED)
            add_test(outcomes, result->name, result->outcome);
    }
}

void outcomes_init(struct outcomes *outcomes)
{
    *outcomes = (struct outcomes){.tests = text_tree_new(g_free, NULL)};
}

void outcomes_clear(struct outcomes *outcomes)
{
    g_tree_unref(outcomes->tests);
}
