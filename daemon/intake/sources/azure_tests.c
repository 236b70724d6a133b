#include "daemon/intake/sources/azure_tests.h"

#include <inttypes.h>
#include <string.h>

#include "daemon/common/remote/timestamp.h"
#include "daemon/intake/sources/helix.h"
#include "daemon/intake/sources/results.h"

enum {
    RUNS_PER_PAGE = 100,
    RESULTS_PER_PAGE = 1000,
    MAX_PAGES = 100,
    MAX_PASSES = 20 * RESULTS_PER_PAGE, /* of a larger test run, only the failures are read */
    MAX_DETAILS = 200,                  /* each is a request */
};

json_t *azure_query(void)
{
    return json_pack("{s:s}", "api-version", AZURE_API_VERSION);
}

/* Takes query. */
static int list_by_skipping(struct client *client, const char *path, json_t *query, int page_size,
                            remote_visitor *visit, void *context, struct error *err)
{
    int rc = 0;
    json_object_set_new(query, "$top", json_integer(page_size));
    for (int page = 0, size = page_size; rc == 0 && size == page_size; page++) {
        json_t *body = NULL;
        json_object_set_new(query, "$skip", json_integer((json_int_t)page * page_size));
        rc = page == MAX_PAGES ? error_set(err, ERR_TOO_LARGE, "more than %d entries", page * page_size)
                               : client_get(&body, client, path, json_incref(query), "value", err);
        size = (int)json_array_size(json_object_get(body, "value"));
        JSON_EACH (item, json_object_get(body, "value"))
            if (rc == 0)
                rc = visit(context, item, err);
        json_decref(body);
    }
    json_decref(query);
    return rc;
}

/* A job's identifier is STAGE.PHASE.JOB, or PHASE.JOB in a pipeline without stages. */
static json_t *publisher_of(const json_t *test_run, json_t *jobs)
{
    const json_t *place = json_object_get(test_run, "pipelineReference");
    const json_t *reference = json_object_get(place, "jobReference");
    const char *stage = json_get_text(json_object_get(place, "stageReference"), "stageName", "");
    char *identifier =
        g_strjoin(".", stage, json_get_text(json_object_get(place, "phaseReference"), "phaseName", ""),
                  json_get_text(reference, "jobName", ""), NULL);
    json_int_t attempt = json_get_int(reference, "attempt", 1);
    const char *key;
    json_t *job, *found = NULL;
    json_object_foreach (jobs, key, job) {
        if (json_get_int(job, "attempt", 1) == attempt &&
            (source_says(job, "identifier", identifier) ||
             source_says(job, "identifier", identifier + strlen(stage) + 1)))
            found = job;
    }
    g_free(identifier);
    return found ? json_incref(found)
                 : json_pack("{s:I,s:I}", "attempt", attempt, "finished_at",
                             (json_int_t)timestamp_of(test_run, "completedDate"));
}

static int add_test_run(void *test_runs, const json_t *test_run, struct error *err)
{
    return json_array_append(test_runs, (json_t *)test_run);
}

int azure_list_tests(json_t *test_runs, struct reading *reading, json_t *jobs, struct error *err)
{
    json_t *query = azure_query();
    json_object_set(query, "buildUri", json_object_get(reading->run, "uri"));
    json_object_set_new(query, "includeRunDetails", json_true());
    int rc = list_by_skipping(&reading->source->client, "/_apis/test/runs", query, RUNS_PER_PAGE,
                              add_test_run, test_runs, err);
    JSON_EACH (test_run, test_runs)
        json_object_set_new(test_run, "job", publisher_of(test_run, jobs));
    return rc < 0
               ? reading_excuse(reading, &(struct run_file){.key = "tests", .name = "the test results"}, err)
               : 0;
}

struct transcript {
    struct client *client;
    char *path;
    FILE *file; /* NULL if the results are stored already, and only their work items are wanted */
    enum results_dialect dialect;
    int written, details;
    json_t *work_items;
};

static enum test_outcome outcome_of(const json_t *result)
{
    static const char *const failures[] = {"Failed", "Error", "Timeout", "Aborted", NULL};
    if (g_strv_contains(failures, json_get_text(result, "outcome", "")))
        return TEST_FAILED;
    return source_says(result, "outcome", "Passed") ? TEST_PASSED : TEST_SKIPPED;
}

/* attempt is the test's own result, or one of those under it. */
static void write_result(struct transcript *transcript, const json_t *test, const json_t *attempt)
{
    if (!transcript->written++) {
        transcript->dialect = source_says(test, "automatedTestType", "JUnit") ? RESULTS_JUNIT : RESULTS_XUNIT;
        results_begin(transcript->file, transcript->dialect);
    }
    results_add(
        transcript->file, transcript->dialect,
        &(struct result){
            .class = json_get_text(test, "automatedTestStorage", NULL),
            .name = json_get_text(test, "automatedTestName", json_get_text(test, "testCaseTitle", NULL)),
            .outcome = outcome_of(attempt),
            .message = json_get_text(attempt, "errorMessage", NULL),
            .stack = json_get_text(attempt, "stackTrace", NULL),
        });
}

/* How many there were. */
static int write_failures_under(struct transcript *transcript, const json_t *test, const json_t *parent)
{
    int count = 0;
    JSON_EACH (child, json_object_get(parent, "subResults")) {
        int deeper = write_failures_under(transcript, test, child);
        bool failed = !deeper && outcome_of(child) == TEST_FAILED;
        if (failed)
            write_result(transcript, test, child);
        count += deeper + failed;
    }
    return count;
}

/* The retries of a test, and the cases of a parameterised one, have their messages in results under it. */
static bool hides_failures(const json_t *test)
{
    return source_says(test, "resultGroupType", "rerun") ||
           (outcome_of(test) == TEST_FAILED && source_says(test, "resultGroupType", "dataDriven"));
}

static int transcribe(void *context, const json_t *test, struct error *err)
{
    struct transcript *transcript = context;
    bool failed = outcome_of(test) == TEST_FAILED;
    if ((failed && helix_note_failure(transcript->work_items, test)) || !transcript->file)
        return 0;
    json_t *details = NULL;
    int rc = 0;
    if (hides_failures(test) && transcript->details++ < MAX_DETAILS) {
        char *path = g_strdup_printf("%s/%" PRId64, transcript->path, json_get_int(test, "id", 0));
        json_t *query = azure_query();
        json_object_set_new(query, "detailsToInclude", json_string("subResults"));
        rc = client_get(&details, transcript->client, path, query, NULL, err);
        g_free(path);
    }
    if (!write_failures_under(transcript, test, details) || !failed)
        write_result(transcript, test, test);
    json_decref(details);
    return rc;
}

static int transcribe_all(struct transcript *transcript, const struct reading *reading,
                          const json_t *test_run, struct error *err)
{
    int64_t total = json_get_int(test_run, "totalTests", -1);
    bool with_passes =
        transcript->file && total <= MAX_PASSES && source_wants_passes(reading->source, reading->run);
    if (!with_passes && total == json_get_int(test_run, "passedTests", 0))
        return 0;
    json_t *query = azure_query();
    if (!with_passes)
        json_object_set_new(query, "outcomes", json_string("Failed,Error,Timeout,Aborted"));
    int rc = list_by_skipping(transcript->client, transcript->path, query, RESULTS_PER_PAGE, transcribe,
                              transcript, err);
    if (transcript->written)
        results_end(transcript->file, transcript->dialect);
    return rc;
}

static int read_test_run(struct reading *reading, const json_t *test_run, struct error *err)
{
    int64_t id = json_get_int(test_run, "id", 0);
    const char *title = json_get_text(test_run, "name", "");
    char *key = g_strdup_printf("tests/%" PRId64, id),
         *name = g_strdup_printf("%s (test run %" PRId64 ")", title, id);
    struct run_file file = {FILE_RESULTS, key, name, json_object_get(test_run, "job"),
                            .platform_hint = title};
    struct transcript transcript = {&reading->source->client,
                                    g_strdup_printf("/_apis/test/Runs/%" PRId64 "/results", id),
                                    .work_items = json_object()};
    bool is_new = !reading_has(reading, key);
    int rc;
    if ((is_new && reading_scratch(&transcript.file, reading, err) < 0) ||
        transcribe_all(&transcript, reading, test_run, err) < 0)
        rc = reading_excuse(reading, &file, err);
    else if ((rc = helix_hold_consoles(reading, transcript.work_items, &file, err)) == 0 &&
             transcript.written)
        rc = reading_store(reading, &file, g_steal_pointer(&transcript.file), err);
    if (rc == 0)
        rc = reading_release(reading, FILE_CONSOLE, err);
    g_clear_pointer(&transcript.file, fclose);
    json_decref(transcript.work_items);
    g_free(transcript.path);
    g_free(name);
    g_free(key);
    return rc;
}

int azure_read_tests(struct reading *reading, const json_t *test_runs, const json_t *job, struct error *err)
{
    JSON_EACH (test_run, test_runs) {
        const json_t *publisher = json_object_get(test_run, "job");
        if ((json_object_get(publisher, "key") ? publisher : NULL) == job &&
            read_test_run(reading, test_run, err) < 0)
            return -1;
    }
    return 0;
}
