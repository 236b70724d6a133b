/* Jenkins: the builds of a job, or of every job in a folder or a multibranch project, with the reports of the JUnit
 * plugin. Paths are built from names, since the URLs that Jenkins gives are those of its own configuration. */
#include <inttypes.h>
#include <string.h>

#include "daemon/common/app/clock.h"
#include "daemon/intake/sources/import.h"

enum {
    PAGE_SIZE = 50,
    RECENT_BUILDS = 100, /* all that `builds` holds; `allBuilds` makes Jenkins load every one */
    MAX_FOLDER_DEPTH = 8,
    LONGEST_BUILD_S = 7 * SECONDS_PER_DAY,
};

#define BUILD_TREE                                                                                     \
    "number,result,building,timestamp,duration,actions[totalCount,remoteUrls,revision[hash,pullHash]," \
    "lastBuiltRevision[SHA1,branch[name]],causes[shortDescription]]"
#define MATRIX_TREE "runs[number,result,url,actions[causes[shortDescription]]]"
#define ITEM_TREE "name,fullName,nextBuildNumber,jobs[name,nextBuildNumber,lastBuild[timestamp]]"

/* A job or a folder. */
struct jenkins_item {
    const char *class, *name, *full_name;
    const json_t *next_build_number, *last_build; /* only a job has these */
    const json_t *jobs;
};

struct jenkins_build {
    const char *class, *url;
    int64_t number, started_ms, duration_ms;
    bool building;
    enum { NO_VERDICT, SUCCESS, UNSTABLE, FAILURE, ABORTED } result;
    const json_t *actions;
};

struct jenkins_case {
    struct test_case test;
    enum { PASSED, FAILED, REGRESSION, SKIPPED } status;
    const json_t *flaky_failures;
};

static const char *const results[] = {"", "SUCCESS", "UNSTABLE", "FAILURE", "ABORTED", NULL};
static const char *const statuses[] = {"PASSED", "FAILED", "REGRESSION", "SKIPPED", NULL};

static const struct field item_fields[] =
    FIELDS(struct jenkins_item, KEYED(class, "_class"), name, KEYED(full_name, "fullName"),
           KEYED(next_build_number, "nextBuildNumber"), KEYED(last_build, "lastBuild"), jobs);

static const struct field build_fields[] =
    FIELDS(struct jenkins_build, KEYED(class, "_class"), url, number, KEYED(started_ms, "timestamp"),
           KEYED(duration_ms, "duration"), building, ENUM(result, results), actions);

static const struct field case_fields[] = FIELDS(
    struct jenkins_case, KEYED(test.class, "className"), KEYED(test.name, "name"),
    KEYED(test.message, "errorDetails"), KEYED(test.stack, "errorStackTrace"), KEYED(test.output, "stdout"),
    KEYED(test.errors, "stderr"), ENUM(status, statuses), KEYED(flaky_failures, "flakyFailures"));

struct jenkins_job {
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

static bool is_of_project(const struct project *project, const json_t *action)
{
    char *ours = repository_name(project->repository ? project->repository : "");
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
static const json_t *checkout_of(const struct project *project, const struct jenkins_build *build)
{
    const json_t *only = NULL;
    bool several = false;
    JSON_EACH (action, build->actions) {
        const json_t *revision = json_object_get(action, "lastBuiltRevision");
        if (!json_is_object(revision))
            continue;
        if (is_of_project(project, action))
            return revision;
        several |=
            only && g_ascii_strcasecmp(json_get_text(only, "SHA1", ""), json_get_text(revision, "SHA1", ""));
        only = revision;
    }
    return several ? NULL : only;
}

/* Each plugin adds an action of its own to a build, so a member can be in any of them. */
static const json_t *action_member(const struct jenkins_build *build, const char *key)
{
    JSON_EACH (action, build->actions)
        if (json_object_get(action, key))
            return json_object_get(action, key);
    return NULL;
}

/* Why it was aborted, if Jenkins was told. */
static const json_t *interruptions_of(const struct jenkins_build *build)
{
    JSON_EACH (action, build->actions)
        if (g_str_has_suffix(json_get_text(action, "_class", ""), ".InterruptedBuildAction"))
            return json_object_get(action, "causes");
    return NULL;
}

static bool timed_out(const struct jenkins_build *build)
{
    JSON_EACH (cause, interruptions_of(build))
        if (g_str_has_suffix(json_get_text(cause, "_class", ""), "$ExceededTimeout"))
            return true;
    return false;
}

/* A build is unstable for mere warnings too. */
static bool has_failed(const struct jenkins_build *build)
{
    return build->result == FAILURE || (build->result == ABORTED && timed_out(build));
}

/* A build that a person or a newer build stopped has none. One that was aborted for no recorded reason may have met a
 * freestyle job's time limit, which only its log tells. */
static bool has_verdict(const struct jenkins_build *build)
{
    if (build->result == ABORTED)
        return !build->building && (timed_out(build) || !json_array_size(interruptions_of(build)));
    return !build->building && build->result != NO_VERDICT;
}

/* Whether the Jenkinsfile is at a commit that the build checked out from some other repository, and that is not the
 * project's checkout. */
static bool is_foreign(const struct project *project, const struct jenkins_build *build, const char *commit)
{
    bool theirs = false, has_own = false;
    JSON_EACH (action, build->actions) {
        const char *built = json_get_text(json_object_get(action, "lastBuiltRevision"), "SHA1", NULL);
        bool is_own = is_of_project(project, action), is_same = built && g_strcmp0(built, commit) == 0;
        if (is_own && is_same)
            return false;
        has_own |= is_own;
        theirs |= is_same;
    }
    return theirs && has_own;
}

static bool is_pull_request(const char *branch)
{
    return branch &&
           g_regex_match_simple("^((PR|MR)-\\d|(refs/)?(pr|pull|changes|merge-requests)/|gh-readonly-queue/)",
                                branch, 0, 0);
}

static void add_build(struct run_listing *listing, const struct jenkins_job *job,
                      const struct jenkins_build *build)
{
    const json_t *checkout = checkout_of(listing->source->project, build);
    const json_t *revision = action_member(build, "revision");
    bool foreign = is_foreign(listing->source->project, build, json_get_text(revision, "hash", NULL));
    const char *built = json_get_text(json_array_get(json_object_get(checkout, "branch"), 0), "name", NULL);
    const char *branch = job->branch && !foreign ? job->branch : built ? source_branch(built) : NULL;
    const char *proposed = json_get_text(revision, "pullHash", NULL);
    char *id = g_strdup_printf("%" PRId64, build->number), *path = g_strdup_printf("%s/%s/", job->path, id);
    /* A branch that is deleted and made again counts its builds from 1 again. */
    char *key = g_strdup_printf("%s%" PRId64, path, build->started_ms);
    char *url = http_url(listing->source->settings->endpoint.url, path, NULL);
    struct polled_run run = {
        .key = key,
        .version = 1,
        .finished_at = build->started_ms / 1000 + build->duration_ms / 1000,
        .pipeline = job->pipeline,
        .id = id,
        .commit = json_get_text(foreign ? NULL : revision, "hash",
                                proposed ? proposed : json_get_text(checkout, "SHA1", NULL)),
        .branch = branch,
        .url = url,
        .pull_request = proposed || is_pull_request(branch) || is_pull_request(job->branch),
        .passed = build->result == SUCCESS,
        .failed = has_failed(build),
        .has_parts = g_strcmp0(build->class, "hudson.matrix.MatrixBuild") == 0,
        .has_tests = action_member(build, "totalCount") != NULL,
        .location = path,
    };
    listing_add(listing, &run);
    g_free(url);
    g_free(key);
    g_free(path);
    g_free(id);
}

static int list_job(struct run_listing *listing, const struct jenkins_job *job, struct error *err)
{
    bool more = pattern_allows(listing->source->settings->pipelines, job->pipeline);
    for (int first = 0; more; first += PAGE_SIZE) {
        const char *key = first < RECENT_BUILDS ? "builds" : "allBuilds";
        char *tree = g_strdup_printf("%s[" BUILD_TREE "]{%d,%d}", key, first, first + PAGE_SIZE);
        json_t *page;
        int rc = get_tree(&page, listing->source, job->path, tree, key, err);
        g_free(tree);
        if (rc < 0)
            return -1;
        GArray *builds =
            record_decode_all(sizeof(struct jenkins_build), build_fields, json_object_get(page, key));
        more = builds->len == PAGE_SIZE;
        ARRAY_EACH (struct jenkins_build, build, builds)
            if (build->started_ms / 1000 < listing->from)
                more = false;
            else if (has_verdict(build))
                add_build(listing, job, build);
        g_array_unref(builds);
        json_decref(page);
    }
    return 0;
}

static struct jenkins_item decode_item(const json_t *object)
{
    struct jenkins_item item = {.class = "", .name = ""};
    record_decode(&item, item_fields, object);
    return item;
}

static int list_item(struct run_listing *listing, const char *path, int depth, struct error *err);

static int list_child(struct run_listing *listing, const char *folder_path, const struct jenkins_item *folder,
                      struct jenkins_item child, int depth, struct error *err)
{
    bool is_branch = strstr(folder->class, "MultiBranchProject");
    char *escaped = g_uri_escape_string(child.name, NULL, FALSE);
    char *path = g_strconcat(folder_path, "/job/", escaped, NULL);
    char *full_name =
        folder->full_name ? g_strjoin("/", folder->full_name, child.name, NULL) : g_strdup(child.name);
    char *unescaped = is_branch ? g_uri_unescape_string(child.name, NULL) : NULL;
    char *branch = is_branch ? g_utf8_make_valid(unescaped ? unescaped : child.name, -1) : NULL;
    struct jenkins_job job = {path, is_branch && folder->full_name ? folder->full_name : full_name, branch};
    int rc = 0;
    if (!child.next_build_number)
        rc = depth < MAX_FOLDER_DEPTH ? list_item(listing, path, depth + 1, err) : 0;
    else if (json_get_int(child.last_build, "timestamp", 0) / 1000 >= listing->from)
        rc = list_job(listing, &job, err);
    g_free(branch);
    g_free(unescaped);
    g_free(full_name);
    g_free(path);
    g_free(escaped);
    /* A child that is not found was deleted just now, as the job of a merged pull request is. */
    return rc < 0 && err->code != ERR_NOT_FOUND ? -1 : 0;
}

static int list_item(struct run_listing *listing, const char *path, int depth, struct error *err)
{
    json_t *reply;
    if (get_tree(&reply, listing->source, path, ITEM_TREE, NULL, err) < 0)
        return -1;
    struct jenkins_item item = decode_item(reply);
    int rc = 0;
    if (item.next_build_number)
        rc = list_job(listing, &(struct jenkins_job){path, item.full_name ? item.full_name : ""}, err);
    else if (!depth && !item.jobs)
        rc = error_set(err, ERR_INPUT, "the URL is not that of a Jenkins job or folder");
    JSON_EACH (child, item.jobs)
        if (rc == 0)
            rc = list_child(listing, path, &item, decode_item(child), depth, err);
    json_decref(reply);
    return rc;
}

static int list_builds(struct run_listing *listing, struct error *err)
{
    return list_item(listing, "", 0, err);
}

static void add_case(struct case_reader *cases, const json_t *item)
{
    static const enum test_outcome outcomes[] = {
        [PASSED] = TEST_PASSED, [FAILED] = TEST_FAILED, [REGRESSION] = TEST_FAILED, [SKIPPED] = TEST_SKIPPED};
    struct jenkins_case last = {0};
    record_decode(&last, case_fields, item);
    /* Jenkins lists the attempts that failed, but nothing about them. */
    for (size_t i = 0; i < json_array_size(last.flaky_failures); i++)
        case_reader_add(cases, &(struct test_case){last.test.class, last.test.name, TEST_FAILED});
    last.test.outcome = outcomes[last.status];
    case_reader_add(cases, &last.test);
}

/* From the URL of a matrix's run, .../job/NAME/CONFIGURATION/NUMBER/, and still escaped. "" if it is not such a URL. */
static const char *configuration_of(struct import *import, const char *url)
{
    char **pieces = g_regex_split_simple("/(?!\\.\\.?/)([^/?#\\s]+)/\\d+/\\z", url ? url : "", 0, 0);
    const char *name = import_text(import, "%s", pieces[0] && pieces[1] ? pieces[1] : "");
    g_strfreev(pieces);
    return name;
}

/* The suites of one Pipeline stage, or of one configuration of a matrix, share a platform, so each such part is a
 * report. parts holds arrays of suites, by name. */
static void sort_suites(json_t *parts, struct import *import, const json_t *report, const char *configuration)
{
    JSON_EACH (suite, json_object_get(report, "suites")) {
        char **blocks = json_to_strv(json_object_get(suite, "enclosingBlockNames"));
        char *name = *blocks ? g_strjoinv(" in ", blocks) : g_strdup(configuration);
        if (!json_object_get(parts, name))
            json_object_set_new(parts, name, json_array());
        json_array_append(json_object_get(parts, name), suite);
        g_free(name);
        g_strfreev(blocks);
    }
    JSON_EACH (child, json_object_get(report, "childReports"))
        sort_suites(parts, import, json_object_get(child, "result"),
                    configuration_of(import, json_get_text(json_object_get(child, "child"), "url", NULL)));
}

static int store_part(struct import *import, struct ci_job job, const char *name, const json_t *suites,
                      struct error *err)
{
    job.name = *name ? name : NULL;
    struct source_file file = {FILE_RESULTS, import_text(import, "tests/%s", name), "test report", job};
    if (import_has(import, file.key))
        return 0;
    struct case_reader *cases = import_begin_cases(import, &file, CASES_JUNIT);
    JSON_EACH (suite, suites)
        JSON_EACH (item, json_object_get(suite, "cases"))
            add_case(cases, item);
    int rc = import_store_cases(import, &file, cases, err);
    case_reader_free(cases);
    return rc;
}

static int get_report(json_t **out, struct import *import, bool with_output, struct error *err)
{
    const char *suites = import_text(import,
                                     "suites[enclosingBlockNames,cases[className,name,status,errorDetails,"
                                     "errorStackTrace,flakyFailures[type]%s]]",
                                     with_output ? ",stdout,stderr" : "");
    return get_tree(out, import->source, import_text(import, "%stestReport", import->run->location),
                    import_text(import, "%s,childReports[child[url],result[%s]]", suites, suites), NULL, err);
}

static int read_parts(json_t *parts, struct import *import, struct error *err)
{
    struct source_file whole = {FILE_RESULTS, "tests", "test report", .job.attempt = 1};
    json_t *report = NULL;
    bool with_output = !import->run->passed;
    int rc = get_report(&report, import, with_output, err);
    /* Jenkins repeats a suite's output in each of its cases. */
    if (rc < 0 && with_output && err->code == ERR_TOO_LARGE)
        rc = get_report(&report, import, false, err);
    if (rc == 0 && !json_object_get(report, "suites") && !json_object_get(report, "childReports"))
        rc = error_set(err, ERR_INPUT, "the test report has no suites");
    sort_suites(parts, import, report, "");
    json_decref(report);
    return rc < 0 ? import_skip_or_retry(import, &whole, err) : 0;
}

/* Stores parts, and the log of the build or run at path. */
static int read_job(struct import *import, struct ci_job job, bool needs_log, const char *path, json_t *parts,
                    struct error *err)
{
    const char *name, *key = job.name ? import_text(import, "console/%s", job.name) : "console";
    json_t *suites;
    if (needs_log &&
        import_fetch(import, &(struct source_file){FILE_LOG, key, "consoleText", job},
                     &import->source->client, import_text(import, "%sconsoleText", path), err) < 0)
        return -1;
    json_object_foreach (parts, name, suites)
        if (store_part(import, job, name, suites, err) < 0)
            return -1;
    return import_store_held(import, FILE_LOG, err);
}

/* Takes the configuration's own suites out of parts. */
static int read_configuration(struct import *import, const struct jenkins_build *run, const char *name,
                              json_t *parts, struct error *err)
{
    const char *location = import->run->location;
    int job_length = (int)(strlen(location) - strlen(import->run->id) - strlen("/"));
    const char *path = import_text(import, "%.*s%s/%s/", job_length, location, name, import->run->id);
    char *url = http_url(import->source->settings->endpoint.url, path, NULL);
    struct ci_job job = {name, name, import_text(import, "%s", url), .attempt = 1, .failed = has_failed(run)};
    json_t *own = json_pack("{s:O*}", name, json_object_get(parts, name));
    json_object_del(parts, name);
    int rc = has_verdict(run) ? read_job(import, job, run->result != SUCCESS, path, own, err) : 0;
    json_decref(own);
    g_free(url);
    return rc;
}

/* Each configuration of a matrix has a log of its own. Sets *to_blame if one of them did not pass. */
static int read_matrix(bool *to_blame, struct import *import, json_t *parts, struct error *err)
{
    json_t *reply = NULL;
    char *path = g_strndup(import->run->location, strlen(import->run->location) - strlen("/"));
    int rc = get_tree(&reply, import->source, path, MATRIX_TREE, "runs", err);
    JSON_EACH (item, json_object_get(reply, "runs")) {
        struct jenkins_build run = {0};
        record_decode(&run, build_fields, item);
        const char *name = configuration_of(import, run.url);
        /* For a configuration that this build left out, Jenkins lists an earlier run. */
        if (run.number != g_ascii_strtoll(import->run->id, NULL, 10))
            json_object_del(parts, name);
        else if (rc == 0 && *name) {
            *to_blame |= run.result != SUCCESS;
            rc = read_configuration(import, &run, name, parts, err);
        }
    }
    json_decref(reply);
    g_free(path);
    return rc;
}

static int read_build(struct import *import, struct error *err)
{
    const struct polled_run *run = import->run;
    struct ci_job job = {.key = "build", .attempt = 1, .failed = run->failed};
    json_t *parts = json_object();
    bool is_explained = run->passed;
    int rc = run->has_tests ? read_parts(parts, import, err) : 0;
    if (rc == 0 && run->has_parts)
        rc = read_matrix(&is_explained, import, parts, err);
    if (rc == 0)
        rc = read_job(import, job, !is_explained, run->location, parts, err);
    json_decref(parts);
    return rc;
}

const struct adapter adapter_jenkins = {
    .auth = REMOTE_BASIC,
    .lookback_s = LONGEST_BUILD_S,
    .run_fields = (const struct field[])FIELDS(struct polled_run, passed, failed, has_tests, has_parts,
                                               KEYED(location, "path")),
    .list = list_builds,
    .read = read_build,
};
