#include <archive.h>
#include <archive_entry.h>
#include <string.h>

#include "core/report/cases.h"
#include "core/report/stream.h"
#include "tests/unit/check.h"

#define CRASH "prog: src/heap.c:40: int heap_pop(struct heap *): Assertion `heap->count > 0' failed."
#define JAVA_HEAD "java.lang.IllegalStateException: queue is closed"
#define JAVA_STACK "\tat org.acme.Queue.put(Queue.java:31)\n\tat org.acme.QueueTest.puts(QueueTest.java:12)\n"
#define DOTNET_MESSAGE "System.InvalidOperationException : Queue is closed"
#define DOTNET_STACK "   at Acme.Queue.Put() in /src/Queue.cs:line 31\n   at Acme.T.B() in /src/T.cs:line 9"
#define CTEST_XML(ending, output)                                                         \
    "<testsuite><testcase name='t' classname='t' status='fail'><failure message='" ending \
    "'/><system-out>" output "</system-out></testcase></testsuite>"
#define GO(action, test) "{\"Action\":\"" action "\",\"Package\":\"p\",\"Test\":\"" test "\"}\n"
#define GO_OUT(test, text) \
    "{\"Action\":\"output\",\"Package\":\"p\",\"Test\":\"" test "\",\"Output\":\"" text "\\n\"}\n"

/* results has a word for each: its name, then + (passed), ! (failed), ~ (skipped) or ? (flaky). */
struct sample {
    const char *text, *results;
    const char *failing; /* the test of each failure, or - */
};

static const struct sample samples[] = {
    {"", "", ""},
    {"building\n" CRASH "\n", "", "-"},
    {"<?xml version='1.0'?>\n<coverage/>\n" CRASH "\n", "", "-"},
    {"<?xml version='1.1' encoding='UTF-8'?>\n<!-- <![CDATA[ -->\n<testsuites><testsuite tests='9'>"
     "<testcase classname='C' name='caf\u00e9&amp;'><system-out>" CRASH "</system-out></testcase>"
     "<testcase classname='C' name='b'><failure message='&#27;[31mx'/><system-err><![CDATA[\033[1m" CRASH
     "]]></system-err></testcase>"
     "<testcase name='c'><skipped/></testcase><testcase name='d' status='notrun'/>"
     "<testcase name='e'><flakyError><stackTrace>" JAVA_HEAD "\n" JAVA_STACK
     "</stackTrace></flakyError></testcase>"
     "</testsuite></testsuites>\n",
     "C.caf\u00e9&+ C.b! c~ d~ e?", "C.b e"},
    {"<testsuite><testcase name='a'/></testsuite>\n" CRASH "\n", "a+", "-"},
    {"<testsuite><testcase name='a'><failure message='wrong sum'/></testcase>"
     "<testcase name='b'><error message='failed on teardown with x'/></testcase>"
     "<testcase name='a'><error message='failed on teardown with x'/></testcase></testsuite>",
     "a! b!", "a b a"},
    {"<assemblies><assembly><collection><test name='A' result='Pass'/><test name='C' result='Skip'/>"
     "<test name='B' result='Fail'><failure><message>no</message></failure></test></collection></assembly></assemblies>",
     "A+ C~ B!", "B"},
    {"<test-run><test-suite result='Failed' site='Child'><failure><message>child</message></failure>"
     "<test-case fullname='T.A' result='Inconclusive'/><test-case fullname='T.B' result='Failed'/></test-suite></test-run>",
     "T.A~ T.B!", "T.B"},
    {"<TestRun xmlns='urn:x'><Results><UnitTestResult testId='1' testName='A' outcome='Failed'><InnerResults>"
     "<UnitTestResult testId='1' testName='A(1)' outcome='Passed'/><UnitTestResult testId='1' testName='A(2)' outcome='Timeout'/>"
     "</InnerResults></UnitTestResult></Results><TestDefinitions><UnitTest id='1'><TestMethod className='T, Lib'/>"
     "</UnitTest></TestDefinitions></TestRun>",
     "T.A(1)+ T.A(2)!", "T.A(2)"},
    {"1..5\nok 1 - a\\#SKIP\nnot ok 2 - b\nok 3 c # skip no net\nnot ok 4 - d # TODO\nok\n",
     "a#SKIP+ b! c~ d~ test 5+", "b"},
    {"# Hostname: h\n\n1..2\nok 1 - a\n  ---\n    output:\n      |\n        " CRASH "\n  ...\n"
     "not ok 2 - b\n  ---\n    output:\n      |\n        ok 7 - pasted\n        " CRASH "\n  ...\n",
     "a+ b!", "b"},
    {"> npm test\nTAP version 13 \n# Subtest: outer\n    ok 1 - a\n    not ok 2 - b\n    1..2\nnot ok 1 - outer\n1..1\n",
     "a+ b! outer!", "b"},
    {"1..2\nok 1 - a\n" CRASH "\n", "a+", "-"},
    {"1..2\nok 1 - a\n", "a+", "-"},
    {GO("run", "TestA") GO("run", "TestA/x") GO_OUT("TestA", "    a_test.go:5: set up")
         GO_OUT("TestA/x", "    a_test.go:9: got 1, want 2") GO_OUT("TestA", "--- FAIL: TestA (0.00s)")
             GO("fail", "TestA/x") GO("fail", "TestA") GO("skip", "TestB") GO_OUT("TestC", CRASH)
                 GO("pass", "TestC") GO_OUT("", "FAIL\\tp\\t0.1s") GO("fail", ""),
     "p.TestA! p.TestA/x! p.TestB~ p.TestC+", "p.TestA/x"},
    {GO("fail", "TestA") GO("pass", "TestA") GO("fail", "TestB") GO("fail", "") GO("pass", "TestB")
         GO("pass", ""),
     "p.TestA! p.TestB?", "p.TestA p.TestB"},
    {GO("run", "TestA") GO("run", "TestB") GO_OUT("TestB", CRASH) GO("fail", ""), "p.TestB!", "p.TestB"},
    {GO_OUT("", "FAIL\\tp [build failed]") GO("fail", ""), "", "-"},
};

static int compile_rules(void **state)
{
    struct error err;
    return rules_compile((struct rules **)state, NULL, &err);
}

static int free_rules(void **state)
{
    rules_free(*state);
    return 0;
}

static int read_bytes(struct report *report, void **state, const char *bytes, size_t size, struct error *err)
{
    FILE *file = fmemopen((void *)bytes, size, "r");
    int rc = report_read(report, file, *state, &(struct scan_context){0}, err);
    fclose(file);
    return rc;
}

static struct report read_text(void **state, const char *text)
{
    struct report report;
    struct error err;
    assert_worked(read_bytes(&report, state, text, strlen(text), &err), &err);
    return report;
}

/* Frees bytes. */
static void assert_reads_as(void **state, GString *bytes, const struct sample *sample)
{
    struct report report;
    struct error err;
    assert_worked(read_bytes(&report, state, bytes->str, bytes->len, &err), &err);
    GString *results = g_string_new(NULL), *failing = g_string_new(NULL);
    for (size_t i = 0; i < report.results->len; i++) {
        const struct test_result *result = &g_array_index(report.results, struct test_result, i);
        g_string_append_printf(results, "%s%s%c", i ? " " : "", result->name, "+!~?"[result->outcome]);
    }
    for (size_t i = 0; i < report.failures->len; i++) {
        const struct failure *failure = report.failures->pdata[i];
        g_string_append_printf(failing, "%s%s", i ? " " : "", failure->test ? failure->test : "-");
    }
    assert_string_equal(results->str, sample->results);
    assert_string_equal(failing->str, sample->failing);
    g_string_free(results, TRUE);
    g_string_free(failing, TRUE);
    g_string_free(bytes, TRUE);
    report_clear(&report);
}

static void assert_refused(void **state, GString *bytes, const char *cause)
{
    struct report report;
    struct error err;
    assert_int_equal(read_bytes(&report, state, bytes->str, bytes->len, &err), -1);
    assert_contains(err.message, cause);
    g_string_free(bytes, TRUE);
}

static la_ssize_t append_packed(struct archive *archive, void *packed, const void *bytes, size_t size)
{
    g_string_append_len(packed, bytes, (gssize)size);
    return (la_ssize_t)size;
}

enum packer { GZIP, ZSTD, ZIP, TAR, PACKER_COUNT };

static void add_member(struct archive *archive, const char *name, const char *bytes, size_t size, int repeats)
{
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, name);
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_entry_set_size(entry, (int64_t)size * repeats);
    assert_int_equal(archive_write_header(archive, entry), ARCHIVE_OK);
    for (int i = 0; i < repeats && size > 0; i++)
        archive_write_data(archive, bytes, size);
    archive_entry_free(entry);
}

/* Frees bytes. An archive gets a dump as well. */
static GString *pack(GString *bytes, enum packer packer, int repeats)
{
    static const char dump[] = "\177ELF\2\1\1\0\3\0\4\0\1\0\2\0\1\0\2\0\n" CRASH;
    static const int formats[] = {ARCHIVE_FORMAT_RAW, ARCHIVE_FORMAT_RAW, ARCHIVE_FORMAT_ZIP,
                                  ARCHIVE_FORMAT_TAR_USTAR};
    static const int filters[PACKER_COUNT] = {ARCHIVE_FILTER_GZIP, ARCHIVE_FILTER_ZSTD};
    GString *packed = g_string_new(NULL);
    struct archive *archive = archive_write_new();
    archive_write_set_format(archive, formats[packer]);
    archive_write_add_filter(archive, filters[packer]);
    archive_write_set_bytes_in_last_block(archive, 1);
    archive_write_open(archive, packed, NULL, append_packed, NULL);
    if (packer >= ZIP)
        add_member(archive, "core", dump, sizeof dump, 1);
    add_member(archive, "results", bytes->str, bytes->len, repeats);
    archive_write_free(archive);
    g_string_free(bytes, TRUE);
    return packed;
}

static GString *encode(GString *text, const char *encoding)
{
    size_t size;
    char *bytes = g_convert(text->str, (gssize)text->len, encoding, "UTF-8", NULL, &size, NULL);
    g_string_append_len(g_string_truncate(text, 0), bytes, (gssize)size);
    g_free(bytes);
    return text;
}

static GString *repeat(const char *start, const char *piece, size_t count)
{
    GString *text = g_string_new(start);
    while (count-- > 0)
        g_string_append(text, piece);
    return text;
}

static void reads_every_format(void **state)
{
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++)
        assert_reads_as(state, g_string_new(samples[i].text), &samples[i]);
}

static void saving_and_packing_change_nothing(void **state)
{
    static const char *const encodings[] = {"UTF-8", "UTF-16LE", "UTF-16BE"};
    GRand *random = g_rand_new_with_seed(1);
    for (size_t round = 0; round < 20 * G_N_ELEMENTS(samples); round++) {
        const struct sample *sample = &samples[round % G_N_ELEMENTS(samples)];
        GString *bytes = g_string_new(sample->text);
        if (g_rand_boolean(random))
            g_string_replace(bytes, "\n", "\r\n", 0);
        if (g_rand_boolean(random))
            encode(g_string_prepend(bytes, "\uFEFF"), encodings[g_rand_int_range(random, 0, 3)]);
        for (int layers = g_rand_int_range(random, 0, 4); layers > 0; layers--)
            bytes = pack(bytes, g_rand_int_range(random, 0, PACKER_COUNT), 1);
        assert_reads_as(state, bytes, sample);
    }
    g_rand_free(random);
}

static void a_chunk_can_end_anywhere(void **state)
{
    static const char tail[] =
        "]]>&#27;\xff</system-out></testcase><testcase name='\U0001F600&#xe9;'/></testsuite>\n" CRASH;
    for (size_t shift = 0; shift < sizeof tail + 20; shift++) {
        GString *text = repeat("<testsuite><testcase name='a'><system-out><![CDATA[", "]",
                               STREAM_CHUNK_BYTES - 40 - shift);
        assert_reads_as(state, g_string_append(text, tail),
                        &(struct sample){NULL, "a+ \U0001F600\u00e9+", "-"});
    }
}

static void reads_odd_but_ordinary_files(void **state)
{
    assert_reads_as(
        state,
        g_string_new(
            "<?xml version='1.0' encoding='ISO-8859-1'?><testsuite><testcase name='\xe9'/></testsuite>"),
        &(struct sample){NULL, "\u00e9+", ""});
    assert_reads_as(state, g_string_insert_c(g_string_new("\xff\xc3 log\n" CRASH), 3, '\0'), &samples[1]);
    GString *large = repeat("<testsuite><testcase name='a'><failure/><system-out><![CDATA[",
                            "a line of the test's output\n", 450000);
    assert_reads_as(state, g_string_append(large, CRASH "]]></system-out></testcase></testsuite>"),
                    &(struct sample){NULL, "a!", "a"});
}

static void a_failure_has_its_console_signature(void **state)
{
    static const char dotnet_console[] = "  Failed Acme.T.B [12 ms]\n  Error Message:\n   " DOTNET_MESSAGE
                                         "\n  Stack Trace:\n  " DOTNET_STACK "\n";
    static const char *const pairs[][2] = {
        {"Exception in thread \"main\" " JAVA_HEAD "\n" JAVA_STACK,
         "<testsuite><testcase name='t'><error type='java.lang.IllegalStateException' message='queue is closed'>" JAVA_STACK
         "</error></testcase></testsuite>"},
        {"Exception in thread \"main\" " JAVA_HEAD "\n" JAVA_STACK,
         "<testsuite><testcase name='t'><error message='queue is closed'>" JAVA_HEAD "\n" JAVA_STACK
         "</error></testcase></testsuite>"},
        {"[ RUN      ] S.T\nq_test.cc:7: Failure\nValue of: q.empty()\n  Actual: false\nExpected: true\n[  FAILED  ] S.T (0 ms)\n",
         "<testsuite><testcase classname='S' name='T'><failure type='' message='q_test.cc:7&#10;Value of: q.empty()'>"
         "q_test.cc:7\nValue of: q.empty()\n  Actual: false\nExpected: true</failure></testcase></testsuite>"},
        {"TypeError: no\n    at f (/src/a.js:1:9)\n",
         "<testsuites><testcase name='t'><failure>[Error [ERR_TEST_FAILURE]: no] {\n  failureType: 'testCodeFailure',\n"
         "  cause: TypeError [Error]: no\n      at f (/src/a.js:1:9)\n}</failure></testcase></testsuites>"},
        {dotnet_console, "<assembly><test name='Acme.T.B' result='Fail'><failure><message>" DOTNET_MESSAGE
                         "</message><stack-trace>" DOTNET_STACK "</stack-trace></failure></test></assembly>"},
        {dotnet_console,
         "<TestRun><UnitTestResult testName='Acme.T.B' outcome='Failed'><Output><ErrorInfo><Message>" DOTNET_MESSAGE
         "</Message><StackTrace>" DOTNET_STACK
         "</StackTrace></ErrorInfo></Output></UnitTestResult></TestRun>"},
        {"--- FAIL: TestA (0.00s)\n    a_test.go:9: queue is closed\nFAIL\n",
         GO("run", "TestA") GO_OUT("TestA", "=== RUN   TestA")
             GO_OUT("TestA", "    a_test.go:9: queue is closed") GO_OUT("TestA", "--- FAIL: TestA (0.00s)")
                 GO("fail", "TestA")},
        {CRASH,
         "<testsuite tests='1'><testcase name='t'><error message='exited with error code 134'/></testcase>"
         "<system-out>" CRASH "</system-out></testsuite>"},
        {"1/1 Test #1: t ...***Failed    0.01 sec\n3 coins short\n", CTEST_XML("Failed", "3 coins short")},
        {"1/1 Test #1: t ...***Timeout   5.00 sec\n", CTEST_XML("Timeout", "")},
        {"1/1 Test #1: t ...***Exception: SegFault  0.01 sec\n", CTEST_XML("SEGFAULT", "")},
        {"1/1 Test #1: t ...Bus error***Exception:   0.01 sec\n", CTEST_XML("Bus error", "")},
        {"1/1 Test #1: t ...***Exception: Interrupt  0.01 sec\n", CTEST_XML("INTERRUPT", "")},
        {"1/1 Test #1: t ...Subprocess terminated***Exception:   0.01 sec\n",
         CTEST_XML("Subprocess terminated", "")},
        {"1..1\nnot ok 1 shuts up in 12ms\n# (in test file a.bats, line 3)\n",
         "<testsuite><testcase classname='a.bats' name='shuts up'><failure>(in test file a.bats, line 3)</failure></testcase></testsuite>"},
        {"FATAL: drawer jammed\nAborted\n", CTEST_XML("Subprocess aborted", "FATAL: drawer jammed")},
        {CRASH, "1..1\nnot ok 1 - t\n  ---\n    output:\n      |\n        " CRASH "\n  ...\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        struct report console = read_text(state, pairs[i][0]), file = read_text(state, pairs[i][1]);
        assert_int_equal(console.failures->len, 1);
        assert_int_equal(file.failures->len, 1);
        const struct failure *shown = console.failures->pdata[0], *filed = file.failures->pdata[0];
        assert_string_equal(filed->line, shown->line);
        assert_string_equal(filed->key, shown->key);
        assert_string_not_equal(file.digest, console.digest);
        assert_int_equal(file.failed, 1);
        report_clear(&console);
        report_clear(&file);
    }
}

static void says_when_no_test_ran(void **state)
{
    static const char *const cases[][2] = {
        {"1..0 # SKIP\n", "no test"},
        {"<testsuite><testcase name='a'><skipped/></testcase></testsuite>", "skipped"},
        {GO("pass", "TestA") GO_OUT("", "ok  \\tp\\t(cached)") GO("pass", ""), "cached"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct report report = read_text(state, cases[i][0]);
        assert_contains(report.no_test_ran, cases[i][1]);
        report_clear(&report);
    }
}

static void refuses_bad_input(void **state)
{
    static const char whole[] = "<?xml version='1.0'?><testsuite><testcase name='a'/></testsuite>";
    for (size_t size = strlen("<?xml"); size < strlen(whole); size++)
        assert_refused(state, g_string_new_len(whole, (gssize)size), "truncated");
    assert_refused(state, g_string_new("<testsuite>\n<a></b></testsuite>"),
                   "line 2: truncated or malformed XML");
    assert_refused(state, g_string_new("<testsuite/><testsuite/>"), "follows the root");
    assert_refused(state, g_string_new("<!DOCTYPE testsuite [<!ENTITY a 'b'>]><testsuite name='&a;'/>"),
                   "entities");
    assert_refused(state, repeat("<testsuite>", "<a>", 1000), "nested too deeply");
    assert_refused(state, repeat("<testsuite ", "a='' ", 2000), "too many attributes");
    assert_refused(state, repeat("", "\1\2\3 data", 10), "binary data");
    assert_refused(state, pack(g_string_new("<testsuite>"), ZIP, 1), "results: line 1: truncated");
    assert_refused(state, g_string_truncate(pack(g_string_new(CRASH), GZIP, 1), 40), "cannot unpack");
    assert_refused(state, pack(repeat("", "x", 1 << 20), ZSTD, 70), "a line is longer");
    assert_refused(state, pack(pack(repeat("", "\1", 1 << 20), ZSTD, 300), TAR, 1), "archive bomb");
    GString *nested = g_string_new(CRASH);
    for (int i = 0; i < 7; i++)
        nested = pack(nested, TAR, 1);
    assert_refused(state, nested, "layers deep");
}

static const char *random_text(GStringChunk *texts, GRand *random)
{
    static const char *const pieces[] = {
        CRASH,      JAVA_HEAD,   JAVA_STACK, DOTNET_MESSAGE, DOTNET_STACK,  "test",
        "C",        "a.test.js", " ",        "\t",           "\r",          "\n",
        "\r\n",     "\033[31m",  "\1",       "\x7f",         "<&'\">",      "&#10;",
        "\xc2\x85", "\u00e9",    "\uffff",   "=== RUN t\n",  "no tests ran"};
    GString *text = g_string_new(NULL);
    for (int count = g_rand_int_range(random, 0, 5); count > 0; count--)
        g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
    const char *kept = text->len ? g_string_chunk_insert(texts, text->str) : NULL;
    g_string_free(text, TRUE);
    return kept;
}

static void put_xml(GString *xml, const char *before, const char *text, const char *after)
{
    GString *escaped = g_string_new(NULL);
    char *markup = g_markup_escape_text(text ? text : "", -1);
    g_string_replace(g_string_assign(escaped, markup), "\r\n", "\n", 0);
    g_string_replace(escaped, "\n", "&#10;", 0);
    g_string_append_printf(xml, "%s%s%s", before, escaped->str, after);
    g_string_free(escaped, TRUE);
    g_free(markup);
}

static void put_case(GString *xml, enum case_style style, const struct test_case *test)
{
    static const char *const results[] = {"\" result=\"Pass\">", "\" result=\"Fail\">",
                                          "\" result=\"Skip\">"};
    if (style == CASES_XUNIT) {
        put_xml(xml, "<test name=\"", test->name, results[test->outcome]);
    } else {
        put_xml(xml, "<testcase classname=\"", test->class, "\"");
        put_xml(xml, " name=\"", test->name, test->outcome == TEST_SKIPPED ? "\"><skipped/>" : "\">");
    }
    if (test->outcome == TEST_FAILED && style == CASES_XUNIT) {
        put_xml(xml, "<failure><message>", test->message, "</message>");
        put_xml(xml, "<stack-trace>", test->stack, "</stack-trace></failure>");
    } else if (test->outcome == TEST_FAILED) {
        put_xml(xml, "<failure type=\"", test->type, "\"");
        put_xml(xml, " message=\"", test->message, "\">");
        put_xml(xml, "", test->stack, "</failure>");
        put_xml(xml, "<system-out>", test->output, "</system-out>");
        put_xml(xml, "<system-err>", test->errors, "</system-err>");
    }
    g_string_append(xml, style == CASES_XUNIT ? "</test>\n" : "</testcase>\n");
}

/* Free with g_free(). */
static char *describe_whole(const struct report *report)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s %d %d %d %u %s\n", report->digest, (int)report->tests, (int)report->failed,
                    (int)report->skipped, report->sources, report->no_test_ran ? report->no_test_ran : "");
    for (guint i = 0; i < report->results->len; i++) {
        const struct test_result *result = &g_array_index(report->results, struct test_result, i);
        g_string_append_printf(text, "%s %d\n", result->name, result->outcome);
    }
    for (guint i = 0; i < report->failures->len; i++) {
        const struct failure *failure = report->failures->pdata[i];
        g_string_append_printf(text, "%s %s %u\n%s\n", failure->test ? failure->test : "-", failure->key,
                               failure->sources, failure->excerpt);
    }
    return g_string_free(text, FALSE);
}

/* The digest too, since stored identities were made from that of this very XML. */
static void decoded_cases_are_read_as_their_file_is(void **state)
{
    for (guint32 seed = 0; seed < 1000; seed++) {
        GRand *random = g_rand_new_with_seed(seed);
        GStringChunk *texts = g_string_chunk_new(1024);
        enum case_style style = seed % 2 ? CASES_XUNIT : CASES_JUNIT;
        const char *root = style == CASES_XUNIT ? "assembly" : "testsuite";
        struct case_reader *reader = case_reader_new(style, *state, NULL);
        GString *xml = g_string_new(NULL);
        put_xml(xml, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<", root, ">\n");
        for (int count = g_rand_int_range(random, 0, 6); count > 0; count--) {
            struct test_case test = {.outcome = g_rand_int_range(random, TEST_PASSED, TEST_FLAKY)};
            const char **parts[] = {&test.class, &test.name,   &test.type,  &test.message,
                                    &test.stack, &test.output, &test.errors};
            for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
                *parts[i] = random_text(texts, random);
            case_reader_add(reader, &test);
            put_case(xml, style, &test);
        }
        put_xml(xml, "</", root, ">\n");
        struct report decoded, parsed = read_text(state, xml->str);
        struct error err;
        assert_worked(case_reader_finish(&decoded, reader, &err), &err);
        char *got = describe_whole(&decoded), *expected = describe_whole(&parsed);
        assert_string_equal(got, expected);
        g_free(expected);
        g_free(got);
        report_clear(&parsed);
        report_clear(&decoded);
        case_reader_free(reader);
        g_string_free(xml, TRUE);
        g_string_chunk_free(texts);
        g_rand_free(random);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_every_format),
        cmocka_unit_test(saving_and_packing_change_nothing),
        cmocka_unit_test(a_chunk_can_end_anywhere),
        cmocka_unit_test(reads_odd_but_ordinary_files),
        cmocka_unit_test(a_failure_has_its_console_signature),
        cmocka_unit_test(decoded_cases_are_read_as_their_file_is),
        cmocka_unit_test(says_when_no_test_ran),
        cmocka_unit_test(refuses_bad_input),
    };
    return cmocka_run_group_tests(tests, compile_rules, free_rules);
}
