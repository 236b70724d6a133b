#include "daemon/fleet/scheduler/runs.h"

#include <string.h>

#include "core/profile/arrival.h"
#include "core/profile/refusal.h"

enum { SHELL_SIGNAL_BASE = 128, LAST_SIGNAL = 64 };

/* A run's output may hold NUL bytes, so its size is kept beside it. */
struct run {
    struct job_run job;
    size_t output_size;
};

static struct run decode_run(const json_t *object)
{
    return (struct run){job_run_decode(object), json_string_length(json_object_get(object, "output"))};
}

GBytes *run_file_bytes(const char **name, const json_t *object)
{
    struct job_run_file file = {"", ""};
    record_decode(&file, job_run_file_fields, object);
    if (name)
        *name = file.name;
    size_t size;
    unsigned char *data = g_base64_decode(file.base64, &size);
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

/* Reads the output as a report, so that TAP or JSON means what it would from CI. What the readers refuse, such as
 * output that was cut in the middle, is scanned as text. */
static struct scan_result scan_output(struct outcomes *outcomes, const struct run *run,
                                      const struct rules *rules, const struct scan_context *context)
{
    struct scan_result found;
    struct report report;
    if (read_as_report(&report, run->job.output, run->output_size, rules, context)) {
        found = (struct scan_result){g_ptr_array_ref(report.failures), g_strdup(report.no_test_ran)};
        if (outcomes)
            outcomes_read_report(outcomes, &report);
        report_clear(&report);
        return found;
    }
    struct scanner *scanner = scanner_new(rules, context);
    scanner_feed(scanner, run->job.output, run->output_size);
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
static void restore_names(struct failed_run *failed, const struct run *run, const struct rules *rules)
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

/* Reads the result files of a run. Adds to outcomes and, unless it is NULL, to failures. */
static void read_files(struct outcomes *outcomes, GPtrArray *failures, const struct run *run,
                       const struct rules *rules)
{
    JSON_EACH (file, run->job.files) {
        GBytes *bytes = run_file_bytes(NULL, file);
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

static void read_result_files(struct failed_run *failed, const struct run *run, const struct rules *rules)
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

static bool prints(const struct run *run, const char *text)
{
    return text && memmem(run->job.output, run->output_size, text, strlen(text));
}

static void read_failed_run(struct runs *runs, const struct run *run, const struct hunt_spec *spec,
                            const struct rules *rules)
{
    struct failed_run failed = {
        .context =
            {
                .test = spec->test_name,
                .job = spec->job_name,
                .known_failed = true,
                .exit_code = run->job.exit_code == -1 ? 0 : run->job.exit_code,
                .signal = run->job.signal,
                .timed_out = run->job.timed_out,
                .count_lines = true,
            },
        .filed = g_ptr_array_new_with_free_func(failure_free),
        .vague = g_ptr_array_new_with_free_func(failure_free),
        .matches = prints(run, spec->match),
        .seconds = run->job.seconds,
        .held_seconds = run->job.held_seconds,
    };
    outcomes_init(&failed.outcomes);
    outcomes_read_text(&failed.outcomes, run->job.output);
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
    runs->seconds += run->job.seconds;
    if (failed.printed->len || failed.filed->len || failed.matches) {
        g_array_append_val(runs->failed, failed);
    } else {
        clear_failed_run(&failed);
        if (!runs->no_test_ran)
            runs->no_test_ran = g_steal_pointer(&found.no_test_ran);
    }
    g_free(found.no_test_ran);
}

void runs_init(struct runs *runs)
{
    *runs = (struct runs){.failed = g_array_new(FALSE, FALSE, sizeof(struct failed_run))};
    g_array_set_clear_func(runs->failed, clear_failed_run);
    outcomes_init(&runs->first_pass);
}

/* A log or a dump may show errors that a passing test expects, so only a result file counts. */
static bool has_failure_on_file(const struct run *run, const struct rules *rules)
{
    bool has_failure = false;
    JSON_EACH (file, run->job.files) {
        GBytes *bytes = run_file_bytes(NULL, file);
        struct report report;
        if (read_as_report(&report, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), rules,
                           &(struct scan_context){0})) {
            has_failure |= report.sources & (SOURCE_RESULTS | SOURCE_STREAM) && report.failures->len > 0;
            report_clear(&report);
        }
        g_bytes_unref(bytes);
    }
    return has_failure;
}

static void read_first_pass(struct runs *runs, const struct run *run, const struct hunt_spec *spec)
{
    struct scan_context context = {.test = spec->test_name};
    struct scan_result found = scan_output(&runs->first_pass, run, runs->rules, &context);
    outcomes_read_text(&runs->first_pass, run->job.output);
    read_files(&runs->first_pass, NULL, run, runs->rules);
    g_ptr_array_unref(found.failures);
    if (found.no_test_ran) {
        g_free(runs->no_test_ran);
        runs->no_test_ran = found.no_test_ran;
        runs->passes = 0;
    }
}

/* The worker goes by the exit status, but some harnesses exit as usual when a test fails. */
static void read_passes(struct runs *runs, const struct job_result *result, const struct hunt_spec *spec)
{
    json_t *passes = json_pack("[O?]", result->first_pass);
    json_array_extend(passes, result->later_passes);
    const json_t *first = NULL;
    JSON_EACH (pass, passes) {
        struct run run = decode_run(pass);
        if (runs->passes && has_failure_on_file(&run, runs->rules)) {
            runs->passes--, runs->total--;
            runs->seconds -= run.job.seconds;
            read_failed_run(runs, &run, spec, runs->rules);
        } else if (!first) {
            first = pass;
        }
    }
    struct run run = decode_run(first);
    if (runs->passes)
        read_first_pass(runs, &run, spec);
    json_decref(passes);
}

void runs_read(struct runs *runs, const struct job_result *result, const struct hunt_spec *spec,
               const struct rules *rules)
{
    runs->rules = rules;
    runs->total = runs->passes = CLAMP(result->passes, 0, INT32_MAX);
    runs->seconds = result->pass_seconds;
    read_passes(runs, result, spec);
    JSON_EACH (failure, result->failures) {
        struct run run = decode_run(failure);
        read_failed_run(runs, &run, spec, rules);
    }
    if (runs->passes || runs->failed->len)
        g_clear_pointer(&runs->no_test_ran, g_free);
}

void runs_clear(struct runs *runs)
{
    g_array_unref(runs->failed);
    g_free(runs->no_test_ran);
    outcomes_clear(&runs->first_pass);
}

static bool has_crashed(const struct job_run *run)
{
    return run->signal || run->timed_out || run->exit_code < -1 ||
           (run->exit_code > SHELL_SIGNAL_BASE && run->exit_code <= SHELL_SIGNAL_BASE + LAST_SIGNAL);
}

char *runs_find_refusal(const struct job_result *result, const json_t *stress, const json_t *runtime)
{
    char *line = NULL;
    if (result->passes > 0)
        return NULL;
    JSON_EACH (failure, result->failures) {
        struct job_run run = job_run_decode(failure);
        g_free(line);
        line = refusal_find(run.output, has_crashed(&run), stress, runtime);
        if (!line)
            break;
    }
    return line;
}

char *runs_find_miss(const struct job_result *result, const json_t *argv, const json_t *stress,
                     const json_t *runtime)
{
    char *why = NULL;
    if (result->passes > 0)
        why = arrival_find_miss(job_run_decode(result->first_pass).output, argv, stress, runtime);
    JSON_EACH (failure, result->failures)
        why = why ? why : arrival_find_miss(job_run_decode(failure).output, argv, stress, runtime);
    return why;
}
