/* Helix runs .NET's tests in work items and reports them to Azure. Only a work item's console shows a crash, and
 * the stress settings. */
#include <inttypes.h>
#include <string.h>

#include "base/text_tree.h"
#include "daemon/common/remote/timestamp.h"
#include "daemon/intake/sources/azure.h"

enum {
    RUNS_PER_PAGE = 100,
    RESULTS_PER_PAGE = 1000,
    MAX_PAGES = 100,
    MAX_PASSES = 20 * RESULTS_PER_PAGE, /* of a larger test run, only the failures are read */
    MAX_DETAILS = 200,                  /* each is a request */
    MAX_CONSOLES = 100,                 /* for one test run: when more fail, they mostly fail alike */
};

/* A test's result, or one of the results under it. */
struct azure_result {
    int64_t id;
    const char *name, *title, *storage, *type, *group_type, *outcome, *message, *stack, *comment;
    const json_t *sub_results;
};

struct work_item {
    const char *name, *console_path;
    bool has_results; /* a test in it failed, and not just the work item as a whole */
};

static const struct field test_run_fields[] = {
    FIELD(struct azure_test_run, id),
    FIELD(struct azure_test_run, total, .key = "totalTests"),
    FIELD(struct azure_test_run, passed, .key = "passedTests"),
    FIELD(struct azure_test_run, name),
    {0},
};

static const struct field result_fields[] = {
    FIELD(struct azure_result, id),
    FIELD(struct azure_result, name, .key = "automatedTestName"),
    FIELD(struct azure_result, title, .key = "testCaseTitle"),
    FIELD(struct azure_result, storage, .key = "automatedTestStorage"),
    FIELD(struct azure_result, type, .key = "automatedTestType"),
    FIELD(struct azure_result, group_type, .key = "resultGroupType"),
    FIELD(struct azure_result, outcome),
    FIELD(struct azure_result, message, .key = "errorMessage"),
    FIELD(struct azure_result, stack, .key = "stackTrace"),
    FIELD(struct azure_result, comment),
    FIELD(struct azure_result, sub_results, .key = "subResults"),
    {0},
};

/* Takes query. */
static int list_by_skipping(struct source_client *client, const char *path, json_t *query, int page_size,
                            remote_visitor *visit, void *context, struct error *err)
{
    int rc = 0;
    json_object_set_new(query, "$top", json_integer(page_size));
    for (int page = 0, size = page_size; rc == 0 && size == page_size; page++) {
        json_t *body = NULL;
        json_object_set_new(query, "$skip", json_integer((json_int_t)page * page_size));
        rc = page == MAX_PAGES ? error_set(err, ERR_TOO_LARGE, "more than %d entries", page * page_size)
                               : client_get(&body, client, path, json_incref(query), "value", err);
        const json_t *items = json_object_get(body, "value");
        size = (int)json_array_size(items);
        JSON_EACH (item, items)
            if (rc == 0)
                rc = visit(context, item, err);
        json_decref(body);
    }
    json_decref(query);
    return rc;
}

static struct ci_job publisher_of(const json_t *test_run, const GPtrArray *jobs)
{
    const json_t *place = json_object_get(test_run, "pipelineReference");
    const json_t *reference = json_object_get(place, "jobReference");
    const char *stage = json_get_text(json_object_get(place, "stageReference"), "stageName", "");
    char *identifier =
        g_strjoin(".", stage, json_get_text(json_object_get(place, "phaseReference"), "phaseName", ""),
                  json_get_text(reference, "jobName", ""), NULL);
    struct ci_job publisher = {.attempt = json_get_int(reference, "attempt", 1),
                               .finished_at =
                                   timestamp_parse(json_get_text(test_run, "completedDate", NULL))};
    for (guint i = 0; i < jobs->len; i++) {
        const struct azure_job *job = jobs->pdata[i];
        if (job->job.attempt == publisher.attempt &&
            (azure_is(job->identifier, identifier) ||
             azure_is(job->identifier, identifier + strlen(stage) + 1)))
            publisher = job->job;
    }
    g_free(identifier);
    return publisher;
}

static int append_item(void *items, const json_t *item, struct error *err)
{
    return json_array_append(items, (json_t *)item);
}

int azure_list_tests(GArray *test_runs, struct import *import, const GPtrArray *jobs, struct error *err)
{
    json_t *query = azure_query(), *items = json_array();
    json_object_set_new(query, "buildUri", json_string(import->run->location));
    json_object_set_new(query, "includeRunDetails", json_true());
    int rc = list_by_skipping(&import->source->client, "/_apis/test/runs", query, RUNS_PER_PAGE, append_item,
                              items, err);
    JSON_EACH (item, items) {
        struct azure_test_run test_run = {.total = -1, .name = "", .job = publisher_of(item, jobs)};
        record_decode(&test_run, test_run_fields, item);
        test_run.name = import_text(import, "%s", test_run.name);
        g_array_append_val(test_runs, test_run);
    }
    json_decref(items);
    struct source_file all = {.key = "tests", .name = "the test results", .job.attempt = 1};
    return rc < 0 ? import_skip_or_retry(import, &all, err) : 0;
}

struct test_run_reader {
    struct import *import;
    struct source_file file;
    const char *path;
    bool is_stored;            /* already, so that only its work items are wanted */
    struct case_reader *cases; /* NULL until the first result, which shows their style */
    int details;               /* how many have been asked for */
    GPtrArray *work_items;     /* those that failed */
    GTree *work_items_by_path;
};

static struct azure_result decode_result(const json_t *item)
{
    struct azure_result result = {.outcome = "", .comment = ""};
    record_decode(&result, result_fields, item);
    return result;
}

static enum test_outcome outcome_of(const struct azure_result *result)
{
    static const char *const failures[] = {"Failed", "Error", "Timeout", "Aborted", NULL};
    if (g_strv_contains(failures, result->outcome))
        return TEST_FAILED;
    return azure_is(result->outcome, "Passed") ? TEST_PASSED : TEST_SKIPPED;
}

/* Notes the Helix work item, if any, of a failed result. True if the result is no test, and says only that the work
 * item as a whole failed. */
static bool note_work_item(struct test_run_reader *reader, const struct azure_result *result)
{
    json_t *comment = json_loads(result->comment, 0, NULL);
    const char *job = json_get_text(comment, "HelixJobId", NULL);
    const char *name = json_get_text(comment, "HelixWorkItemName", NULL);
    bool whole = job && name && result->name && g_str_has_suffix(result->name, ".WorkItemExecution");
    if (job && name) {
        GString *path = g_string_append_uri_escaped(g_string_new("/api/2019-06-17/jobs/"), job, NULL, FALSE);
        g_string_append_uri_escaped(g_string_append(path, "/workitems/"), name, NULL, FALSE);
        struct work_item *item =
            g_tree_lookup(reader->work_items_by_path, g_string_append(path, "/console")->str);
        if (!item) {
            g_ptr_array_add(reader->work_items, item = g_new(struct work_item, 1));
            *item = (struct work_item){import_text(reader->import, "%s", name),
                                       import_text(reader->import, "%s", path->str)};
            g_tree_insert(reader->work_items_by_path, (char *)item->console_path, item);
        }
        item->has_results |= !whole;
        g_string_free(path, TRUE);
    }
    json_decref(comment);
    return whole;
}

static int fetch_console(struct import *import, const struct work_item *item,
                         const struct source_file *results, struct error *err)
{
    struct source *source = import->source;
    struct remote_options options = {&source->settings->helix, source->config->folder, REMOTE_TOKEN,
                                     .cancel = source->client.cancel};
    struct source_file file = {FILE_CONSOLE,
                               item->console_path,
                               import_text(import, "%s of %s: console", item->name, results->name),
                               results->job,
                               results->platform_hint,
                               item->has_results ? results->key : NULL};
    if (import->held->len >= MAX_CONSOLES)
        error_format(err, ERR_TOO_LARGE, "%d other work items failed too", MAX_CONSOLES);
    else if (!source->helix.remote && client_open(&source->helix, options, err) < 0)
        error_prepend(err, "helix");
    else
        return import_fetch(import, &file, &source->helix, item->console_path, err);
    return import_skip_or_retry(import, &file, err);
}

/* attempt is the test's own result, or one of those under it. */
static void add_case(struct test_run_reader *reader, const struct azure_result *test,
                     const struct azure_result *attempt)
{
    if (!reader->cases)
        reader->cases = import_begin_cases(reader->import, &reader->file,
                                           azure_is(test->type, "JUnit") ? CASES_JUNIT : CASES_XUNIT);
    case_reader_add(reader->cases, &(struct test_case){test->storage, test->name ? test->name : test->title,
                                                       outcome_of(attempt), .message = attempt->message,
                                                       .stack = attempt->stack});
}

/* Adds the innermost failures among items, and returns how many there were. */
static int add_sub_failures(struct test_run_reader *reader, const struct azure_result *test,
                            const json_t *items)
{
    int count = 0;
    JSON_EACH (item, items) {
        struct azure_result child = decode_result(item);
        int deeper = add_sub_failures(reader, test, child.sub_results);
        bool failed = !deeper && outcome_of(&child) == TEST_FAILED;
        if (failed)
            add_case(reader, test, &child);
        count += deeper + failed;
    }
    return count;
}

static int add_result(void *context, const json_t *item, struct error *err)
{
    struct test_run_reader *reader = context;
    struct azure_result test = decode_result(item);
    bool failed = outcome_of(&test) == TEST_FAILED;
    if ((failed && note_work_item(reader, &test)) || reader->is_stored)
        return 0;
    /* The retries of a test, and the cases of a parameterised one, have their messages in results under it. */
    bool hides_failures =
        azure_is(test.group_type, "rerun") || (failed && azure_is(test.group_type, "dataDriven"));
    json_t *details = NULL;
    int rc = 0;
    if (hides_failures && reader->details++ < MAX_DETAILS) {
        const char *path = import_text(reader->import, "%s/%" PRId64, reader->path, test.id);
        json_t *query = azure_query();
        json_object_set_new(query, "detailsToInclude", json_string("subResults"));
        rc = client_get(&details, &reader->import->source->client, path, query, NULL, err);
    }
    if (!add_sub_failures(reader, &test, decode_result(details).sub_results) || !failed)
        add_case(reader, &test, &test);
    json_decref(details);
    return rc;
}

static int read_results(struct test_run_reader *reader, const struct azure_test_run *test_run,
                        struct error *err)
{
    struct import *import = reader->import;
    bool with_passes = !reader->is_stored && test_run->total <= MAX_PASSES &&
                       source_wants_passes(import->source, import->run);
    if (!with_passes && test_run->total == test_run->passed)
        return 0;
    json_t *query = azure_query();
    if (!with_passes)
        json_object_set_new(query, "outcomes", json_string("Failed,Error,Timeout,Aborted"));
    if (list_by_skipping(&import->source->client, reader->path, query, RESULTS_PER_PAGE, add_result, reader,
                         err) < 0)
        return import_skip_or_retry(import, &reader->file, err);
    for (guint i = 0; i < reader->work_items->len; i++)
        if (fetch_console(import, reader->work_items->pdata[i], &reader->file, err) < 0)
            return -1;
    if (reader->cases && import_store_cases(import, &reader->file, reader->cases, err) < 0)
        return -1;
    return import_store_held(import, FILE_CONSOLE, err);
}

static int read_test_run(struct import *import, const struct azure_test_run *test_run, struct error *err)
{
    const char *key = import_text(import, "tests/%" PRId64, test_run->id);
    const char *name = import_text(import, "%s (test run %" PRId64 ")", test_run->name, test_run->id);
    struct test_run_reader reader = {
        .import = import,
        .file = {FILE_RESULTS, key, name, test_run->job, .platform_hint = test_run->name},
        .path = import_text(import, "/_apis/test/Runs/%" PRId64 "/results", test_run->id),
        .is_stored = import_has(import, key),
        .work_items = g_ptr_array_new_with_free_func(g_free),
        .work_items_by_path = text_tree_new(NULL, NULL),
    };
    int rc = read_results(&reader, test_run, err);
    case_reader_free(reader.cases);
    g_tree_unref(reader.work_items_by_path);
    g_ptr_array_unref(reader.work_items);
    return rc;
}

int azure_read_tests(struct import *import, const GArray *test_runs, const char *job_key, struct error *err)
{
    ARRAY_EACH (struct azure_test_run, test_run, test_runs)
        if (g_strcmp0(test_run->job.key, job_key) == 0 && read_test_run(import, test_run, err) < 0)
            return -1;
    return 0;
}
