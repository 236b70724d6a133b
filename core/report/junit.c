/* JUnit XML, with the rerun elements of Surefire and nextest. */
#include <string.h>

#include "core/report/console.h"
#include "core/report/xml.h"

static bool is_failure(const struct element *element)
{
    return element_is(element, "failure") || element_is(element, "error");
}

static bool is_other_attempt(const struct element *element)
{
    return g_str_has_prefix(element->name, "flaky") || g_str_has_prefix(element->name, "rerun");
}

static bool has_child(const struct element *element, bool (*is_wanted)(const struct element *))
{
    for (size_t i = 0; i < element->children->len; i++)
        if (is_wanted(element->children->pdata[i]))
            return true;
    return false;
}

/* CTest, Jest and others repeat the class at the start of the name, and Mocha's reporter at its end. */
static bool repeats_class(const char *name, const char *class)
{
    size_t size = strlen(class), rest = strlen(name) - size;
    return (g_str_has_prefix(name, class) && !g_ascii_isalnum(name[size]) && name[size] != '_') ||
           (g_str_has_suffix(name, class) && rest > 0 && name[rest - 1] == ' ');
}

static bool is_script(const char *class)
{
    static const char *const endings[] = {".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", NULL};
    const char *ending = strrchr(class, '.');
    return ending && g_strv_contains(endings, ending) && (strstr(class, ".test.") || strstr(class, ".spec."));
}

/* Joins them as the harness's console does. separator is NULL unless the file shows which harness that is. */
static char *join_name(const char *class, const char *name, const char *separator, bool keeps_class)
{
    /* node's reporter calls every class "test". */
    if (!*class || (!keeps_class && (strcmp(class, "test") == 0 || repeats_class(name, class))))
        return g_strdup(name);
    if (!separator)
        separator = is_script(class) ? " > " : "."; /* Vitest */
    return g_strconcat(class, *name ? separator : "", name, NULL);
}

char *junit_test_name(const char *class, const char *name)
{
    return join_name(class, name, NULL, false);
}

static char *case_name(const struct element *test)
{
    bool is_googletest = element_has(test, "status", "run") && *element_attribute(test, "result");
    return join_name(element_attribute(test, "classname"), element_attribute(test, "name"),
                     element_has(test->parent, "name", "Mocha Tests") ? " " : NULL, is_googletest);
}

static enum test_outcome case_outcome(const struct element *test)
{
    if (has_child(test, is_failure))
        return TEST_FAILED;
    if (element_child(test, "skipped") || element_has(test, "status", "notrun") ||
        element_has(test, "status", "disabled"))
        return TEST_SKIPPED;
    return has_child(test, is_other_attempt) ? TEST_FLAKY : TEST_PASSED;
}

static void add_failure(GString *text, const struct element *failure)
{
    const struct element *stack = element_child(failure, "stackTrace");
    console_add_exception(text, element_attribute(failure, "type"), element_attribute(failure, "message"),
                          element_text(stack ? stack : failure));
}

/* CTest's message is only how the program ended, which its console words otherwise. */
static bool add_ctest_verdict(GString *text, const struct element *test, const struct element *failure)
{
    const char *name = element_attribute(test, "name"), *ending = element_attribute(failure, "message");
    if (!element_has(test, "status", "fail") || !element_has(test, "classname", name) ||
        *element_text(failure))
        return false;
    g_string_append_printf(text, "1/1 Test #1: %s ...", name);
    if (strcmp(ending, "Timeout") == 0)
        g_string_append(text, "***Timeout\n");
    else if (g_regex_match_simple(
                 "^(?:SIG[A-Z]+|SEGFAULT|ILLEGAL|NUMERICAL|INTERRUPT|Bus error|(?:Subprocess|Child) \\w+)$",
                 ending, 0, 0))
        g_string_append_printf(text, "%s***Exception:\n", ending);
    else
        g_string_append(text, "***Failed\n");
    return true;
}

static void add_output(GString *text, const struct element *owner)
{
    for (size_t i = 0; i < owner->children->len; i++) {
        const struct element *child = owner->children->pdata[i];
        if (g_str_has_prefix(child->name, "system-"))
            console_add(g_string_append_c(text, '\n'), element_text(child));
    }
}

/* suite, if not NULL, printed nothing but what test did. */
static void scan_failures(struct collector *collector, const struct element *test,
                          const struct element *suite)
{
    char *name = case_name(test);
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < test->children->len; i++)
        if (is_failure(test->children->pdata[i]) && !add_ctest_verdict(text, test, test->children->pdata[i]))
            add_failure(text, test->children->pdata[i]);
    add_output(text, test);
    if (suite)
        add_output(text, suite);
    console_scan(collector, name, text);
    g_free(name);
}

/* Bazel gives a test program as a suite of one case, with the log on the suite. */
static bool needs_suite_output(const struct element *test)
{
    return element_has(test->parent, "tests", "1") && element_is(test->parent, "testsuite") &&
           test->children->len == 1 && !*element_text(test->children->pdata[0]);
}

/* pytest gives a test that fails, and then fails to tear down, a second case. failed holds the names so far. */
static bool is_second_case(struct collector *collector, const struct element *test, const char *name,
                           json_t *failed)
{
    if (g_str_has_prefix(element_attribute(element_child(test, "error"), "message"), "failed on teardown"))
        return json_object_del(failed, name) == 0;
    if (element_child(test, "failure") && !json_object_get(failed, name)) {
        json_object_set_new(failed, name, json_true());
        collector_hold(collector, (int64_t)strlen(name));
    }
    return false;
}

/* Go fails a test along with its subtests, wherever in the suite they are listed. */
static bool may_only_echo_subtests(const struct element *test)
{
    const char *text = element_text(element_child(test, "failure"));
    return test->children->len == 1 && g_str_has_prefix(text, "=== RUN ") &&
           g_regex_match_simple("\\A(?:\\s*(?:===|--- FAIL:) .*+)++\\s*\\z", text, G_REGEX_RAW, 0);
}

/* Notes the start of name, up to and with slash, which may be NULL. */
static void note_parent(struct collector *collector, const char *name, const char *slash, json_t *failed)
{
    if (slash && !json_object_getn(failed, name, slash + 1 - name)) {
        json_object_setn_new(failed, name, slash + 1 - name, json_true());
        collector_hold(collector, slash - name);
    }
}

/* A subtest's own name can hold slashes, so the outermost test is noted as well as the nearest. */
static void note_parents(struct collector *collector, const struct element *test, const char *name,
                         json_t *failed)
{
    const char *own = name + strlen(name) - strlen(element_attribute(test, "name"));
    note_parent(collector, name, strchr(own, '/'), failed);
    note_parent(collector, name, strrchr(own, '/'), failed);
}

static bool only_echoes_subtests(const struct element *test, const json_t *failed)
{
    char *name = case_name(test), *parent = g_strconcat(name, "/", NULL);
    bool echoes = json_object_get(failed, parent) && may_only_echo_subtests(test);
    g_free(parent);
    g_free(name);
    return echoes;
}

static bool end_case(struct collector *collector, const struct element *test, json_t *failed)
{
    char *name = case_name(test);
    enum test_outcome outcome = case_outcome(test);
    bool waits = outcome == TEST_FAILED && (needs_suite_output(test) || may_only_echo_subtests(test));
    if (outcome == TEST_FAILED)
        note_parents(collector, test, name, failed);
    if (!is_second_case(collector, test, name, failed))
        collector_count(collector, name, outcome);
    if (outcome == TEST_FAILED && !waits)
        scan_failures(collector, test, NULL);
    for (size_t i = 0; i < test->children->len; i++) {
        const struct element *attempt = test->children->pdata[i];
        if (!is_other_attempt(attempt))
            continue;
        GString *text = g_string_new(NULL);
        add_failure(text, attempt);
        add_output(text, attempt);
        console_scan(collector, name, text);
    }
    g_free(name);
    return waits;
}

static bool junit_end(struct collector *collector, const struct element *element, json_t *state)
{
    if (element_is(element, "testcase"))
        return end_case(collector, element, state);
    for (size_t i = 0; i < element->children->len; i++) {
        const struct element *test = element->children->pdata[i];
        if (element_is(test, "testcase") && !only_echoes_subtests(test, state))
            scan_failures(collector, test, needs_suite_output(test) ? element : NULL);
    }
    if (element_is(element, "testsuite") && has_child(element, is_failure))
        scan_failures(collector, element, NULL);
    return false;
}

const struct xml_dialect dialect_junit = {
    .roots = (const char *const[]){"testsuites", "testsuite", NULL},
    .details =
        (const char *const[]){"failure", "error", "skipped", "system-out", "system-err", "flakyFailure",
                              "flakyError", "rerunFailure", "rerunError", "stackTrace", NULL},
    .end = junit_end,
};
