/* Azure Pipelines: builds, their jobs in every attempt, the logs of those that failed, and the test runs that they
 * published.
 *
 * Helix runs .NET's tests in work items and reports them to Azure. Only a work item's console shows a crash, and
 * the stress settings, so that is fetched for each one that failed. */
#include <inttypes.h>
#include <string.h>

#include "base/text_tree.h"
#include "daemon/common/remote/timestamp.h"
#include "daemon/intake/sources/import.h"

#define AZURE_API_VERSION "7.1"

enum {
    BUILDS_PER_PAGE = 200,
    PAGES_AT_ONCE = 5,
    RUNS_PER_PAGE = 100,
    RESULTS_PER_PAGE = 1000,
    MAX_PAGES = 100,
    MAX_PASSES = 20 * RESULTS_PER_PAGE, /* of a larger test run, only the failures are read */
    MAX_DETAILS = 200,                  /* each is a request */
    MAX_CONSOLES = 100,                 /* for one test run: when more fail, they mostly fail alike */
};

struct azure_reference {
    const char *id, *name;
};

struct azure_build {
    int64_t id;
    const char *uri, *reason, *branch, *commit, *finish_time;
    struct azure_reference definition, repository;
};

/* A stage, a job, a task or another step in a build's timeline. */
struct timeline_record {
    const char *id, *type, *name, *identifier, *state, *result, *start_time, *finish_time;
    int64_t attempt;
    const json_t *log, *issues, *previous_attempts;
};

struct azure_job {
    struct ci_job job;
    const char *identifier; /* STAGE.PHASE.JOB, or PHASE.JOB in a pipeline without stages */
    int64_t log_id;         /* 0 if it has no log */
};

struct azure_test_run {
    int64_t id, total, passed;
    const char *name;
    struct ci_job job; /* that published it */
    bool has_retries;  /* a test passed when it was run again */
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

static const struct field reference_fields[] = FIELDS(struct azure_reference, id, name);

static const struct field build_fields[] =
    FIELDS(struct azure_build, id, uri, reason, KEYED(branch, "sourceBranch"), KEYED(commit, "sourceVersion"),
           KEYED(finish_time, "finishTime"), NESTED(definition, reference_fields),
           NESTED(repository, reference_fields));

static const struct field record_fields[] = FIELDS(
    struct timeline_record, id, type, name, identifier, state, result, KEYED(start_time, "startTime"),
    KEYED(finish_time, "finishTime"), attempt, log, issues, KEYED(previous_attempts, "previousAttempts"));

static const struct field test_run_fields[] =
    FIELDS(struct azure_test_run, id, KEYED(total, "totalTests"), KEYED(passed, "passedTests"), name);

static const struct field result_fields[] =
    FIELDS(struct azure_result, id, KEYED(name, "automatedTestName"), KEYED(title, "testCaseTitle"),
           KEYED(storage, "automatedTestStorage"), KEYED(type, "automatedTestType"),
           KEYED(group_type, "resultGroupType"), outcome, KEYED(message, "errorMessage"),
           KEYED(stack, "stackTrace"), comment, KEYED(sub_results, "subResults"));

/* Azure's words are compared in any case. text may be NULL. */
static bool is_word(const char *text, const char *word)
{
    return text && g_ascii_strcasecmp(text, word) == 0;
}

static json_t *new_query(void)
{
    return json_pack("{s:s}", "api-version", AZURE_API_VERSION);
}

/* No build is listed as passed: it may have failed in an earlier attempt, which only its timeline tells. */
static void add_build(struct run_listing *listing, const struct azure_build *build)
{
    const struct source_config *settings = listing->source->settings;
    /* A repository on GitHub has OWNER/NAME for its id. */
    if (settings->repository && !is_word(build->repository.id, settings->repository) &&
        !is_word(build->repository.name, settings->repository))
        return;
    char *id = g_strdup_printf("%" PRId64, build->id),
         *page = g_strconcat("/_build/results?buildId=", id, NULL);
    char *url = http_url(settings->endpoint.url, page, NULL);
    int64_t finished_at = timestamp_parse(build->finish_time);
    listing_add(listing, &(struct polled_run){
                             .key = id,
                             .version = finished_at,
                             .finished_at = finished_at,
                             .pipeline = build->definition.name,
                             .id = id,
                             .commit = build->commit,
                             .branch = source_branch(build->branch),
                             .url = url,
                             .pull_request = is_word(build->reason, "pullRequest") ||
                                             g_str_has_prefix(build->branch, "refs/pull/") ||
                                             g_str_has_prefix(build->branch, "refs/heads/gh-readonly-queue/"),
                             .location = build->uri,
                         });
    g_free(url);
    g_free(page);
    g_free(id);
}

static int list_builds(struct run_listing *listing, struct error *err)
{
    json_t *query =
        json_pack("{s:s,s:s,s:s,s:o,s:o,s:i}", "api-version", AZURE_API_VERSION, "statusFilter", "completed",
                  "queryOrder", "finishTimeDescending", "minTime", timestamp_text(listing->from), "maxTime",
                  timestamp_text(listing->to), "$top", BUILDS_PER_PAGE);
    int rc = 0;
    bool more = true;
    for (int page = 0; rc == 0 && more && (page < PAGES_AT_ONCE || !listing->cut_at); page++) {
        struct remote_reply reply;
        rc = client_get_page(&reply, &listing->source->client, "/_apis/build/builds", query, "value", err);
        JSON_EACH (item, json_object_get(reply.body, "value")) {
            struct azure_build build = {.uri = "", .branch = "", .definition.name = ""};
            record_decode(&build, build_fields, item);
            add_build(listing, &build);
            listing->cut_at = timestamp_parse(build.finish_time);
        }
        json_t *token = json_object_get(reply.headers, "x-ms-continuationtoken");
        more =
            json_string_length(token) > 0 && !json_equal(token, json_object_get(query, "continuationToken"));
        json_object_set(query, "continuationToken", token);
        remote_reply_clear(&reply);
    }
    if (!more)
        listing->cut_at = 0;
    json_decref(query);
    return rc;
}

/* What Azure itself says of a job, such as that its agent was lost. */
static const char *errors_of(struct import *import, const struct timeline_record *record)
{
    GString *text = g_string_new(NULL);
    JSON_EACH (issue, record->issues)
        if (is_word(json_get_text(issue, "type", NULL), "error"))
            g_string_append_printf(text, "\n##[error]%s\n", json_get_text(issue, "message", ""));
    const char *errors = import_text(import, "%s", text->str);
    g_string_free(text, TRUE);
    return errors;
}

static struct azure_job job_of(struct import *import, const struct timeline_record *record)
{
    const char *errors = errors_of(import, record);
    bool stopped = is_word(record->result, "canceled") || is_word(record->result, "abandoned");
    bool hung = stopped && strstr(errors, "ran longer than the maximum time");
    return (struct azure_job){
        .job = {.key = import_text(import, "%s/%" PRId64, record->id, record->attempt),
                .name = import_text(import, "%s", record->name),
                .url = import_text(import, "%s&view=logs&j=%s", import->run->url, record->id),
                .attempt = record->attempt,
                .started_at = timestamp_parse(record->start_time),
                .finished_at = timestamp_parse(record->finish_time),
                .failed = hung || is_word(record->result, "failed"),
                .cancelled = (stopped && !hung) || !is_word(record->state, "completed"),
                .ending = errors},
        .identifier = import_text(import, "%s", record->identifier),
        .log_id = json_get_int(record->log, "id", 0),
    };
}

/* A build's jobs in every attempt. Earlier attempts are in timelines of their own, which repeat some jobs. */
struct timelines {
    json_t *ids;     /* "" is the build's own */
    GPtrArray *jobs; /* struct azure_job */
    GTree *jobs_by_key;
};

static void add_record(struct timelines *timelines, struct import *import, const json_t *item)
{
    struct timeline_record record = {.id = "", .name = "", .identifier = "", .attempt = 1};
    record_decode(&record, record_fields, item);
    JSON_EACH (previous, record.previous_attempts) {
        const char *id = json_get_text(previous, "timelineId", "");
        if (!json_has_text(timelines->ids, id))
            json_array_append_new(timelines->ids, json_string(id));
    }
    if (!is_word(record.type, "Job"))
        return;
    struct azure_job job = job_of(import, &record),
                     *kept = g_tree_lookup(timelines->jobs_by_key, job.job.key);
    if (!kept) {
        g_ptr_array_add(timelines->jobs, kept = g_new(struct azure_job, 1));
        g_tree_insert(timelines->jobs_by_key, (char *)job.job.key, kept);
    }
    *kept = job;
}

static int read_timeline(struct timelines *timelines, struct import *import, const char *id,
                         struct error *err)
{
    char *escaped = g_uri_escape_string(id, NULL, FALSE);
    const char *path =
        import_text(import, "/_apis/build/builds/%s/timeline%s%s", import->run->id, *id ? "/" : "", escaped);
    json_t *timeline = NULL;
    int rc = client_get(&timeline, &import->source->client, path, new_query(), NULL, err);
    const json_t *records = json_object_get(timeline, "records");
    if (timeline && !json_is_array(records))
        rc = error_set(err, ERR_INPUT, "the build's timeline has no records");
    JSON_EACH (item, records)
        add_record(timelines, import, item);
    json_decref(timeline);
    g_free(escaped);
    return rc;
}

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

/* Helix's Job Monitor is one job that publishes the results of all the others, in test runs that name no job. Such a
 * run stands for a job itself, in the attempt that was under way when it ended. */
static struct ci_job as_job(struct import *import, const json_t *test_run, const GPtrArray *jobs)
{
    const char *name = json_get_text(test_run, "name", NULL);
    struct ci_job own = {.name = name ? import_text(import, "%s", name) : NULL,
                         .url = import_text(import,
                                            "%s&view=ms.vss-test-web.build-test-results-tab&runId=%" PRId64,
                                            import->run->url, json_get_int(test_run, "id", 0)),
                         .attempt = 1,
                         .finished_at = timestamp_parse(json_get_text(test_run, "completedDate", NULL))};
    for (guint i = 0; i < jobs->len; i++) {
        const struct azure_job *other = jobs->pdata[i];
        if (other->job.started_at <= own.finished_at && own.finished_at <= other->job.finished_at)
            own.attempt = MAX(own.attempt, other->job.attempt);
    }
    return own;
}

static struct ci_job publisher_of(struct import *import, const json_t *test_run, const GPtrArray *jobs)
{
    const json_t *place = json_object_get(test_run, "pipelineReference");
    const json_t *reference = json_object_get(place, "jobReference");
    if (!json_get_text(reference, "jobName", NULL))
        return as_job(import, test_run, jobs);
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
            (is_word(job->identifier, identifier) ||
             is_word(job->identifier, identifier + strlen(stage) + 1)))
            publisher = job->job;
    }
    g_free(identifier);
    return publisher;
}

static bool shows_retries(const json_t *test_run)
{
    JSON_EACH (count, json_object_get(test_run, "runStatistics")) {
        const char *kind = json_get_text(count, "resultMetadata", NULL);
        if (is_word(json_get_text(count, "outcome", NULL), "Passed") &&
            (is_word(kind, "rerun") || is_word(kind, "flaky")))
            return true;
    }
    return false;
}

static int list_test_runs(GArray *test_runs, struct import *import, const GPtrArray *jobs, struct error *err)
{
    json_t *query = new_query(), *items = json_array();
    json_object_set_new(query, "buildUri", json_string(import->run->location));
    json_object_set_new(query, "includeRunDetails", json_true());
    int rc = list_by_skipping(&import->source->client, "/_apis/test/runs", query, RUNS_PER_PAGE,
                              remote_collect, items, err);
    JSON_EACH (item, items) {
        struct azure_test_run test_run = {.total = -1,
                                          .name = "",
                                          .job = publisher_of(import, item, jobs),
                                          .has_retries = shows_retries(item)};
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
    bool with_passes;          /* otherwise, a pass counts only if it followed a failure */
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
    return is_word(result->outcome, "Passed") ? TEST_PASSED : TEST_SKIPPED;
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
                                           is_word(test->type, "JUnit") ? CASES_JUNIT : CASES_XUNIT);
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
    /* The retries of a test, and the cases of a parameterised one, have their messages in results under it. */
    bool hides_failures =
        is_word(test.group_type, "rerun") || (failed && is_word(test.group_type, "dataDriven"));
    bool has_failure = failed || hides_failures;
    if (!has_failure && !reader->with_passes)
        return 0;
    if (has_failure && (note_work_item(reader, &test) || reader->is_stored))
        return 0;
    json_t *details = NULL;
    int rc = 0;
    if (hides_failures && reader->details++ < MAX_DETAILS) {
        const char *path = import_text(reader->import, "%s/%" PRId64, reader->path, test.id);
        json_t *query = new_query();
        json_object_set_new(query, "detailsToInclude", json_string("subResults"));
        rc = client_get(&details, &reader->import->source->client, path, query, NULL, err);
    }
    if (!add_sub_failures(reader, &test, decode_result(details).sub_results) || !failed)
        add_case(reader, &test, &test);
    json_decref(details);
    return rc;
}

/* outcomes is NULL for all. */
static int list_results(struct test_run_reader *reader, const char *outcomes, struct error *err)
{
    json_t *query = json_pack("{s:s,s:s*}", "api-version", AZURE_API_VERSION, "outcomes", outcomes);
    return list_by_skipping(&reader->import->source->client, reader->path, query, RESULTS_PER_PAGE,
                            add_result, reader, err);
}

/* Azure cannot list just the tests that were retried, so those are sought among all that passed. */
static int list_wanted_results(struct test_run_reader *reader, const struct azure_test_run *test_run,
                               struct error *err)
{
    if (reader->with_passes)
        return list_results(reader, NULL, err);
    if (test_run->total != test_run->passed && list_results(reader, "Failed,Error,Timeout,Aborted", err) < 0)
        return -1;
    bool can_list = test_run->passed < (int64_t)MAX_PAGES * RESULTS_PER_PAGE;
    return test_run->has_retries && can_list ? list_results(reader, "Passed", err) : 0;
}

static int read_results(struct test_run_reader *reader, const struct azure_test_run *test_run,
                        struct error *err)
{
    struct import *import = reader->import;
    reader->with_passes = !reader->is_stored && test_run->total <= MAX_PASSES &&
                          source_wants_passes(import->source, import->run);
    if (list_wanted_results(reader, test_run, err) < 0)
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

/* Stores those that the job with that key published or, for NULL, those whose job is not known. */
static int read_test_runs(struct import *import, const GArray *test_runs, const char *job_key,
                          struct error *err)
{
    ARRAY_EACH (struct azure_test_run, test_run, test_runs)
        if (g_strcmp0(test_run->job.key, job_key) == 0 &&
            (!test_run->job.name || pattern_allows(import->source->settings->jobs, test_run->job.name)) &&
            read_test_run(import, test_run, err) < 0)
            return -1;
    return 0;
}

static int fetch_log(struct import *import, const struct azure_job *job, struct error *err)
{
    const char *path =
        import_text(import, "/_apis/build/builds/%s/logs/%" PRId64 "?api-version=" AZURE_API_VERSION,
                    import->run->id, job->log_id);
    struct source_file log = {FILE_LOG, job->job.key, import_text(import, "job-%" PRId64 ".log", job->log_id),
                              job->job};
    return import_fetch(import, &log, &import->source->client, job->log_id ? path : NULL, err);
}

static int read_job(struct import *import, const struct azure_job *job, const GArray *test_runs,
                    struct error *err)
{
    if (job->job.cancelled || !pattern_allows(import->source->settings->jobs, job->job.name))
        return 0;
    if ((job->job.failed && fetch_log(import, job, err) < 0) ||
        read_test_runs(import, test_runs, job->job.key, err) < 0)
        return -1;
    return import_store_held(import, FILE_LOG, err);
}

static int read_build(struct import *import, struct error *err)
{
    GPtrArray *jobs = g_ptr_array_new_with_free_func(g_free);
    struct timelines timelines = {json_pack("[s]", ""), jobs, text_tree_new(NULL, NULL)};
    GArray *test_runs = g_array_new(FALSE, FALSE, sizeof(struct azure_test_run));
    int rc = 0;
    JSON_EACH (id, timelines.ids)
        if (rc == 0)
            rc = read_timeline(&timelines, import, json_string_value(id), err);
    if (rc == 0)
        rc = list_test_runs(test_runs, import, jobs, err);
    if (rc == 0)
        rc = read_test_runs(import, test_runs, NULL, err);
    for (guint i = 0; rc == 0 && i < jobs->len; i++)
        rc = read_job(import, jobs->pdata[i], test_runs, err);
    g_array_unref(test_runs);
    g_tree_unref(timelines.jobs_by_key);
    json_decref(timelines.ids);
    g_ptr_array_unref(jobs);
    return rc;
}

const struct adapter adapter_azure = {
    .auth = REMOTE_BASIC,
    .headers = (const char *const[]){"X-TFS-FedAuthRedirect: Suppress", NULL},
    .file_type = "text/plain",
    .run_fields = (const struct field[])FIELDS(struct polled_run, KEYED(location, "uri")),
    .list = list_builds,
    .read = read_build,
};
