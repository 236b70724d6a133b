/* GitHub Actions. */
#include <inttypes.h>
#include <string.h>

#include "daemon/common/app/clock.h"
#include "daemon/common/remote/timestamp.h"
#include "daemon/intake/sources/github_artefacts.h"
#include "daemon/intake/sources/reading.h"

enum {
    PAGE_SIZE = 100,
    MAX_LISTED_RUNS = 1000, /* where GitHub ends a filtered list, without saying so */
    MAX_RUN_ITEMS = 20000,
    LEAST_TIME_LIMIT_S = 60,
    RERUN_LIMIT_S = 31 * SECONDS_PER_DAY,
};

/* tail is after ".../actions/". Takes query, to which the page size is added. */
static int get_all(json_t *items, size_t most, struct source *source, const char *tail, json_t *query,
                   const char *key, struct error *err)
{
    char *path = g_strdup_printf("/repos/%s/actions/%s", source->settings->repository, tail);
    json_object_set_new(query, "per_page", json_integer(PAGE_SIZE));
    int rc = client_get_pages(items, most, &source->client, path, query, key, err);
    g_free(path);
    return rc;
}

/* A run's name is whatever its author computes, so its file names the workflow. */
static json_t *workflow_of(const json_t *run)
{
    const char *path = json_get_text(run, "path", "");
    char *file = g_strndup(path, strcspn(path, "@"));
    json_t *name = json_text(strrchr(file, '/') ? strrchr(file, '/') + 1 : file);
    g_free(file);
    return name;
}

/* A comment starts a run on the default branch, but what it checks out is nearly always the pull request. */
static bool tests_a_proposal(const json_t *run)
{
    return g_str_has_prefix(json_get_text(run, "event", ""), "pull_request") ||
           source_says(run, "event", "merge_group") || source_says(run, "event", "issue_comment") ||
           g_str_has_prefix(json_get_text(run, "head_branch", ""), "gh-readonly-queue/");
}

static json_t *describe_run(const json_t *run)
{
    const json_t *head = json_object_get(run, "head_repository");
    bool fork = json_get_int(head, "id", -1) != json_get_int(json_object_get(run, "repository"), "id", 0);
    const char *branch = json_get_text(run, "head_branch", "");
    json_t *id = json_sprintf("%" PRId64, json_get_int(run, "id", 0));
    int64_t attempt = json_get_int(run, "run_attempt", 1);
    return json_pack(
        "{s:O,s:o,s:I,s:I,s:b,s:o,s:s?,s:o,s:s?,s:b}", "key", id, "id", id, "version", (json_int_t)attempt,
        "finished_at", (json_int_t)timestamp_of(run, "updated_at"), "passed",
        attempt == 1 && source_says(run, "conclusion", "success"), "pipeline", workflow_of(run), "commit",
        json_get_text(run, "head_sha", NULL), "branch",
        fork ? json_sprintf("%s:%s", json_get_text(head, "full_name", "fork"), branch) : json_text(branch),
        "url", json_get_text(run, "html_url", NULL), "pull_request", fork || tests_a_proposal(run));
}

/* GitHub's own runs, such as Dependabot's, are "dynamic". They are on the default branch, but test nothing. */
static bool has_verdict(const json_t *run)
{
    return source_says(run, "status", "completed") && !source_says(run, "conclusion", "skipped") &&
           !source_says(run, "conclusion", "action_required") && !source_says(run, "event", "dynamic");
}

static int list_runs(struct listing *listing, struct source *source, struct error *err)
{
    json_t *from = timestamp_text(listing->from), *to = timestamp_text(listing->to), *runs = json_array();
    json_t *query =
        json_pack("{s:o}", "created", json_sprintf("%s..%s", json_string_value(from), json_string_value(to)));
    int rc = get_all(runs, MAX_LISTED_RUNS, source, "runs", query, "workflow_runs", err);
    JSON_EACH (run, runs)
        if (has_verdict(run))
            json_array_append_new(listing->runs, describe_run(run));
    listing->cut_at = timestamp_of(json_array_get(runs, MAX_LISTED_RUNS - 1), "created_at");
    json_decref(runs);
    json_decref(to);
    json_decref(from);
    return rc;
}

static json_t *describe_job(const json_t *job)
{
    return json_pack("{s:o,s:s,s:s?,s:I,s:I,s:I,s:b,s:b}", "key",
                     json_sprintf("%" PRId64, json_get_int(job, "id", 0)), "name",
                     json_get_text(job, "name", ""), "url", json_get_text(job, "html_url", NULL), "attempt",
                     (json_int_t)json_get_int(job, "run_attempt", 1), "started_at",
                     (json_int_t)timestamp_of(job, "started_at"), "finished_at",
                     (json_int_t)timestamp_of(job, "completed_at"), "failed",
                     source_says(job, "conclusion", "failure") || source_says(job, "conclusion", "timed_out"),
                     "cancelled", source_says(job, "conclusion", "cancelled"));
}

/* A partial rerun lists the jobs that it did not run once more, with new ids and their old times. */
static json_t *jobs_that_ran(const json_t *listed, int64_t last_attempt)
{
    json_t *first_attempts = json_object(), *jobs = json_array();
    for (int pass = 0; pass < 2; pass++)
        JSON_EACH (job, listed) {
            char *run =
                g_strjoin(" ", json_get_text(job, "started_at", ""), json_get_text(job, "name", ""), NULL);
            int64_t attempt = json_get_int(job, "run_attempt", 1);
            int64_t first = MIN(attempt, json_get_int(first_attempts, run, attempt));
            json_object_set_new(first_attempts, run, json_integer(first));
            if (pass && attempt == first && attempt <= last_attempt &&
                !source_says(job, "conclusion", "skipped"))
                json_array_append_new(jobs, describe_job(job));
            g_free(run);
        }
    json_decref(first_attempts);
    return jobs;
}

static bool may_have_timed_out(const struct reading *reading, const json_t *job)
{
    return json_get_bool(job, "cancelled") && !json_get_bool(reading->run, "pull_request") &&
           json_get_int(job, "finished_at", 0) - json_get_int(job, "started_at", 0) >= LEAST_TIME_LIMIT_S &&
           source_wants(reading->source->settings->jobs, json_get_text(job, "name", ""));
}

static void note_timeout(json_t *job, const json_t *annotation)
{
    const char *message = json_get_text(annotation, "message", "");
    if (strstr(message, "has exceeded the maximum execution time"))
        json_object_update_new(
            job, json_pack("{s:b,s:b,s:s}", "cancelled", false, "failed", true, "ending", message));
}

/* A job that passes its time limit is called cancelled, and only an annotation of its check run, which has the
 * job's id, says why. A token that may not read those still reads all else. */
static int find_timeouts(const json_t *jobs, const struct reading *reading, struct error *err)
{
    struct source *source = reading->source;
    int rc = 0;
    JSON_EACH (job, jobs) {
        if (rc < 0 || !may_have_timed_out(reading, job))
            continue;
        char *path = g_strdup_printf("/repos/%s/check-runs/%s/annotations", source->settings->repository,
                                     json_get_text(job, "key", ""));
        json_t *annotations = NULL;
        rc = client_get(&annotations, &source->client, path, json_pack("{s:i}", "per_page", PAGE_SIZE), NULL,
                        err);
        JSON_EACH (annotation, annotations)
            note_timeout(job, annotation);
        json_decref(annotations);
        g_free(path);
    }
    return rc < 0 && err->code == ERR_TRANSIENT ? -1 : 0;
}

static bool is_wanted(const struct source *source, const json_t *job)
{
    const char *name = json_get_text(job, "name", NULL);
    return !json_get_bool(job, "cancelled") && (!name || source_wants(source->settings->jobs, name));
}

static int fetch(struct reading *reading, const struct run_file *file, struct error *err)
{
    struct source *source = reading->source;
    char *path = g_strdup_printf("/repos/%s/actions/%s", source->settings->repository, file->key);
    int rc = reading_fetch(reading, file, &source->client, path, err);
    g_free(path);
    return rc;
}

static int read_artefact(struct reading *reading, const json_t *artefact, struct error *err)
{
    char *key = g_strdup_printf("artifacts/%" PRId64 "/zip", json_get_int(artefact, "id", 0));
    const char *name = json_get_text(artefact, "name", "");
    struct run_file file = {FILE_RESULTS, key, name, json_object_get(artefact, "maker"),
                            .platform_hint = name};
    int64_t most_mib = reading->source->settings->max_file_mib;
    int rc;
    if (json_get_int(artefact, "size_in_bytes", 0) > most_mib << 20 && !reading_has(reading, key)) {
        error_format(err, ERR_TOO_LARGE, "it is larger than max_file_mib, which is %" PRId64, most_mib);
        rc = reading_excuse(reading, &file, err);
    } else {
        rc = fetch(reading, &file, err);
    }
    g_free(key);
    return rc;
}

/* A NULL job stands for the artefacts whose job is not known to have failed. */
static int read_artefacts(struct reading *reading, const json_t *artefacts, const json_t *job,
                          struct error *err)
{
    JSON_EACH (artefact, artefacts) {
        const json_t *maker = json_object_get(artefact, "maker");
        if ((json_get_bool(maker, "failed") ? maker : NULL) == job && is_wanted(reading->source, maker) &&
            read_artefact(reading, artefact, err) < 0)
            return -1;
    }
    return 0;
}

static int read_failed_job(struct reading *reading, const json_t *job, const json_t *artefacts,
                           struct error *err)
{
    char *key = g_strdup_printf("jobs/%s/logs", json_get_text(job, "key", ""));
    char *name = g_strdup_printf("job-%s.log", json_get_text(job, "key", ""));
    int rc = fetch(reading, &(struct run_file){FILE_LOG, key, name, job}, err) < 0 ||
                     read_artefacts(reading, artefacts, job, err) < 0
                 ? -1
                 : reading_release(reading, FILE_LOG, err);
    g_free(name);
    g_free(key);
    return rc;
}

static int get_of_run(json_t *items, const struct reading *reading, const char *what, json_t *query,
                      struct error *err)
{
    char *tail = g_strdup_printf("runs/%s/%s", json_get_text(reading->run, "id", ""), what);
    int rc = get_all(items, MAX_RUN_ITEMS, reading->source, tail, query, what, err);
    g_free(tail);
    return rc;
}

/* Those made after the run finished belong to a rerun that has not. */
static int get_artefacts(json_t *wanted, const struct reading *reading, struct error *err)
{
    json_t *all = json_array();
    int rc = get_of_run(all, reading, "artifacts", json_object(), err);
    JSON_EACH (artefact, all)
        if (source_wants(reading->source->settings->artefacts, json_get_text(artefact, "name", "")) &&
            timestamp_of(artefact, "created_at") <= json_get_int(reading->run, "finished_at", 0))
            json_array_append(wanted, artefact);
    json_decref(all);
    return rc;
}

static int read_run(struct reading *reading, struct error *err)
{
    json_t *artefacts = json_array(), *listed = json_array();
    int rc = get_artefacts(artefacts, reading, err);
    if (rc == 0 && (json_array_size(artefacts) || !json_get_bool(reading->run, "passed")))
        rc = get_of_run(listed, reading, "jobs", json_pack("{s:s}", "filter", "all"), err);
    json_t *jobs = jobs_that_ran(listed, json_get_int(reading->run, "version", 1));
    if (rc == 0)
        rc = find_timeouts(jobs, reading, err);
    github_place_artefacts(artefacts, jobs);
    if (rc == 0)
        rc = read_artefacts(reading, artefacts, NULL, err);
    JSON_EACH (job, jobs)
        if (rc == 0 && json_get_bool(job, "failed") && is_wanted(reading->source, job))
            rc = read_failed_job(reading, job, artefacts, err);
    json_decref(jobs);
    json_decref(listed);
    json_decref(artefacts);
    return rc;
}

const struct adapter adapter_github = {
    .kind = "github",
    .auth = REMOTE_BEARER,
    .headers = (const char *const[]){"X-GitHub-Api-Version: 2022-11-28", NULL},
    .lookback_s = RERUN_LIMIT_S,
    .list = list_runs,
    .read = read_run,
};
