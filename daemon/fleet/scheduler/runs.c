#include "daemon/fleet/scheduler/runs.h"

#include <string.h>

GBytes *run_file_bytes(const json_t *file)
{
    size_t size;
    unsigned char *data = g_base64_decode(json_get_text(file, "base64", ""), &size);
    return g_bytes_new_take(data, size);
}

static bool read_as_report(struct report *out, const void *bytes, size_t size, const struct rules *rules,
                           const struct scan_context *context)
{
    struct error ignored;
    FILE *input = size ? fmemopen((void *)bytes, size, "rb") : NULL;
    bool read = input && report_read(out, input, rules, context, &ignored) == 0;
    if (input)
        fclose(input);
    return read;
}

/* As a report, so that TAP or JSON on standard output reads as it would from CI. Whatever the readers refuse,
 * such as output that was cut in the middle, is still text. */
static struct scan_result scan_output(struct outcomes *outcomes, const json_t *run, const struct rules *rules,
                                      const struct scan_context *context)
{
    const json_t *output = json_object_get(run, "output");
    struct scan_result found;
    struct report report;
    if (read_as_report(&report, json_string_value(output), json_string_length(output), rules, context)) {
        found = (struct scan_result){g_ptr_array_ref(report.failures), g_strdup(report.no_test_ran)};
        if (outcomes)
            outcomes_read_report(outcomes, &report);
        report_clear(&report);
        return found;
    }
    struct scanner *scanner = scanner_new(rules, context);
    scanner_feed(scanner, json_get_text(run, "output", ""), json_string_length(output));
    scanner_finish(&found, scanner);
    scanner_free(scanner);
    return found;
}

static gboolean same_key(const void *one, const void *other)
{
    return strcmp(((const struct failure *)one)->key, ((const struct failure *)other)->key) == 0;
}

static bool is_same_test(const char *one, const char *other)
{
    char *first = outcomes_path(one), *second = outcomes_path(other);
    bool same = strstr(first, second) || strstr(second, first);
    g_free(second);
    g_free(first);
    return same;
}

/* The name that the text itself gives to a failure, if that is another test's. */
static const char *neighbour_name(const struct failure *failure, const GPtrArray *as_printed)
{
    const char *name = NULL;
    for (guint i = 0; i < as_printed->len; i++) {
        const struct failure *other = as_printed->pdata[i];
        if (!same_key(failure, other) && (!failure->first_line || failure->first_line != other->first_line))
            continue;
        if (!other->test || is_same_test(other->test, failure->test))
            return NULL;
        name = name ? name : other->test;
    }
    return name;
}

/* A scanner that is told the test's name gives it to every failure, as it does for the signatures of CI's result
 * files. A command may run other tests too. */
static void restore_names(struct failed_run *failed, const json_t *run, const struct rules *rules)
{
    struct scan_context context = failed->context;
    context.test = NULL;
    struct scan_result found = scan_output(NULL, run, rules, &context);
    for (guint i = 0; i < failed->printed->len; i++) {
        struct failure *failure = failed->printed->pdata[i];
        const char *name = failure->test ? neighbour_name(failure, found.failures) : NULL;
        if (name) {
            g_free(failure->test);
            failure->test = g_strdup(name);
        }
    }
    g_ptr_array_unref(found.failures);
    g_free(found.no_test_ran);
}

static bool is_vague(const struct failure *failure)
{
    return failure->weak || strcmp(failure->kind, "unrecognised") == 0;
}

/* Adds to outcomes and, unless it is NULL, to failures. */
static void read_files(struct outcomes *outcomes, GPtrArray *failures, const json_t *run,
                       const struct rules *rules)
{
    JSON_EACH (file, json_object_get(run, "files")) {
        GBytes *bytes = run_file_bytes(file);
        struct report report;
        if (read_as_report(&report, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), rules,
                           &(struct scan_context){0})) {
            outcomes_read_report(outcomes, &report);
            while (failures && report.failures->len)
                g_ptr_array_add(failures, g_ptr_array_steal_index(report.failures, 0));
            report_clear(&report);
        }
        g_bytes_unref(bytes);
    }
}

static void read_result_files(struct failed_run *failed, const json_t *run, const struct rules *rules)
{
    read_files(&failed->outcomes, failed->filed, run, rules);
    for (guint i = failed->printed->len; failed->filed->len && i-- > 0;)
        if (is_vague(failed->printed->pdata[i]) &&
            !g_ptr_array_find_with_equal_func(failed->filed, failed->printed->pdata[i], same_key, NULL))
            g_ptr_array_insert(failed->vague, 0, g_ptr_array_steal_index(failed->printed, i));
    for (guint i = failed->filed->len; i-- > 0;)
        if (g_ptr_array_find_with_equal_func(failed->printed, failed->filed->pdata[i], same_key, NULL))
            g_ptr_array_remove_index(failed->filed, i);
}

static void clear_failed_run(void *data)
{
    struct failed_run *run = data;
    g_ptr_array_unref(run->printed);
    g_ptr_array_unref(run->filed);
    g_ptr_array_unref(run->vague);
    outcomes_clear(&run->outcomes);
}

static bool prints(const json_t *run, const char *text)
{
    const json_t *output = json_object_get(run, "output");
    return text && json_is_string(output) &&
           memmem(json_string_value(output), json_string_length(output), text, strlen(text));
}

static void read_failed_run(struct runs *runs, const json_t *run, const json_t *spec,
                            const struct rules *rules)
{
    struct failed_run failed = {
        .context =
            {
                .test = json_get_text(spec, "test_name", NULL),
                .job = json_get_text(spec, "job_name", NULL),
                .known_failed = true,
                .exit_code = (int)json_get_int(run, "exit_code", 0),
                .signal = (int)json_get_int(run, "signal", 0),
                .timed_out = json_get_bool(run, "timed_out"),
                .count_lines = true,
            },
        .filed = g_ptr_array_new_with_free_func(failure_free),
        .vague = g_ptr_array_new_with_free_func(failure_free),
        .matches = prints(run, json_get_text(spec, "match", NULL)),
    };
    outcomes_init(&failed.outcomes);
    outcomes_read_text(&failed.outcomes, json_get_text(run, "output", ""));
    struct scan_result found = scan_output(&failed.outcomes, run, rules, &failed.context);
    failed.printed = found.failures;
    if (failed.context.test)
        restore_names(&failed, run, rules);
    read_result_files(&failed, run, rules);
    /* Totals do not vouch for a run that was cut short, and a failure that nobody read may be any test's. */
    if (failed.context.timed_out || failed.context.signal ||
        failed.outcomes.failed > MAX(failed.printed->len, failed.filed->len))
        failed.outcomes.counted = false;
    runs->total++;
    runs->seconds += json_get_real(run, "seconds", 0);
    if (failed.printed->len || failed.filed->len || failed.matches) {
        g_array_append_val(runs->failed, failed);
    } else {
        clear_failed_run(&failed);
        if (!runs->no_test_ran)
            runs->no_test_ran = g_steal_pointer(&found.no_test_ran);
    }
    g_free(found.no_test_ran);
}

void runs_read(struct runs *out, const json_t *result, const json_t *spec, const struct rules *rules)
{
    int64_t passes = CLAMP(json_get_int(result, "passes", 0), 0, INT32_MAX);
    *out = (struct runs){passes, passes, json_get_real(result, "pass_seconds", 0),
                         g_array_new(FALSE, FALSE, sizeof(struct failed_run))};
    g_array_set_clear_func(out->failed, clear_failed_run);
    outcomes_init(&out->first_pass);
    if (passes) {
        const json_t *run = json_object_get(result, "first_pass");
        struct scan_context context = {.test = json_get_text(spec, "test_name", NULL)};
        struct scan_result found = scan_output(&out->first_pass, run, rules, &context);
        outcomes_read_text(&out->first_pass, json_get_text(run, "output", ""));
        read_files(&out->first_pass, NULL, run, rules);
        g_ptr_array_unref(found.failures);
        out->no_test_ran = found.no_test_ran;
        out->passes = found.no_test_ran ? 0 : passes;
    }
    JSON_EACH (run, json_object_get(result, "failures"))
        read_failed_run(out, run, spec, rules);
    if (out->passes || out->failed->len)
        g_clear_pointer(&out->no_test_ran, g_free);
}

void runs_clear(struct runs *runs)
{
    g_array_unref(runs->failed);
    g_free(runs->no_test_ran);
    outcomes_clear(&runs->first_pass);
}
