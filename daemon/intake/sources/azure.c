#include "daemon/intake/sources/azure.h"

#include <inttypes.h>
#include <string.h>

#include "base/text_tree.h"
#include "daemon/common/remote/timestamp.h"

enum { PAGE_SIZE = 200, PAGES_AT_ONCE = 5 };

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
    const char *id, *type, *name, *identifier, *state, *result, *finish_time;
    int64_t attempt;
    const json_t *log, *issues, *previous_attempts;
};

static const struct field reference_fields[] = {
    FIELD(struct azure_reference, id), FIELD(struct azure_reference, name), {0}};

static const struct field build_fields[] = {
    FIELD(struct azure_build, id),
    FIELD(struct azure_build, uri),
    FIELD(struct azure_build, reason),
    FIELD(struct azure_build, branch, .key = "sourceBranch"),
    FIELD(struct azure_build, commit, .key = "sourceVersion"),
    FIELD(struct azure_build, finish_time, .key = "finishTime"),
    FIELD_RECORD(struct azure_build, definition, reference_fields),
    FIELD_RECORD(struct azure_build, repository, reference_fields),
    {0},
};

static const struct field record_fields[] = {
    FIELD(struct timeline_record, id),
    FIELD(struct timeline_record, type),
    FIELD(struct timeline_record, name),
    FIELD(struct timeline_record, identifier),
    FIELD(struct timeline_record, state),
    FIELD(struct timeline_record, result),
    FIELD(struct timeline_record, finish_time, .key = "finishTime"),
    FIELD(struct timeline_record, attempt),
    FIELD(struct timeline_record, log),
    FIELD(struct timeline_record, issues),
    FIELD(struct timeline_record, previous_attempts, .key = "previousAttempts"),
    {0},
};

bool azure_is(const char *text, const char *word)
{
    return text && g_ascii_strcasecmp(text, word) == 0;
}

json_t *azure_query(void)
{
    return json_pack("{s:s}", "api-version", AZURE_API_VERSION);
}

/* No build is listed as passed: it may have failed in an earlier attempt, which only its timeline tells. */
static void add_build(struct listing *listing, const struct azure_build *build)
{
    const struct source_config *settings = listing->source->settings;
    /* A repository on GitHub has OWNER/NAME for its id. */
    if (settings->repository && !azure_is(build->repository.id, settings->repository) &&
        !azure_is(build->repository.name, settings->repository))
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
                             .pull_request = azure_is(build->reason, "pullRequest") ||
                                             g_str_has_prefix(build->branch, "refs/pull/") ||
                                             g_str_has_prefix(build->branch, "refs/heads/gh-readonly-queue/"),
                             .location = build->uri,
                         });
    g_free(url);
    g_free(page);
    g_free(id);
}

static int list_builds(struct listing *listing, struct error *err)
{
    json_t *query =
        json_pack("{s:s,s:s,s:s,s:o,s:o,s:i}", "api-version", AZURE_API_VERSION, "statusFilter", "completed",
                  "queryOrder", "finishTimeDescending", "minTime", timestamp_text(listing->from), "maxTime",
                  timestamp_text(listing->to), "$top", PAGE_SIZE);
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
        if (azure_is(json_get_text(issue, "type", NULL), "error"))
            g_string_append_printf(text, "\n##[error]%s\n", json_get_text(issue, "message", ""));
    const char *errors = import_text(import, "%s", text->str);
    g_string_free(text, TRUE);
    return errors;
}

static struct azure_job job_of(struct import *import, const struct timeline_record *record)
{
    const char *errors = errors_of(import, record);
    bool stopped = azure_is(record->result, "canceled") || azure_is(record->result, "abandoned");
    bool hung = stopped && strstr(errors, "ran longer than the maximum time");
    return (struct azure_job){
        .job = {.key = import_text(import, "%s/%" PRId64, record->id, record->attempt),
                .name = import_text(import, "%s", record->name),
                .url = import_text(import, "%s&view=logs&j=%s", import->run->url, record->id),
                .attempt = record->attempt,
                .finished_at = timestamp_parse(record->finish_time),
                .failed = hung || azure_is(record->result, "failed"),
                .cancelled = (stopped && !hung) || !azure_is(record->state, "completed"),
                .ending = errors},
        .identifier = import_text(import, "%s", record->identifier),
        .log_id = json_get_int(record->log, "id", 0),
        .has_warnings = azure_is(record->result, "succeededWithIssues"),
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
    if (!azure_is(record.type, "Job"))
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
    int rc = client_get(&timeline, &import->source->client, path, azure_query(), NULL, err);
    const json_t *records = json_object_get(timeline, "records");
    if (timeline && !json_is_array(records))
        rc = error_set(err, ERR_INPUT, "the build's timeline has no records");
    JSON_EACH (item, records)
        add_record(timelines, import, item);
    json_decref(timeline);
    g_free(escaped);
    return rc;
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
    if (job->job.cancelled || !source_pattern_allows(import->source->settings->jobs, job->job.name))
        return 0;
    if ((job->job.failed && fetch_log(import, job, err) < 0) ||
        azure_read_tests(import, test_runs, job->job.key, err) < 0)
        return -1;
    return import_store_held(import, FILE_LOG, err);
}

static bool may_have_failed_tests(const GPtrArray *jobs)
{
    for (guint i = 0; i < jobs->len; i++) {
        const struct azure_job *job = jobs->pdata[i];
        if (job->job.failed || job->has_warnings)
            return true;
    }
    return false;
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
    if (rc == 0 && (may_have_failed_tests(jobs) || source_wants_passes(import->source, import->run)))
        rc = azure_list_tests(test_runs, import, jobs, err);
    if (rc == 0)
        rc = azure_read_tests(import, test_runs, NULL, err);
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
    .run_fields = (const struct field[]){FIELD(struct polled_run, location, .key = "uri"), {0}},
    .list = list_builds,
    .read = read_build,
};
