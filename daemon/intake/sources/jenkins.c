/* Jenkins: a job, or every job in a folder or a multibranch project. Paths are built from names, since the URLs
 * that Jenkins gives are those of its own configuration. */
#include <inttypes.h>
#include <string.h>

#include "daemon/common/app/clock.h"
#include "daemon/intake/sources/jenkins_tests.h"

enum {
    PAGE_SIZE = 50,
    RECENT_BUILDS = 100, /* all that `builds` holds; `allBuilds` makes Jenkins load every one */
    MAX_FOLDER_DEPTH = 8,
    LONGEST_BUILD_S = 7 * SECONDS_PER_DAY,
};

#define BUILD_FIELDS                                                                                   \
    "number,result,building,timestamp,duration,actions[totalCount,remoteUrls,revision[hash,pullHash]," \
    "lastBuiltRevision[SHA1,branch[name]]]"
#define ITEM_FIELDS "name,fullName,nextBuildNumber,jobs[name,nextBuildNumber,lastBuild[timestamp]]"

struct walk {
    struct listing *listing;
    struct source *source;
};

struct job {
    const char *path, *pipeline;
    const char *branch; /* of a multibranch project; or NULL */
};

static int get_tree(json_t **out, struct source *source, const char *path, const char *tree, const char *key,
                    struct error *err)
{
    char *api = g_strconcat(path, "/api/json", NULL);
    int rc = client_get(out, &source->client, api, json_pack("{s:s}", "tree", tree), key, err);
    g_free(api);
    return rc;
}

/* Two URLs of one repository differ in their scheme and their ending, but not in its name. */
static char *repository_name(const char *url)
{
    char *name = g_path_get_basename(url);
    if (g_str_has_suffix(name, ".git"))
        name[strlen(name) - strlen(".git")] = '\0';
    return name;
}

static bool is_of_project(const struct source *source, const json_t *action)
{
    char *ours =
        repository_name(json_get_text(config_project(source->config, source->project), "repository", ""));
    bool same = false;
    JSON_EACH (url, json_object_get(action, "remoteUrls")) {
        char *theirs = repository_name(json_is_string(url) ? json_string_value(url) : "/");
        same |= strcmp(ours, theirs) == 0;
        g_free(theirs);
    }
    g_free(ours);
    return same;
}

/* A build also lists the shared libraries that it checked out. NULL if it is not clear which is the project. */
static const json_t *checkout_of(const struct source *source, const json_t *build)
{
    const json_t *only = NULL;
    bool several = false;
    JSON_EACH (action, json_object_get(build, "actions")) {
        const json_t *revision = json_object_get(action, "lastBuiltRevision");
        if (!json_is_object(revision))
            continue;
        if (is_of_project(source, action))
            return revision;
        several |= only && !source_says(only, "SHA1", json_get_text(revision, "SHA1", ""));
        only = revision;
    }
    return several ? NULL : only;
}

static const json_t *action_member(const json_t *build, const char *key)
{
    JSON_EACH (action, json_object_get(build, "actions"))
        if (json_object_get(action, key))
            return json_object_get(action, key);
    return NULL;
}

static bool is_proposal(const char *branch)
{
    return branch &&
           g_regex_match_simple("^((PR|MR)-\\d|(refs/)?(pr|pull|changes|merge-requests)/|gh-readonly-queue/)",
                                branch, 0, 0);
}

static json_t *describe_build(const struct source *source, const struct job *job, const json_t *build)
{
    const json_t *checkout = checkout_of(source, build), *revision = action_member(build, "revision");
    const char *built = json_get_text(json_array_get(json_object_get(checkout, "branch"), 0), "name", NULL);
    const char *branch = job->branch ? job->branch : built ? source_branch(built) : NULL;
    const char *proposed = json_get_text(revision, "pullHash", NULL);
    const char *commit =
        json_get_text(revision, "hash", proposed ? proposed : json_get_text(checkout, "SHA1", NULL));
    int64_t number = json_get_int(build, "number", 0), started_ms = json_get_int(build, "timestamp", 0);
    json_int_t finished_at = started_ms / 1000 + json_get_int(build, "duration", 0) / 1000;
    char *path = g_strdup_printf("%s/%" PRId64 "/", job->path, number);
    char *url = http_url(source->settings->endpoint.url, path, NULL);
    /* A branch that is deleted and made again counts its builds from 1 again. */
    json_t *run = json_pack(
        "{s:o,s:o,s:I,s:I,s:b,s:s,s:s?,s:s?,s:s,s:b,s:s,s:b,s:b}", "key",
        json_sprintf("%s%" PRId64, path, started_ms), "id", json_sprintf("%" PRId64, number), "version",
        (json_int_t)1, "finished_at", finished_at, "passed", source_says(build, "result", "SUCCESS"),
        "pipeline", job->pipeline, "commit", commit, "branch", branch, "url", url, "pull_request",
        proposed || is_proposal(branch), "path", path, "failed", source_says(build, "result", "FAILURE"),
        "has_tests", action_member(build, "totalCount") != NULL);
    g_free(url);
    g_free(path);
    return run;
}

static bool has_verdict(const json_t *build)
{
    static const char *const verdicts[] = {"SUCCESS", "UNSTABLE", "FAILURE", NULL};
    return !json_get_bool(build, "building") && g_strv_contains(verdicts, json_get_text(build, "result", ""));
}

static int list_job(const struct walk *walk, const struct job *job, struct error *err)
{
    bool more = source_wants(walk->source->settings->pipelines, job->pipeline);
    for (int first = 0; more; first += PAGE_SIZE) {
        const char *key = first < RECENT_BUILDS ? "builds" : "allBuilds";
        char *tree = g_strdup_printf("%s[" BUILD_FIELDS "]{%d,%d}", key, first, first + PAGE_SIZE);
        json_t *page;
        int rc = get_tree(&page, walk->source, job->path, tree, key, err);
        g_free(tree);
        if (rc < 0)
            return -1;
        more = json_array_size(json_object_get(page, key)) == PAGE_SIZE;
        JSON_EACH (build, json_object_get(page, key))
            if (json_get_int(build, "timestamp", 0) / 1000 < walk->listing->from)
                more = false;
            else if (has_verdict(build))
                json_array_append_new(walk->listing->runs, describe_build(walk->source, job, build));
        json_decref(page);
    }
    return 0;
}

static int list_item(const struct walk *walk, const char *path, int depth, struct error *err);

static int list_child(const struct walk *walk, const char *folder_path, const json_t *folder,
                      const json_t *child, int depth, struct error *err)
{
    const char *name = json_get_text(child, "name", ""),
               *folder_name = json_get_text(folder, "fullName", NULL);
    bool is_branch = strstr(json_get_text(folder, "_class", ""), "MultiBranchProject");
    char *escaped = g_uri_escape_string(name, NULL, FALSE),
         *path = g_strconcat(folder_path, "/job/", escaped, NULL);
    char *full_name = folder_name ? g_strjoin("/", folder_name, name, NULL) : g_strdup(name);
    char *unescaped = is_branch ? g_uri_unescape_string(name, NULL) : NULL;
    char *branch = is_branch ? g_utf8_make_valid(unescaped ? unescaped : name, -1) : NULL;
    int rc = 0;
    if (!json_object_get(child, "nextBuildNumber"))
        rc = depth < MAX_FOLDER_DEPTH ? list_item(walk, path, depth + 1, err) : 0;
    else if (json_get_int(json_object_get(child, "lastBuild"), "timestamp", 0) / 1000 >= walk->listing->from)
        rc = list_job(walk, &(struct job){path, is_branch && folder_name ? folder_name : full_name, branch},
                      err);
    g_free(branch);
    g_free(unescaped);
    g_free(full_name);
    g_free(path);
    g_free(escaped);
    /* It was deleted just now, as the job of a merged pull request is. */
    return rc < 0 && err->code != ERR_NOT_FOUND ? -1 : 0;
}

static int list_item(const struct walk *walk, const char *path, int depth, struct error *err)
{
    json_t *item;
    if (get_tree(&item, walk->source, path, ITEM_FIELDS, NULL, err) < 0)
        return -1;
    const char *name = json_get_text(item, "fullName", "");
    int rc = 0;
    if (json_object_get(item, "nextBuildNumber"))
        rc = list_job(walk, &(struct job){path, name}, err);
    else if (!depth && !json_object_get(item, "jobs"))
        rc = error_set(err, ERR_INPUT, "the URL is not that of a Jenkins job or folder");
    JSON_EACH (child, json_object_get(item, "jobs"))
        if (rc == 0)
            rc = list_child(walk, path, item, child, depth, err);
    json_decref(item);
    return rc;
}

static int list_builds(struct listing *listing, struct source *source, struct error *err)
{
    return list_item(&(struct walk){listing, source}, "", 0, err);
}

static int read_build(struct reading *reading, struct error *err)
{
    const json_t *run = reading->run;
    char *path = g_strconcat(json_get_text(run, "path", ""), "consoleText", NULL);
    /* A build is unstable for warnings too, so only one that failed must hold a failure. */
    json_t *job = json_pack("{s:s,s:b}", "key", "build", "failed", json_get_bool(run, "failed"));
    int rc = 0;
    if (!json_get_bool(run, "passed"))
        rc = reading_fetch(reading, &(struct run_file){FILE_LOG, "console", "consoleText", job},
                           &reading->source->client, path, err);
    if (rc == 0 && json_get_bool(run, "has_tests"))
        rc = jenkins_read_tests(reading, job, err);
    if (rc == 0)
        rc = reading_release(reading, FILE_LOG, err);
    json_decref(job);
    g_free(path);
    return rc;
}

const struct adapter adapter_jenkins = {
    .kind = "jenkins",
    .auth = REMOTE_BASIC,
    .lookback_s = LONGEST_BUILD_S,
    .list = list_builds,
    .read = read_build,
};
