#include "cli/init/repository.h"

#include <stdlib.h>
#include <string.h>

#include "daemon/common/git/repo.h"

#define REMOTE "origin"
#define REMOTE_BRANCHES "refs/remotes/" REMOTE "/"

/* The URL is taken without git's insteadOf rules, since each worker has its own. */
static char *find_remote(git_repository *repo, const char *top)
{
    git_config *config = NULL;
    const char *url;
    char *remote = NULL;
    if (git_repository_config_snapshot(&config, repo) == 0 &&
        git_config_get_string(&url, config, "remote." REMOTE ".url") == 0) {
        GRegex *credentials = g_regex_new("^https?://\\K[^/]*@", G_REGEX_CASELESS, 0, NULL);
        bool is_path = url[strcspn(url, ":/")] != ':';
        remote = is_path ? g_canonicalize_filename(url, top)
                         : g_regex_replace_literal(credentials, url, -1, 0, "", 0, NULL);
        g_regex_unref(credentials);
    }
    git_config_free(config);
    return remote ? remote : g_strdup(top);
}

/* The branch that a reference is, or points to; NULL if there is no such reference. */
static char *branch_of(git_repository *repo, const char *name, const char *prefix)
{
    git_reference *reference;
    if (git_reference_lookup(&reference, repo, name) < 0)
        return NULL;
    const char *target = git_reference_symbolic_target(reference);
    const char *full = target ? target : name;
    char *branch = g_str_has_prefix(full, prefix) ? g_strdup(full + strlen(prefix)) : NULL;
    git_reference_free(reference);
    return branch;
}

static char *find_default_branch(git_repository *repo)
{
    static const struct {
        const char *name, *prefix;
    } candidates[] = {
        {REMOTE_BRANCHES "HEAD", REMOTE_BRANCHES},   {REMOTE_BRANCHES "main", REMOTE_BRANCHES},
        {REMOTE_BRANCHES "master", REMOTE_BRANCHES}, {"refs/heads/main", "refs/heads/"},
        {"refs/heads/master", "refs/heads/"},        {"HEAD", "refs/heads/"},
    };
    char *branch = NULL;
    for (size_t i = 0; !branch && i < G_N_ELEMENTS(candidates); i++)
        branch = branch_of(repo, candidates[i].name, candidates[i].prefix);
    return branch ? branch : g_strdup("main");
}

static struct repository describe(git_repository *repo, const char *here)
{
    const char *workdir = git_repository_workdir(repo);
    char *top = g_canonicalize_filename(workdir, NULL);
    return (struct repository){find_remote(repo, top), find_default_branch(repo), top,
                               g_str_has_prefix(here, workdir) ? g_strdup(here + strlen(workdir)) : NULL};
}

int repository_describe(struct repository *out, struct error *err)
{
    char *here = realpath(".", NULL);
    git_repository *repo = NULL;
    int rc = here ? repo_open(&repo, here, err) : error_from_errno(err, "cannot find the current folder");
    if (rc == 0 && !git_repository_workdir(repo))
        rc = error_set(err, ERR_INPUT, "%s is a bare repository: run this in a checkout", here);
    if (rc == 0)
        *out = describe(repo, here);
    repo_close(repo);
    free(here);
    return rc;
}

void repository_clear(struct repository *repository)
{
    g_free(repository->remote);
    g_free(repository->branch);
    g_free(repository->top);
    g_free(repository->folder);
}
