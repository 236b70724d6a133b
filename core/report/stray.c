#include "core/report/stray.h"

#include <string.h>

void stray_init(struct stray *stray, struct collector *collector)
{
    *stray =
        (struct stray){collector, collector->context, .earlier_failures = collector->report.failures->len};
    /* A failed test explains an exit code, but not a signal or a timeout. */
    stray->context.known_failed = stray->context.timed_out || stray->context.signal;
    stray->context.exit_code = 0;
    stray->scanner = scanner_new(collector->rules, &stray->context);
    collector->has_result_file = true;
}

void stray_feed(struct stray *stray, const char *text, size_t size)
{
    scanner_feed(stray->scanner, text, size);
    clip_append(&stray->clip, text, size);
}

/* A server's log may follow the results. As in any log, its crash explains a test of which nothing more is known. */
static void give_crash_its_test(struct collector *collector, unsigned first)
{
    GPtrArray *failures = collector->report.failures;
    if (failures->len != first + 2)
        return;
    struct failure *verdict = failures->pdata[first], *crash = failures->pdata[first + 1];
    if (!verdict->test || strcmp(verdict->kind, "unrecognised") != 0 || crash->test || !crash->any_test)
        return;
    g_tree_remove(collector->seen, verdict);
    g_tree_remove(collector->seen, crash);
    crash->test = g_steal_pointer(&verdict->test);
    g_tree_insert(collector->seen, crash, crash);
    g_ptr_array_remove_index(failures, first);
}

void stray_finish(struct stray *stray, bool cut_short)
{
    struct collector *collector = stray->collector;
    /* Such text is the console's own, as a log is. */
    enum failure_source source = collector->source;
    collector->source = SOURCE_JOB_LOG;
    bool one_failed = collector->report.failures->len == stray->earlier_failures + 1;
    collector_take(collector, stray->scanner, NULL);
    collector->source = source;
    if (one_failed)
        give_crash_its_test(collector, stray->earlier_failures);
    /* The counts know better. */
    g_clear_pointer(&collector->report.no_test_ran, g_free);
    if (collector->report.failures->len > stray->earlier_failures || collector->report.failed > 0 ||
        !(cut_short || collector->context.known_failed))
        return;
    stray->context = collector->context;
    stray->context.known_failed = true;
    stray->context.audit = false;
    scanner_free(stray->scanner);
    stray->scanner = scanner_new(collector->rules, &stray->context);
    scanner_feed(stray->scanner, clip_text(&stray->clip), clip_size(&stray->clip));
    collector_take(collector, stray->scanner, NULL);
}

void stray_clear(struct stray *stray)
{
    scanner_free(stray->scanner);
    clip_clear(&stray->clip);
}
