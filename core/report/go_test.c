/* The events of `go test -json`. Tests and packages interleave, a panic is printed after its test's verdict,
 * and a package can be run again, so nothing is judged before the end. */
#include <string.h>

#include "base/text_tree.h"
#include "core/report/format.h"
#include "core/report/stray.h"
#include "core/signature/normalise.h"
#include "core/signature/redact.h"

enum { TEST_OVERHEAD_BYTES = 160, MAX_EVENT_LINES = 20, MAX_MESSAGES = 100 };

struct go_test {
    const char *name;
    struct clip output;   /* of the attempt in progress */
    struct clip evidence; /* of the attempts that failed */
    json_t *messages;     /* the gists of its own, if a subtest failed; or NULL */
    enum test_outcome outcome;
    int package_run; /* in which it last ended */
    bool has_ended, running;
    bool said_passed; /* what comes under its name after that is really another test's */
    struct go_test *last_failed_subtest;
};

struct go_package {
    const char *name;
    GTree *tests;
    struct clip output;
    int runs; /* that have ended */
    bool failed, passed, cached, explained;
    const char *unfinished; /* a test that never ended, or NULL */
    struct collector *collector;
};

struct go_reader {
    struct collector *collector;
    struct stray stray;
    GTree *packages;
    GString *pending; /* the start of an event that is spread over lines */
    int pending_lines;
    bool any_cached, any_ran;
};

static bool go_recognises(const char *head)
{
    if (!strstr(head, "\"Action\":"))
        return false;
    /* jq and PowerShell save the events as an array, or spread each over lines. */
    return g_regex_match_simple(
        "^[ \\t[]*+\\{(?=.*\"(?:Package|ImportPath|Test)\": *\").*\"Action\": *\"(?:start|run|output|pass|fail|skip|build-output)\""
        "|^[ \\t[]*+\\{\\s*\\n(?=(?:[ \\t]*+\".*\\r?\\n){0,8}?[ \\t]*+\"(?:Package|ImportPath|Test)\": *\")"
        "(?:[ \\t]*+\".*\\r?\\n){0,8}?[ \\t]*+\"Action\": *\"(?:start|run|output|pass|fail|skip|build-output)\"",
        head, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

static void test_free(void *data)
{
    struct go_test *test = data;
    clip_clear(&test->output);
    clip_clear(&test->evidence);
    json_decref(test->messages);
    g_free(test);
}

static void package_free(void *data)
{
    struct go_package *package = data;
    g_tree_unref(package->tests);
    clip_clear(&package->output);
    g_free(package);
}

static struct go_package *package_of(struct go_reader *reader, const json_t *event)
{
    /* Build events name "package [package.test]". */
    const char *path = json_get_text(event, "Package", json_get_text(event, "ImportPath", ""));
    char *name = g_strndup(path, strcspn(path, " "));
    struct go_package *package = g_tree_lookup(reader->packages, name);
    if (!package) {
        package = g_new0(struct go_package, 1);
        package->tests = text_tree_new(g_free, test_free);
        package->name = name;
        package->collector = reader->collector;
        collector_hold(reader->collector, (int64_t)strlen(name) + TEST_OVERHEAD_BYTES);
        g_tree_insert(reader->packages, g_steal_pointer(&name), package);
    }
    g_free(name);
    return package;
}

static struct go_test *test_named(struct go_package *package, const char *name)
{
    struct go_test *test = g_tree_lookup(package->tests, name);
    if (!test) {
        test = g_new0(struct go_test, 1);
        test->name = g_strdup(name);
        collector_hold(package->collector, (int64_t)strlen(name) + TEST_OVERHEAD_BYTES);
        g_tree_insert(package->tests, (char *)test->name, test);
    }
    return test;
}

static void hold_text(struct go_package *package, struct clip *clip, const char *text)
{
    int64_t before = (int64_t)clip_size(clip);
    clip_append(clip, text, strlen(text));
    collector_hold(package->collector, (int64_t)clip_size(clip) - before);
}

/* A subtest's own name can hold slashes. */
static struct go_test *parent_of(const struct go_package *package, const struct go_test *test)
{
    struct go_test *parent = NULL;
    char *name = g_strdup(test->name);
    for (char *slash; !parent && (slash = strrchr(name, '/'));) {
        *slash = '\0';
        parent = g_tree_lookup(package->tests, name);
    }
    g_free(name);
    return parent;
}

static void note_failed_subtest(const struct go_package *package, struct go_test *test)
{
    struct go_test *parent = parent_of(package, test);
    if (parent)
        parent->last_failed_subtest = test->last_failed_subtest ? test->last_failed_subtest : test;
}

static void end_test(struct go_package *package, struct go_test *test, enum test_outcome outcome)
{
    bool had_failed = test->has_ended && (test->outcome == TEST_FAILED || test->outcome == TEST_FLAKY);
    if (outcome == TEST_FAILED) {
        hold_text(package, &test->evidence, clip_text(&test->output));
        note_failed_subtest(package, test);
    }
    /* With -count, one failure fails the test. Only a later run of the package is a retry. */
    if (outcome == TEST_FAILED || !had_failed)
        test->outcome = outcome;
    else if (outcome == TEST_PASSED && test->package_run < package->runs)
        test->outcome = TEST_FLAKY;
    collector_hold(package->collector, -(int64_t)clip_size(&test->output));
    clip_clear(&test->output);
    test->package_run = package->runs;
    test->has_ended = true;
    test->running = false;
}

static bool is_framing(const char *text)
{
    static const char *const prefixes[] = {"=== ",   "--- FAIL", "--- PASS", "--- SKIP",
                                           "FAIL\n", "FAIL\t",   "PASS\n",   "exit status 1\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(text + strspn(text, " "), prefixes[i]))
            return true;
    return false;
}

static void read_test_event(struct go_package *package, struct go_test *test, const char *action,
                            const char *text)
{
    if (strcmp(action, "run") == 0)
        test->running = true;
    else if (strcmp(action, "pass") == 0)
        end_test(package, test, TEST_PASSED);
    else if (strcmp(action, "fail") == 0)
        end_test(package, test, TEST_FAILED);
    else if (strcmp(action, "skip") == 0)
        end_test(package, test, TEST_SKIPPED);
    else if (text && test->said_passed)
        hold_text(package, &package->output, text);
    else if (text && !test->running && test->outcome == TEST_FAILED)
        hold_text(package, &test->evidence, text);
    else if (text)
        hold_text(package, &test->output, text);
    test->said_passed = text && (test->said_passed || g_str_has_prefix(text, "--- PASS: "));
}

static void read_package_event(struct go_package *package, const char *action, const char *text)
{
    if (text) {
        package->cached |= g_str_has_prefix(text, "ok  \t") && strstr(text, "\t(cached)");
        hold_text(package, &package->output, text);
    } else if (strcmp(action, "fail") == 0 || strcmp(action, "pass") == 0 || strcmp(action, "skip") == 0) {
        package->failed |= *action == 'f';
        package->passed = *action != 'f';
        package->runs++;
    }
}

/* Returns whether it is an event. */
static bool read_event(struct go_reader *reader, const json_t *event)
{
    const char *action = json_get_text(event, "Action", NULL), *test = json_get_text(event, "Test", NULL);
    const char *text = json_get_text(event, "Output", NULL);
    if (!action)
        return false;
    struct go_package *package = package_of(reader, event);
    if (test && *test)
        read_test_event(package, test_named(package, test), action, text);
    else
        read_package_event(package, action, text);
    if (strcmp(action, "fail") == 0)
        scanner_note_failure(reader->stray.scanner);
    return true;
}

/* Removes the events with which the pending text begins, and what an array has between them. Returns whether the rest
 * may be the start of another. */
static bool read_pending(struct go_reader *reader)
{
    static const char separators[] = "[], \t\n";
    GString *pending = reader->pending;
    size_t used = 0;
    bool unfinished = false;
    for (bool is_event = true; is_event;) {
        size_t start = used + strspn(pending->str + used, separators);
        if (pending->str[start] != '{')
            break;
        json_error_t problem;
        json_t *event = json_loadb(pending->str + start, pending->len - start,
                                   JSON_ALLOW_NUL | JSON_DISABLE_EOF_CHECK, &problem);
        unfinished = !event && json_error_code(&problem) == json_error_premature_end_of_input;
        is_event = read_event(reader, event);
        json_decref(event);
        if (is_event) {
            used = start + problem.position;
            used += strspn(pending->str + used, separators);
        }
    }
    g_string_erase(pending, 0, (gssize)used);
    return unfinished;
}

static void release_pending(struct go_reader *reader)
{
    if (reader->pending->len)
        stray_feed(&reader->stray, reader->pending->str, reader->pending->len);
    g_string_truncate(reader->pending, 0);
    reader->pending_lines = 0;
}

static void go_feed_line(void *data, const char *line, size_t size)
{
    struct go_reader *reader = data;
    /* Events do not nest, so one that was cut short must not swallow the next. */
    if (line[strspn(line, " \t")] == '{')
        release_pending(reader);
    char *valid = g_utf8_make_valid(line, (gssize)size);
    g_string_append(reader->pending, valid);
    g_free(valid);
    size_t before = reader->pending->len;
    bool unfinished = read_pending(reader);
    reader->pending_lines = reader->pending->len < before ? 1 : reader->pending_lines + 1;
    if (!unfinished || reader->pending_lines > MAX_EVENT_LINES)
        release_pending(reader);
}

/* Finds crashes and races, but does not take a verdict that repeats another's for a failure. */
static bool scan_unframed(struct collector *collector, const char *test, const struct clip *clip)
{
    GString *text = g_string_new(NULL);
    for (const char *line = clip_text(clip), *end; *line; line = end) {
        end = strchrnul(line, '\n');
        end += *end != '\0';
        if (!is_framing(line))
            g_string_append_len(text, line, end - line);
    }
    bool found = text->len > 0 && collector_scan(collector, test, text->str, false);
    g_string_free(text, TRUE);
    return found;
}

/* A subtest's panic is printed once its ancestors have been reported, and so under the name of one of them. */
static gboolean return_panic(void *name, void *data, void *unused)
{
    struct go_test *test = data;
    const char *text = clip_text(&test->evidence), *panic = strstr(text, "\npanic: ");
    if (panic && test->last_failed_subtest) {
        clip_append(&test->last_failed_subtest->evidence, panic + 1, strlen(panic + 1));
        g_string_truncate(test->evidence.text, panic + 1 - text);
    }
    return FALSE;
}

static json_t *read_messages(const struct rules *rules, const struct go_test *test)
{
    static const char place[] = "_test.go:";
    json_t *messages = json_array();
    char *text = redact_with_known(clip_text(&test->evidence), rules->known_secrets), *rest = text;
    struct match match;
    match_init(&match);
    for (const char *line; (line = strsep(&rest, "\n")) && json_array_size(messages) < MAX_MESSAGES;) {
        const char *file = strstr(line, place), *message = file ? strstr(file, ": ") : NULL;
        char *gist = message ? normalise_gist(&match, rules, message + 2) : NULL;
        if (gist && !json_has_text(messages, gist))
            json_array_append_new(messages, json_text(gist));
        g_free(gist);
    }
    match_clear(&match);
    g_free(text);
    return messages;
}

/* Go prints an error as it does a note, so what a failed subtest's ancestors said becomes part of its failure. They
 * have been judged by now, since their names sort first. */
static void scan_failed_test(struct go_package *package, const struct go_test *test, const char *whole_name)
{
    const GPtrArray *failures = package->collector->report.failures;
    guint first = failures->len;
    collector_scan(package->collector, whole_name, clip_text(&test->evidence), true);
    while (first < failures->len && (test = parent_of(package, test)))
        JSON_EACH (message, test->messages)
            failure_add_part(failures->pdata[first], json_string_value(message));
}

static gboolean judge_test(void *name, void *data, void *owner)
{
    struct go_test *test = data;
    struct go_package *package = owner;
    struct collector *collector = package->collector;
    char *whole_name = g_strconcat(package->name, *package->name ? "." : "", test->name, NULL);
    if (test->outcome == TEST_FAILED || test->outcome == TEST_FLAKY) {
        package->explained = true;
        if (test->last_failed_subtest) {
            scan_unframed(collector, whole_name, &test->evidence);
            test->messages = read_messages(collector->rules, test);
        } else {
            scan_failed_test(package, test, whole_name);
        }
    }
    /* A crash or a timeout ends no test, and is printed under just one of those that were running. */
    if (!package->passed && scan_unframed(collector, whole_name, &test->output)) {
        test->outcome = TEST_FAILED;
        package->explained = test->has_ended = true;
    } else if (test->running && !package->passed) {
        clip_take(&package->output, &test->output);
        package->unfinished = test->name;
    }
    if (test->has_ended)
        collector_count(collector, whole_name, test->outcome);
    g_free(whole_name);
    return FALSE;
}

static gboolean judge_package(void *name, void *data, void *owner)
{
    struct go_package *package = data;
    struct go_reader *reader = owner;
    struct report *report = &reader->collector->report;
    guint first = report->failures->len;
    g_tree_foreach(package->tests, return_panic, NULL);
    g_tree_foreach(package->tests, judge_test, package);
    if (package->failed && !package->explained)
        collector_scan(reader->collector, NULL, clip_text(&package->output), true);
    else if (!package->passed)
        scan_unframed(reader->collector, NULL, &package->output);
    bool crashed = false;
    for (guint i = first; i < report->failures->len; i++)
        crashed |= ((struct failure *)report->failures->pdata[i])->fatal;
    if (package->unfinished && !crashed) {
        char *quoted = redact_secrets(package->unfinished);
        unexplained_add(report->unexplained, quoted, "the test never ended, and no crash explains that");
        g_free(quoted);
    }
    if (g_tree_nnodes(package->tests) > 0)
        *(package->cached ? &reader->any_cached : &reader->any_ran) = true;
    return FALSE;
}

static void *go_open(struct collector *collector)
{
    struct go_reader *reader = g_new0(struct go_reader, 1);
    reader->collector = collector;
    reader->pending = g_string_new(NULL);
    reader->packages = text_tree_new(g_free, package_free);
    stray_init(&reader->stray, collector);
    return reader;
}

static void go_finish(void *data)
{
    struct go_reader *reader = data;
    struct report *report = &reader->collector->report;
    release_pending(reader);
    if (!g_tree_nnodes(reader->packages) && !report->warning)
        report->warning =
            g_strdup("it looks like `go test -json`, but no event could be read: they must be whole, and "
                     "inside nothing but an array");
    g_tree_foreach(reader->packages, judge_package, reader);
    stray_finish(&reader->stray, false);
    if (reader->any_cached && !reader->any_ran && !report->no_test_ran)
        report->no_test_ran = g_strdup("go test replayed a cached result");
}

static void go_close(void *data)
{
    struct go_reader *reader = data;
    g_tree_unref(reader->packages);
    g_string_free(reader->pending, TRUE);
    stray_clear(&reader->stray);
    g_free(reader);
}

const struct format format_go_test = {.recognises = go_recognises,
                                      .open = go_open,
                                      .feed_line = go_feed_line,
                                      .finish = go_finish,
                                      .close = go_close};
