/* GitHub Actions: workflow runs, their jobs in every attempt, and their artefacts. */
#include <inttypes.h>
#include <string.h>

#include "base/text_tree.h"
#include "daemon/common/app/clock.h"
#include "daemon/common/remote/timestamp.h"
#include "daemon/intake/sources/import.h"
#include "daemon/intake/sources/platform_hint.h"

enum {
    PAGE_SIZE = 100,
    MAX_LISTED_RUNS = 1000, /* where GitHub ends a filtered list, without saying so */
    MAX_RUN_ITEMS = 20000,
    LEAST_TIME_LIMIT_S = 60,
    RERUN_LIMIT_S = 31 * SECONDS_PER_DAY,
};

enum conclusion { OTHER, SUCCESS, FAILURE, TIMED_OUT, CANCELLED, SKIPPED, ACTION_REQUIRED };
static const char *const conclusions[] = {"",          "success", "failure",         "timed_out",
                                          "cancelled", "skipped", "action_required", NULL};

struct github_repository {
    int64_t id;
    const char *full_name;
};

struct github_run {
    int64_t id, run_attempt;
    const char *path, *event, *status, *head_branch, *head_sha, *html_url, *created_at, *updated_at;
    enum conclusion conclusion;
    struct github_repository repository, head_repository;
};

struct github_job {
    int64_t id, run_attempt;
    const char *name, *html_url, *started_at, *completed_at;
    enum conclusion conclusion;
};

struct artefact {
    int64_t id, size_in_bytes;
    const char *name, *created_at;
    struct ci_job maker; /* our own guess */
};

static const struct field repository_fields[] = FIELDS(struct github_repository, id, full_name);

static const struct field run_fields[] =
    FIELDS(struct github_run, id, run_attempt, path, event, status, head_branch, head_sha, html_url,
           created_at, updated_at, ENUM(conclusion, conclusions), NESTED(repository, repository_fields),
           NESTED(head_repository, repository_fields));

static const struct field job_fields[] = FIELDS(struct github_job, id, run_attempt, name, html_url,
                                                started_at, completed_at, ENUM(conclusion, conclusions));

static const struct field artefact_fields[] = FIELDS(struct artefact, id, size_in_bytes, name, created_at);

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

/* A run that a comment or another workflow starts is listed on the default branch, whatever it checks out. That is
 * mostly a pull request. */
static bool tests_a_pull_request(const struct github_run *run)
{
    return g_str_has_prefix(run->event, "pull_request") || g_str_equal(run->event, "merge_group") ||
           g_str_equal(run->event, "issue_comment") || g_str_equal(run->event, "workflow_run") ||
           g_str_has_prefix(run->head_branch, "gh-readonly-queue/");
}

static void add_run(struct run_listing *listing, const struct github_run *run)
{
    bool fork = run->head_repository.id != run->repository.id;
    char *id = g_strdup_printf("%" PRId64, run->id);
    char *fork_branch = g_strjoin(":", run->head_repository.full_name, run->head_branch, NULL);
    /* A run's name is whatever its author computes, so its file names the workflow. */
    char *file = g_strndup(run->path, strcspn(run->path, "@"));
    listing_add(listing, &(struct polled_run){
                             .key = id,
                             .version = run->run_attempt,
                             .finished_at = timestamp_parse(run->updated_at),
                             .pipeline = strrchr(file, '/') ? strrchr(file, '/') + 1 : file,
                             .id = id,
                             .commit = run->head_sha,
                             .branch = fork ? fork_branch : run->head_branch,
                             .url = run->html_url,
                             .pull_request = fork || tests_a_pull_request(run),
                             .passed = run->run_attempt == 1 && run->conclusion == SUCCESS,
                         });
    g_free(file);
    g_free(fork_branch);
    g_free(id);
}

/* GitHub's own runs, such as Dependabot's, are "dynamic". They are on the default branch, but test nothing. */
static bool has_verdict(const struct github_run *run)
{
    return g_str_equal(run->status, "completed") && run->conclusion != SKIPPED &&
           run->conclusion != ACTION_REQUIRED && !g_str_equal(run->event, "dynamic");
}

static int list_runs(struct run_listing *listing, struct error *err)
{
    json_t *from = timestamp_text(listing->from), *to = timestamp_text(listing->to), *items = json_array();
    json_t *query =
        json_pack("{s:o}", "created", json_sprintf("%s..%s", json_string_value(from), json_string_value(to)));
    int rc = get_all(items, MAX_LISTED_RUNS, listing->source, "runs", query, "workflow_runs", err);
    JSON_EACH (item, items) {
        /* A fork that has been deleted leaves no head repository. */
        struct github_run run = {.run_attempt = 1,
                                 .path = "",
                                 .event = "",
                                 .status = "",
                                 .head_branch = "",
                                 .head_repository = {-1, "fork"}};
        record_decode(&run, run_fields, item);
        if (has_verdict(&run))
            add_run(listing, &run);
        if (item_index == MAX_LISTED_RUNS - 1)
            listing->cut_at = timestamp_parse(run.created_at);
    }
    json_decref(items);
    json_decref(to);
    json_decref(from);
    return rc;
}

/* A partial rerun lists the jobs that it did not run once more, with new ids and their old times. The result is of
 * struct ci_job, and borrows items. */
static GArray *jobs_that_ran(struct import *import, const json_t *items)
{
    GArray *jobs = g_array_new(FALSE, FALSE, sizeof(struct ci_job));
    GTree *first_attempts = text_tree_new(g_free, g_free);
    for (int pass = 0; pass < 2; pass++)
        JSON_EACH (item, items) {
            struct github_job listed = {.run_attempt = 1, .name = "", .started_at = ""};
            record_decode(&listed, job_fields, item);
            char *start = g_strjoin(" ", listed.started_at, listed.name, NULL);
            const int64_t *seen = g_tree_lookup(first_attempts, start);
            int64_t first = seen ? MIN(*seen, listed.run_attempt) : listed.run_attempt;
            g_tree_replace(first_attempts, start, g_memdup2(&first, sizeof first));
            if (!pass || listed.run_attempt != first || first > import->run->version ||
                listed.conclusion == SKIPPED)
                continue;
            struct ci_job job = {.key = import_text(import, "%" PRId64, listed.id),
                                 .name = listed.name,
                                 .url = listed.html_url,
                                 .attempt = listed.run_attempt,
                                 .started_at = timestamp_parse(listed.started_at),
                                 .finished_at = timestamp_parse(listed.completed_at),
                                 .failed = listed.conclusion == FAILURE || listed.conclusion == TIMED_OUT,
                                 .cancelled = listed.conclusion == CANCELLED};
            g_array_append_val(jobs, job);
        }
    g_tree_unref(first_attempts);
    return jobs;
}

static bool may_have_timed_out(const struct import *import, const struct ci_job *job)
{
    return job->cancelled && !import->run->pull_request &&
           job->finished_at - job->started_at >= LEAST_TIME_LIMIT_S &&
           pattern_allows(import->source->settings->jobs, job->name);
}

/* A job that passes its time limit is called cancelled, and only an annotation of its check run, which has the
 * job's id, says why. A token that may not read annotations still reads all else. */
static int find_timeouts(GArray *jobs, struct import *import, struct error *err)
{
    struct source *source = import->source;
    ARRAY_EACH (struct ci_job, job, jobs) {
        if (!may_have_timed_out(import, job))
            continue;
        const char *path = import_text(import, "/repos/%s/check-runs/%s/annotations",
                                       source->settings->repository, job->key);
        struct source_file file = {.key = import_text(import, "annotations/%s", job->key),
                                   .name = import_text(import, "the reason why %s was cancelled", job->name),
                                   .job = *job};
        json_t *annotations = NULL;
        if (client_get(&annotations, &source->client, path, json_pack("{s:i}", "per_page", PAGE_SIZE), NULL,
                       err) < 0)
            return err->code == ERR_TRANSIENT ? -1 : import_skip(import, &file, err);
        JSON_EACH (annotation, annotations) {
            const char *message = json_get_text(annotation, "message", "");
            if (strstr(message, "has exceeded the maximum execution time")) {
                job->cancelled = false;
                job->failed = true;
                job->ending = import_text(import, "\n%s\n", message);
            }
        }
        json_decref(annotations);
    }
    return 0;
}

static int shared_words(char **words, const char *name)
{
    char **others = hint_words(name);
    int count = 0;
    for (char **word = words; *word; word++)
        count += **word && g_strv_contains((const char *const *)others, *word);
    g_strfreev(others);
    return count;
}

/* GitHub does not say which job, or which attempt, made an artefact. This takes, of the jobs that were running when
 * it was made, the one whose name is most like its own. If several are alike, the result has only what they share. */
static struct ci_job maker_of(const struct artefact *artefact, const GArray *jobs)
{
    struct ci_job shared = {.attempt = 1, .finished_at = timestamp_parse(artefact->created_at)};
    char **words = hint_words(artefact->name);
    const struct ci_job *maker = NULL;
    int best = -1;
    ARRAY_EACH (struct ci_job, job, jobs) {
        if (job->started_at > shared.finished_at)
            continue;
        shared.attempt = MAX(shared.attempt, job->attempt);
        int score = shared_words(words, job->name);
        if (job->finished_at < shared.finished_at || score < best)
            continue;
        shared.cancelled = job->cancelled && (score > best || shared.cancelled);
        maker = score > best ? job : NULL;
        best = score;
    }
    g_strfreev(words);
    return maker ? *maker : shared;
}

static bool speaks_of_merging(const char *name)
{
    return name &&
           g_regex_match_simple("(?<![a-z])(merge|combine|aggregate)d?(?![a-z])", name, G_REGEX_CASELESS, 0);
}

/* Drops the artefacts that only merge the others, unless merging has deleted those. Takes artefacts. */
static GArray *find_makers(GArray *artefacts, const GArray *jobs)
{
    GArray *originals = g_array_new(FALSE, FALSE, sizeof(struct artefact));
    ARRAY_EACH (struct artefact, artefact, artefacts) {
        artefact->maker = maker_of(artefact, jobs);
        if (!speaks_of_merging(artefact->name) && !speaks_of_merging(artefact->maker.name))
            g_array_append_val(originals, *artefact);
    }
    bool any = originals->len;
    g_array_unref(any ? artefacts : originals);
    return any ? originals : artefacts;
}

static bool is_wanted(const struct source *source, const struct ci_job *job)
{
    return !job->cancelled && (!job->name || pattern_allows(source->settings->jobs, job->name));
}

/* A file's key is also the end of its path. */
static int fetch(struct import *import, const struct source_file *file, struct error *err)
{
    struct source *source = import->source;
    const char *path = import_text(import, "/repos/%s/actions/%s", source->settings->repository, file->key);
    return import_fetch(import, file, &source->client, path, err);
}

static int read_artefact(struct import *import, const struct artefact *artefact, struct error *err)
{
    struct source_file file = {FILE_RESULTS, import_text(import, "artifacts/%" PRId64 "/zip", artefact->id),
                               artefact->name, artefact->maker, .platform_hint = artefact->name};
    int64_t most_mib = import->source->settings->max_file_mib;
    if (artefact->size_in_bytes <= most_mib << 20 || import_has(import, file.key))
        return fetch(import, &file, err);
    error_format(err, ERR_TOO_LARGE, "it is larger than max_file_mib, which is %" PRId64, most_mib);
    return import_skip_or_retry(import, &file, err);
}

/* Those of the failed job with that key or, for NULL, those whose job is not known to have failed. */
static int read_artefacts(struct import *import, const GArray *artefacts, const char *job_key,
                          struct error *err)
{
    ARRAY_EACH (struct artefact, artefact, artefacts) {
        const struct ci_job *maker = &artefact->maker;
        if (g_strcmp0(maker->failed ? maker->key : NULL, job_key) == 0 && is_wanted(import->source, maker) &&
            read_artefact(import, artefact, err) < 0)
            return -1;
    }
    return 0;
}

static int read_failed_job(struct import *import, const struct ci_job *job, const GArray *artefacts,
                           struct error *err)
{
    struct source_file log = {FILE_LOG, import_text(import, "jobs/%s/logs", job->key),
                              import_text(import, "job-%s.log", job->key), *job};
    if (fetch(import, &log, err) < 0 || read_artefacts(import, artefacts, job->key, err) < 0)
        return -1;
    return import_store_held(import, FILE_LOG, err);
}

static int get_of_run(json_t *items, struct import *import, const char *what, json_t *query,
                      struct error *err)
{
    const char *tail = import_text(import, "runs/%s/%s", import->run->id, what);
    return get_all(items, MAX_RUN_ITEMS, import->source, tail, query, what, err);
}

/* Those made after the run finished belong to a rerun that is still going. The result borrows items. */
static GArray *wanted_artefacts(const struct import *import, const json_t *items)
{
    GArray *artefacts = g_array_new(FALSE, FALSE, sizeof(struct artefact));
    JSON_EACH (item, items) {
        struct artefact artefact = {.name = ""};
        record_decode(&artefact, artefact_fields, item);
        if (pattern_allows(import->source->settings->artefacts, artefact.name) &&
            timestamp_parse(artefact.created_at) <= import->run->finished_at)
            g_array_append_val(artefacts, artefact);
    }
    return artefacts;
}

static int read_run(struct import *import, struct error *err)
{
    json_t *artefact_items = json_array(), *job_items = json_array();
    int rc = get_of_run(artefact_items, import, "artifacts", json_object(), err);
    GArray *artefacts = wanted_artefacts(import, artefact_items);
    if (rc == 0 && (artefacts->len || !import->run->passed))
        rc = get_of_run(job_items, import, "jobs", json_pack("{s:s}", "filter", "all"), err);
    GArray *jobs = jobs_that_ran(import, job_items);
    if (rc == 0)
        rc = find_timeouts(jobs, import, err);
    artefacts = find_makers(artefacts, jobs);
    if (rc == 0)
        rc = read_artefacts(import, artefacts, NULL, err);
    ARRAY_EACH (struct ci_job, job, jobs)
        if (rc == 0 && job->failed && is_wanted(import->source, job))
            rc = read_failed_job(import, job, artefacts, err);
    g_array_unref(jobs);
    g_array_unref(artefacts);
    json_decref(job_items);
    json_decref(artefact_items);
    return rc;
}

const struct adapter adapter_github = {
    .auth = REMOTE_BEARER,
    .headers = (const char *const[]){"X-GitHub-Api-Version: 2022-11-28", NULL},
    .app_needs = (const char *const[]){"actions:read", "checks:read", NULL},
    .lookback_s = RERUN_LIMIT_S,
    .run_fields = (const struct field[])FIELDS(struct polled_run, passed),
    .list = list_runs,
    .read = read_run,
};
