/* Azure Pipelines: builds, their jobs in every attempt, and the logs of those that failed. */
#include <inttypes.h>
#include <string.h>

#include "daemon/common/remote/timestamp.h"
#include "daemon/intake/sources/azure_tests.h"

enum { PAGE_SIZE = 200, PAGES_AT_ONCE = 5 };

static bool is_of_repository(const struct source *source, const json_t *build)
{
    const char *wanted = source->settings->repository;
    const json_t *repository = json_object_get(build, "repository");
    /* A repository on GitHub has OWNER/NAME for its id. */
    return !wanted || source_says(repository, "id", wanted) || source_says(repository, "name", wanted);
}

/* A build that passed may have failed in an earlier attempt, which only its timeline tells. */
static json_t *describe_build(const struct source *source, const json_t *build)
{
    const char *branch = json_get_text(build, "sourceBranch", "");
    bool proposal = source_says(build, "reason", "pullRequest") || g_str_has_prefix(branch, "refs/pull/") ||
                    g_str_has_prefix(branch, "refs/heads/gh-readonly-queue/");
    json_t *id = json_sprintf("%" PRId64, json_get_int(build, "id", 0));
    char *page = g_strconcat("/_build/results?buildId=", json_string_value(id), NULL);
    char *url = http_url(source->settings->endpoint.url, page, NULL);
    json_int_t finished_at = timestamp_of(build, "finishTime");
    json_t *run = json_pack("{s:O,s:o,s:I,s:I,s:s,s:s?,s:s,s:s,s:b,s:s}", "key", id, "id", id, "version",
                            finished_at, "finished_at", finished_at, "pipeline",
                            json_get_text(json_object_get(build, "definition"), "name", ""), "commit",
                            json_get_text(build, "sourceVersion", NULL), "branch", source_branch(branch),
                            "url", url, "pull_request", proposal, "uri", json_get_text(build, "uri", ""));
    g_free(url);
    g_free(page);
    return run;
}

static int list_builds(struct listing *listing, struct source *source, struct error *err)
{
    json_t *query =
        json_pack("{s:s,s:s,s:s,s:o,s:o,s:i}", "api-version", AZURE_API_VERSION, "statusFilter", "completed",
                  "queryOrder", "finishTimeDescending", "minTime", timestamp_text(listing->from), "maxTime",
                  timestamp_text(listing->to), "$top", PAGE_SIZE);
    int rc = 0;
    bool more = true;
    for (int page = 0; rc == 0 && more && (page < PAGES_AT_ONCE || !listing->cut_at); page++) {
        struct remote_reply reply;
        rc = client_get_page(&reply, &source->client, "/_apis/build/builds", query, "value", err);
        JSON_EACH (build, json_object_get(reply.body, "value")) {
            if (is_of_repository(source, build))
                json_array_append_new(listing->runs, describe_build(source, build));
            listing->cut_at = timestamp_of(build, "finishTime");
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
static json_t *errors_of(const json_t *record)
{
    GString *text = g_string_new(NULL);
    JSON_EACH (issue, json_object_get(record, "issues"))
        if (source_says(issue, "type", "error"))
            g_string_append_printf(text, "\n##[error]%s\n", json_get_text(issue, "message", ""));
    json_t *errors = json_text(text->str);
    g_string_free(text, TRUE);
    return errors;
}

static void add_job(json_t *jobs, const json_t *record, const json_t *run)
{
    int64_t attempt = json_get_int(record, "attempt", 1);
    const char *id = json_get_text(record, "id", "");
    char *key = g_strdup_printf("%s/%" PRId64, id, attempt);
    json_t *errors = errors_of(record);
    bool stopped = source_says(record, "result", "canceled") || source_says(record, "result", "abandoned");
    bool hung = stopped && strstr(json_string_value(errors), "ran longer than the maximum time");
    json_object_set_new(
        jobs, key,
        json_pack("{s:s,s:s,s:s,s:o,s:I,s:I,s:b,s:b,s:b,s:I,s:o}", "key", key, "name",
                  json_get_text(record, "name", ""), "identifier", json_get_text(record, "identifier", ""),
                  "url", json_sprintf("%s&view=logs&j=%s", json_get_text(run, "url", ""), id), "attempt",
                  (json_int_t)attempt, "finished_at", (json_int_t)timestamp_of(record, "finishTime"),
                  "failed", hung || source_says(record, "result", "failed"), "warned",
                  source_says(record, "result", "succeededWithIssues"), "cancelled",
                  (stopped && !hung) || !source_says(record, "state", "completed"), "log",
                  (json_int_t)json_get_int(json_object_get(record, "log"), "id", 0), "errors", errors));
    g_free(key);
}

static char *build_path(const struct reading *reading, const char *tail)
{
    return g_strconcat("/_apis/build/builds/", json_get_text(reading->run, "id", ""), tail, NULL);
}

/* Adds the timeline's jobs by key and, to timelines, the ids of those that hold earlier attempts. */
static int read_timeline(json_t *jobs, json_t *timelines, const struct reading *reading, const char *id,
                         struct error *err)
{
    char *escaped = g_uri_escape_string(id, NULL, FALSE);
    char *tail = g_strconcat("/timeline", *id ? "/" : "", escaped, NULL), *path = build_path(reading, tail);
    json_t *timeline = NULL;
    int rc = client_get(&timeline, &reading->source->client, path, azure_query(), NULL, err);
    if (timeline && !json_is_array(json_object_get(timeline, "records")))
        rc = error_set(err, ERR_INPUT, "the build's timeline has no records");
    JSON_EACH (record, json_object_get(timeline, "records")) {
        if (source_says(record, "type", "Job"))
            add_job(jobs, record, reading->run);
        JSON_EACH (previous, json_object_get(record, "previousAttempts"))
            if (!json_has_text(timelines, json_get_text(previous, "timelineId", "")))
                json_array_append(timelines, json_object_get(previous, "timelineId"));
    }
    json_decref(timeline);
    g_free(path);
    g_free(tail);
    g_free(escaped);
    return rc;
}

static int hold_log(struct reading *reading, const json_t *job, struct error *err)
{
    int64_t log = json_get_int(job, "log", 0);
    char *tail = g_strdup_printf("/logs/%" PRId64 "?api-version=" AZURE_API_VERSION, log);
    char *path = build_path(reading, tail), *name = g_strdup_printf("job-%" PRId64 ".log", log);
    struct run_file file = {FILE_LOG, json_get_text(job, "key", ""), name, job};
    FILE *content = NULL;
    int rc = 0;
    if (!reading_has(reading, file.key))
        rc = log ? reading_download(&content, reading, &reading->source->client, path, err)
                 : reading_scratch(&content, reading, err);
    if (content) {
        fputs(json_get_text(job, "errors", ""), content);
        reading_hold(reading, &file, content);
    }
    if (rc < 0)
        rc = reading_excuse(reading, &file, err);
    g_free(name);
    g_free(path);
    g_free(tail);
    return rc;
}

static int read_job(struct reading *reading, const json_t *job, const json_t *test_runs, struct error *err)
{
    if (json_get_bool(job, "cancelled") ||
        !source_wants(reading->source->settings->jobs, json_get_text(job, "name", "")))
        return 0;
    if ((json_get_bool(job, "failed") && hold_log(reading, job, err) < 0) ||
        azure_read_tests(reading, test_runs, job, err) < 0)
        return -1;
    return reading_release(reading, FILE_LOG, err);
}

static bool may_have_failed_tests(json_t *jobs)
{
    const char *key;
    json_t *job;
    json_object_foreach (jobs, key, job)
        if (json_get_bool(job, "failed") || json_get_bool(job, "warned"))
            return true;
    return false;
}

static int read_build(struct reading *reading, struct error *err)
{
    json_t *jobs = json_object(), *timelines = json_pack("[s]", ""), *test_runs = json_array();
    int rc = 0;
    JSON_EACH (timeline, timelines)
        if (rc == 0)
            rc = read_timeline(jobs, timelines, reading, json_string_value(timeline), err);
    if (rc == 0 && (may_have_failed_tests(jobs) || source_wants_passes(reading->source, reading->run)))
        rc = azure_list_tests(test_runs, reading, jobs, err);
    if (rc == 0)
        rc = azure_read_tests(reading, test_runs, NULL, err);
    const char *key;
    json_t *job;
    json_object_foreach (jobs, key, job)
        if (rc == 0)
            rc = read_job(reading, job, test_runs, err);
    json_decref(test_runs);
    json_decref(timelines);
    json_decref(jobs);
    return rc;
}

const struct adapter adapter_azure = {
    .kind = "azure",
    .auth = REMOTE_BASIC,
    .headers = (const char *const[]){"X-TFS-FedAuthRedirect: Suppress", NULL},
    .file_type = "text/plain",
    .list = list_builds,
    .read = read_build,
};
