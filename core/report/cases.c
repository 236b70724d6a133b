#include "core/report/cases.h"

#include "core/report/console.h"
#include "core/report/stream.h"
#include "core/report/xml.h"
#include "core/report/xml_repair.h"

struct case_reader {
    enum case_style style;
    struct collector collector;
    struct digest digest;
};

/* A report's identity is stored for good, and holds its digest. For these reports that is the digest of one fixed
 * spelling as XML, which is only ever hashed. Any change to it would count runs again that were read already. */
static void hash(struct case_reader *reader, const char *before, const char *text, const char *after)
{
    GString *markup = g_string_new(NULL);
    char *escaped = g_markup_escape_text(text ? text : "", -1);
    for (const char *c = escaped; *c; c++)
        if (*c == '\n')
            g_string_append(markup, "&#10;");
        else if (*c != '\r' || c[1] != '\n')
            g_string_append_c(markup, *c);
    g_string_append(g_string_prepend(markup, before), after);
    digest_add(&reader->digest, markup->str, markup->len);
    g_free(escaped);
    g_string_free(markup, TRUE);
}

static void hash_junit(struct case_reader *reader, const struct test_case *test)
{
    hash(reader, "<testcase classname=\"", test->class, "\"");
    hash(reader, " name=\"", test->name, test->outcome == TEST_SKIPPED ? "\"><skipped/>" : "\">");
    if (test->outcome == TEST_FAILED) {
        hash(reader, "<failure type=\"", test->type, "\"");
        hash(reader, " message=\"", test->message, "\">");
        hash(reader, "", test->stack, "</failure>");
        hash(reader, "<system-out>", test->output, "</system-out>");
        hash(reader, "<system-err>", test->errors, "</system-err>");
    }
    hash(reader, "</testcase>\n", NULL, "");
}

static void hash_xunit(struct case_reader *reader, const struct test_case *test)
{
    bool failed = test->outcome == TEST_FAILED;
    hash(reader, "<test name=\"", test->name, "\"");
    hash(reader, " result=\"", failed ? "Fail" : test->outcome == TEST_SKIPPED ? "Skip" : "Pass", "\">");
    if (failed) {
        hash(reader, "<failure><message>", test->message, "</message>");
        hash(reader, "<stack-trace>", test->stack, "</stack-trace></failure>");
    }
    hash(reader, "</test>\n", NULL, "");
}

/* Line ends and control characters as the XML reader gives them, since signatures depend on those. An attribute
 * has a space for a tab or a lone carriage return. The result goes into clip, which must be empty. */
static const char *normalise(struct clip *clip, const char *text, bool is_attribute)
{
    GString *plain = g_string_new(NULL);
    for (const char *at = text ? text : ""; *at; at = g_utf8_next_char(at)) {
        if (is_attribute && (*at == '\t' || (*at == '\r' && at[1] != '\n')))
            g_string_append_c(plain, ' ');
        else if (*at != '\r' || at[1] != '\n')
            g_string_append_unichar(plain, *at == '\r' ? '\n' : xml_repair_character(g_utf8_get_char(at)));
    }
    clip_append(clip, plain->str, plain->len);
    g_string_free(plain, TRUE);
    return clip_text(clip);
}

enum { CLASS, NAME, TYPE, MESSAGE, STACK, OUTPUT, ERRORS, PARTS };

static void add_junit(struct collector *collector, const struct test_case *test, struct clip parts[PARTS])
{
    char *name = junit_test_name(normalise(&parts[CLASS], test->class, true),
                                 normalise(&parts[NAME], test->name, true));
    collector_count(collector, name, test->outcome);
    if (test->outcome == TEST_FAILED) {
        GString *text = g_string_new(NULL);
        console_add_exception(text, normalise(&parts[TYPE], test->type, true),
                              normalise(&parts[MESSAGE], test->message, true),
                              normalise(&parts[STACK], test->stack, false));
        console_add(g_string_append_c(text, '\n'), normalise(&parts[OUTPUT], test->output, false));
        console_add(g_string_append_c(text, '\n'), normalise(&parts[ERRORS], test->errors, false));
        console_scan(collector, name, text);
    }
    g_free(name);
}

static void add_xunit(struct collector *collector, const struct test_case *test, struct clip parts[PARTS])
{
    const char *name = normalise(&parts[NAME], test->name, true);
    collector_count(collector, name, test->outcome);
    if (test->outcome == TEST_FAILED)
        console_scan(collector, name,
                     console_of_dotnet(name, normalise(&parts[MESSAGE], test->message, false),
                                       normalise(&parts[STACK], test->stack, false), ""));
}

static const struct {
    const char *root;
    void (*hash)(struct case_reader *reader, const struct test_case *test);
    void (*add)(struct collector *collector, const struct test_case *test, struct clip parts[PARTS]);
} styles[] = {[CASES_JUNIT] = {"testsuite", hash_junit, add_junit},
              [CASES_XUNIT] = {"assembly", hash_xunit, add_xunit}};

struct case_reader *case_reader_new(enum case_style style, const struct rules *rules, const char *job)
{
    struct case_reader *reader = g_new(struct case_reader, 1);
    reader->style = style;
    collector_init(&reader->collector, rules, &(struct scan_context){.job = job});
    reader->collector.report.sources = reader->collector.source = SOURCE_RESULTS;
    reader->collector.has_result_file = true;
    digest_init(&reader->digest);
    hash(reader, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<", styles[style].root, ">\n");
    return reader;
}

void case_reader_add(struct case_reader *reader, const struct test_case *test)
{
    struct clip parts[PARTS] = {0};
    styles[reader->style].hash(reader, test);
    styles[reader->style].add(&reader->collector, test, parts);
    for (size_t i = 0; i < PARTS; i++)
        clip_clear(&parts[i]);
}

int case_reader_finish(struct report *out, struct case_reader *reader, struct error *err)
{
    struct collector *collector = &reader->collector;
    hash(reader, "</", styles[reader->style].root, ">\n");
    digest_text(collector->report.digest, &reader->digest);
    /* The counts say whether tests ran, whatever a test printed. */
    g_clear_pointer(&collector->report.no_test_ran, g_free);
    return collector_finish(out, collector, &collector->context, err);
}

void case_reader_free(struct case_reader *reader)
{
    if (!reader)
        return;
    collector_clear(&reader->collector);
    digest_clear(&reader->digest);
    g_free(reader);
}
