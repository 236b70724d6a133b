#include "cli/client/ci_environment.h"

#include <glib.h>
#include <string.h>

#include "cli/client/revision.h"

enum { MAX_ALTERNATIVES = 4 };

/* Each value is the first template whose variables are all set. */
struct system {
    const char *marker;
    const char *pull_request; /* matches the text of pull_request_from */
    const char *pull_request_from;
    struct {
        const char *key;
        const char *templates[MAX_ALTERNATIVES];
    } fields[7];
};

static const struct system systems[] = {
    {"GITHUB_ACTIONS",
     "^(pull_request|merge_group|issue_comment)",
     "GITHUB_EVENT_NAME",
     {{"commit", {"${GITHUB_SHA}"}},
      {"branch", {"${GITHUB_HEAD_REF}", "${GITHUB_REF}", "${GITHUB_REF_NAME}"}},
      {"job", {"${GITHUB_JOB}"}},
      {"run", {"${GITHUB_RUN_ID}"}},
      {"attempt", {"${GITHUB_RUN_ATTEMPT}"}},
      {"with", {"image=${ImageOS} ${ImageVersion}"}},
      {"url", {"${GITHUB_SERVER_URL}/${GITHUB_REPOSITORY}/actions/runs/${GITHUB_RUN_ID}"}}}},
    /* Older servers do not count retries, but each is a new job, so the job's id tells attempts apart. */
    {"GITLAB_CI",
     ".",
     "CI_MERGE_REQUEST_IID",
     {{"commit", {"${CI_COMMIT_SHA}"}},
      {"branch", {"${CI_COMMIT_BRANCH}", "refs/tags/${CI_COMMIT_TAG}", "${CI_COMMIT_REF_NAME}"}},
      {"job", {"${CI_JOB_NAME}"}},
      {"run", {"${CI_PIPELINE_ID}"}},
      {"attempt", {"${CI_JOB_ID}"}},
      {"with", {"image=${CI_JOB_IMAGE}"}},
      {"url", {"${CI_JOB_URL}"}}}},
    {"TF_BUILD",
     "^PullRequest$",
     "BUILD_REASON",
     {{"commit", {"${BUILD_SOURCEVERSION}"}},
      {"branch", {"${BUILD_SOURCEBRANCH}"}},
      {"job", {"${SYSTEM_JOBDISPLAYNAME}"}},
      {"run", {"${BUILD_BUILDID}"}},
      {"attempt", {"${SYSTEM_JOBATTEMPT}"}},
      {"with", {"image=${ImageOS} ${ImageVersion}"}},
      {"url", {"${SYSTEM_COLLECTIONURI}${SYSTEM_TEAMPROJECT}/_build/results?buildId=${BUILD_BUILDID}"}}}},
    {"JENKINS_URL",
     ".",
     "CHANGE_ID",
     {{"commit", {"${GIT_COMMIT}"}},
      {"branch", {"refs/tags/${TAG_NAME}", "${BRANCH_NAME}", "${GIT_LOCAL_BRANCH}", "${GIT_BRANCH}"}},
      {"job", {"${JOB_NAME}"}},
      {"run", {"${BUILD_NUMBER}"}},
      {"url", {"${BUILD_URL}"}}}},
};

static const char *variable(const char *name)
{
    const char *value = g_getenv(name);
    return value && *value ? value : NULL;
}

/* NULL if one of its variables is not set. */
static json_t *expand(const char *template)
{
    char **pieces = g_regex_split_simple("\\$\\{(\\w+)\\}", template, 0, 0);
    GString *text = g_string_new(NULL);
    bool complete = true;
    for (size_t i = 0; complete && pieces[i]; i++) {
        const char *piece = i % 2 ? variable(pieces[i]) : pieces[i];
        complete = piece;
        g_string_append(text, piece ? piece : "");
    }
    json_t *value = complete ? json_text(text->str) : NULL;
    g_string_free(text, TRUE);
    g_strfreev(pieces);
    return value;
}

/* GitHub's merge queue tests pull requests on branches of its own, also in other CI systems. NULL for any other. */
static json_t *merge_queue_base(const char *branch)
{
    char **parts = g_regex_split_simple("^(?:refs/heads/)?gh-readonly-queue/(.+)/pr-\\d+-", branch, 0, 0);
    json_t *base = parts[0] && parts[1] ? json_text(parts[1]) : NULL;
    g_strfreev(parts);
    return base;
}

static void read_system(json_t *origin, const struct system *system)
{
    for (size_t i = 0; i < G_N_ELEMENTS(system->fields) && system->fields[i].key; i++)
        for (size_t j = 0; j < MAX_ALTERNATIVES && system->fields[i].templates[j]; j++)
            if (json_object_set_new(origin, system->fields[i].key, expand(system->fields[i].templates[j])) ==
                0)
                break;
    const char *reason = variable(system->pull_request_from);
    /* Jenkins names the branch with its remote. */
    const char *branch = json_get_text(origin, "branch", "");
    if (g_str_has_prefix(branch, "origin/"))
        json_object_set_new(origin, "branch", json_string(branch + strlen("origin/")));
    json_t *queued_for = merge_queue_base(json_get_text(origin, "branch", ""));
    if (queued_for || (reason && g_regex_match_simple(system->pull_request, reason, 0, 0)))
        json_object_set_new(origin, "pull_request", json_true());
    json_decref(queued_for);
}

static json_t *github_event(void)
{
    const char *path = variable("GITHUB_EVENT_PATH");
    return path ? json_load_file(path, 0, NULL) : NULL;
}

/* The variables of a workflow that another one started name the default branch, though it tests what that one did. */
static void read_starting_run(json_t *origin, const struct system *github)
{
    json_t *event = github_event();
    const json_t *run = json_object_get(event, "workflow_run");
    bool is_fork = json_get_int(json_object_get(run, "head_repository"), "id", -1) !=
                   json_get_int(json_object_get(event, "repository"), "id", 0);
    json_object_set(origin, "commit", json_object_get(run, "head_sha"));
    if (json_get_text(run, "head_branch", NULL))
        json_object_set(origin, "branch", json_object_get(run, "head_branch"));
    if (is_fork || g_regex_match_simple(github->pull_request, json_get_text(run, "event", ""), 0, 0))
        json_object_set_new(origin, "pull_request", json_true());
    json_decref(event);
}

json_t *ci_environment_origin(void)
{
    json_t *origin = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(systems) && !json_object_size(origin); i++)
        if (variable(systems[i].marker))
            read_system(origin, &systems[i]);
    if (variable(systems[0].marker) && g_strcmp0(variable("GITHUB_EVENT_NAME"), "workflow_run") == 0)
        read_starting_run(origin, &systems[0]);
    return origin;
}

json_t *ci_environment_base(const char *branch)
{
    static const char *const names[] = {"GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME",
                                        "SYSTEM_PULLREQUEST_TARGETBRANCH", "CHANGE_TARGET"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (variable(names[i]))
            return json_text(variable(names[i]));
    return merge_queue_base(branch);
}

json_t *ci_environment_default_branch(void)
{
    const char *name = variable("CI_DEFAULT_BRANCH");
    json_t *event = github_event();
    name = json_get_text(json_object_get(event, "repository"), "default_branch", name);
    json_t *branch = name ? json_text(name) : revision_default_branch();
    json_decref(event);
    return branch;
}
