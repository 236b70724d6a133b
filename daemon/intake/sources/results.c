#include "daemon/intake/sources/results.h"

/* g_markup_escape_text() leaves line breaks, which a parser turns into spaces in an attribute. */
static void put(FILE *file, const char *before, const char *text, const char *after)
{
    char *markup = g_markup_escape_text(text ? text : "", -1);
    fputs(before, file);
    for (const char *c = markup; *c; c++)
        if (*c == '\n')
            fputs("&#10;", file);
        else if (*c != '\r' || c[1] != '\n')
            putc_unlocked(*c, file);
    fputs(after, file);
    g_free(markup);
}

static void add_junit(FILE *file, const struct result *result)
{
    put(file, "<testcase classname=\"", result->class, "\"");
    put(file, " name=\"", result->name, "\">");
    if (result->outcome == TEST_SKIPPED)
        fputs("<skipped/>", file);
    if (result->outcome == TEST_FAILED) {
        put(file, "<failure type=\"", result->type, "\"");
        put(file, " message=\"", result->message, "\">");
        put(file, "", result->stack, "</failure>");
        put(file, "<system-out>", result->output, "</system-out>");
        put(file, "<system-err>", result->errors, "</system-err>");
    }
    fputs("</testcase>\n", file);
}

static void add_xunit(FILE *file, const struct result *result)
{
    static const char *const words[] = {
        [TEST_PASSED] = "Pass", [TEST_FAILED] = "Fail", [TEST_SKIPPED] = "Skip", [TEST_FLAKY] = "Pass"};
    put(file, "<test name=\"", result->name, "\"");
    put(file, " result=\"", words[result->outcome], "\">");
    if (result->outcome == TEST_FAILED) {
        put(file, "<failure><message>", result->message, "</message>");
        put(file, "<stack-trace>", result->stack, "</stack-trace></failure>");
    }
    fputs("</test>\n", file);
}

static const struct {
    const char *root;
    void (*add)(FILE *file, const struct result *result);
} dialects[] = {[RESULTS_JUNIT] = {"testsuite", add_junit}, [RESULTS_XUNIT] = {"assembly", add_xunit}};

void results_begin(FILE *file, enum results_dialect dialect)
{
    fprintf(file, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<%s>\n", dialects[dialect].root);
}

void results_add(FILE *file, enum results_dialect dialect, const struct result *result)
{
    dialects[dialect].add(file, result);
}

void results_end(FILE *file, enum results_dialect dialect)
{
    fprintf(file, "</%s>\n", dialects[dialect].root);
}
