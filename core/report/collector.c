#include "core/report/collector.h"

#include <string.h>

#include "base/text_tree.h"
#include "core/report/text.h"
#include "core/signature/redact.h"

enum {
    MAX_HELD_BYTES = 256 << 20,
    MAX_SCANS = 100000,
    MAX_NAME_BYTES = 2048,
    OVERHEAD_BYTES = 64,
    FAILURE_OVERHEAD_BYTES = 2048
};

static void result_clear(void *result)
{
    g_free(((struct test_result *)result)->name);
}

void collector_init(struct collector *collector, const struct rules *rules,
                    const struct scan_context *context)
{
    *collector = (struct collector){
        .rules = rules,
        .context = *context,
        .source = SOURCE_JOB_LOG,
        .report = {.results = g_array_new(FALSE, FALSE, sizeof(struct test_result)),
                   .failures = g_ptr_array_new_with_free_func(failure_free),
                   .unexplained = unexplained_list_new()},
        .seen = g_tree_new(failure_compare),
    };
    g_array_set_clear_func(collector->report.results, result_clear);
}

void collector_hold(struct collector *collector, int64_t bytes)
{
    collector->held_bytes += bytes;
    if (collector->held_bytes > MAX_HELD_BYTES && !collector->error.code)
        error_format(&collector->error, ERR_TOO_LARGE, "its test names and failures take more than %d MiB",
                     MAX_HELD_BYTES >> 20);
}

/* A parameterised test's name holds its arguments, whatever they are. */
static char *clean_name(const char *name)
{
    char *valid = g_utf8_make_valid(name, (gssize)strnlen(name, MAX_NAME_BYTES));
    char *clean = redact_secrets(g_strstrip(g_strdelimit(valid, "\t\r\n\033", ' ')));
    g_free(valid);
    return clean;
}

void collector_list(struct collector *collector, const char *name, enum test_outcome outcome)
{
    if (collector->error.code)
        return;
    struct test_result result = {clean_name(name), outcome};
    g_array_append_val(collector->report.results, result);
    collector_hold(collector, (int64_t)strlen(result.name) + OVERHEAD_BYTES);
}

void collector_count(struct collector *collector, const char *name, enum test_outcome outcome)
{
    collector_list(collector, name, outcome);
    collector->report.tests++;
    collector->report.failed += outcome == TEST_FAILED;
    collector->report.skipped += outcome == TEST_SKIPPED;
}

bool collector_take(struct collector *collector, struct scanner *scanner, const char *test)
{
    struct scan_result result;
    scanner_finish(&result, scanner);
    size_t count;
    struct failure **failures = (struct failure **)g_ptr_array_steal(result.failures, &count);
    for (size_t i = 0; i < count; i++) {
        if (test) {
            g_free(failures[i]->test);
            failures[i]->test = g_strdup(test);
        }
        failures[i]->sources = collector->source;
        struct failure *seen = g_tree_lookup(collector->seen, failures[i]);
        if (seen) {
            seen->sources |= collector->source;
            failure_free(failures[i]);
            continue;
        }
        g_tree_insert(collector->seen, failures[i], failures[i]);
        g_ptr_array_add(collector->report.failures, failures[i]);
        collector_hold(collector, (int64_t)strlen(failures[i]->excerpt) + FAILURE_OVERHEAD_BYTES);
    }
    if (!collector->report.no_test_ran)
        collector->report.no_test_ran = g_steal_pointer(&result.no_test_ran);
    if (result.flooded && !collector->report.warning)
        collector->report.warning = g_strdup_printf(
            "the rule '%s' matches too often in one log, so some failures may be missing", result.flooded);
    if (result.partly_read && !collector->report.warning)
        collector->report.warning = g_strdup(
            "a log is too long to be read whole without a rule for its harness, so some failures may be missing");
    for (guint i = 0; result.unexplained && i < result.unexplained->len; i++) {
        const struct unexplained *line = result.unexplained->pdata[i];
        unexplained_add(collector->report.unexplained, line->text, "%s", line->reason);
    }
    g_clear_pointer(&result.unexplained, g_ptr_array_unref);
    g_free(result.no_test_ran);
    g_ptr_array_unref(result.failures);
    g_free(failures);
    return count > 0;
}

static bool scan(struct collector *collector, const struct scan_context *context, const char *text)
{
    if (++collector->scans > MAX_SCANS && !collector->error.code)
        error_format(&collector->error, ERR_TOO_LARGE, "more than %d failed tests", MAX_SCANS);
    if (collector->error.code)
        return false;
    struct scanner *scanner = scanner_new(collector->rules, context);
    char *plain = g_strdup(text);
    scanner_feed(scanner, plain, text_plain_spaces(plain, strlen(plain)));
    g_free(plain);
    bool found = collector_take(collector, scanner, context->test);
    scanner_free(scanner);
    return found;
}

bool collector_scan(struct collector *collector, const char *test, const char *text, bool known_failed)
{
    char *name = test && *test ? clean_name(test) : NULL;
    struct scan_context context = {.test = name,
                                   .job = collector->context.job,
                                   .known_failed = known_failed,
                                   .count_lines = collector->context.count_lines};
    bool found = scan(collector, &context, text);
    /* A test that runs other tests can fail with "no tests ran" in its output. */
    if (!found && known_failed)
        found = scan(collector, &context, "");
    g_free(name);
    return found;
}

static void count_named_failures(struct collector *collector)
{
    GTree *counted = text_tree_new(NULL, NULL);
    for (size_t i = 0; i < collector->report.failures->len; i++) {
        char *test = ((struct failure *)collector->report.failures->pdata[i])->test;
        if (test && !g_tree_lookup(counted, test)) {
            g_tree_insert(counted, test, test);
            collector_count(collector, test, TEST_FAILED);
        }
    }
    g_tree_unref(counted);
}

int collector_finish(struct report *out, struct collector *collector, const struct scan_context *context,
                     struct error *err)
{
    struct report *report = &collector->report;
    if (collector->has_result_file && report->tests == report->skipped && !report->no_test_ran)
        report->no_test_ran = g_strdup(report->tests ? "all tests were skipped" : "the results hold no test");
    if (context->known_failed && report->failures->len == 0 && !report->no_test_ran)
        scan(collector, context, "");
    if (report->failures->len > 0)
        g_clear_pointer(&report->no_test_ran, g_free);
    if (report->warning)
        unexplained_add(report->unexplained, "", "%s", report->warning);
    if (!collector->has_result_file)
        count_named_failures(collector);
    if (collector->error.code) {
        *err = collector->error;
        return -1;
    }
    *out = *report;
    *report = (struct report){0};
    return 0;
}

void collector_clear(struct collector *collector)
{
    g_tree_unref(collector->seen);
    report_clear(&collector->report);
}
