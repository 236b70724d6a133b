#include "worker/build/source_repo.h"

#include <string.h>

#include "base/git/git.h"
#include "base/git/mirror.h"

/* Of the user's settings, those that a partial clone, LFS or a submodule needs to fetch. */
static const char *const KEPT_SETTINGS[] = {
    "remote.*.url", "remote.*.promisor", "remote.*.partialclonefilter", "core.sshcommand", "credential.*",
    "url.*",        "lfs.url",
};

static void append_quoted(GString *config, const char *text, size_t length)
{
    g_string_append_c(config, '"');
    for (size_t i = 0; i < length; i++) {
        if (strchr("\"\\\n", text[i]))
            g_string_append_c(config, '\\');
        g_string_append_c(config, text[i] == '\n' ? 'n' : text[i]);
    }
    g_string_append_c(config, '"');
}

/* key is SECTION.NAME or SECTION.SUBSECTION.NAME. */
static void append_setting(GString *config, const char *key, const char *value)
{
    const char *first = strchr(key, '.'), *last = strrchr(key, '.');
    g_string_append_printf(config, "[%.*s%s", (int)(first - key), key, first < last ? " " : "");
    if (first < last)
        append_quoted(config, first + 1, (size_t)(last - first - 1));
    g_string_append_printf(config, "]\n%s = ", last + 1);
    append_quoted(config, value, strlen(value));
    g_string_append_c(config, '\n');
}

static void adopt_setting(struct source_repo *repo, const char *key, const char *value)
{
    for (size_t i = 0; i < G_N_ELEMENTS(KEPT_SETTINGS); i++)
        if (g_pattern_match_simple(KEPT_SETTINGS[i], key))
            append_setting(repo->config, key, value);
    if (!g_pattern_match_simple("submodule.*.url", key))
        return;
    const char *name = strchr(key, '.') + 1;
    char *clone = g_strdup_printf("%s/modules/%.*s", repo->git_dir, (int)(strrchr(key, '.') - name), name);
    append_setting(repo->submodules, key, g_file_test(clone, G_FILE_TEST_IS_DIR) ? clone : value);
    g_free(clone);
}

static int ask(char **output, const struct source_repo *repo, const char *const *args, struct error *err)
{
    return git_read(output, repo->runner, repo->git_dir, repo->scratch, args, err);
}

static int read_settings(struct source_repo *repo, const char *repository, struct error *err)
{
    char *listing;
    if (ask(&listing, repo, GIT_ARGS("--git-dir=.", "config", "--local", "--list", "--null"), err) < 0)
        return -1;
    repo->config = g_string_new(NULL);
    repo->submodules = g_string_new(NULL);
    for (char *next = listing; *next;) {
        char *value = next;
        next += strlen(next) + 1;
        const char *key = strsep(&value, "\n");
        if (value)
            adopt_setting(repo, key, value);
    }
    if (!strstr(repo->config->str, "[remote \"origin\"]\nurl"))
        append_setting(repo->config, "remote.origin.url", repository);
    g_free(listing);
    return 0;
}

static int describe(struct source_repo *repo, const char *repository, struct error *err)
{
    if (ask(&repo->tags, repo,
            GIT_ARGS("--git-dir=.", "for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"),
            err) < 0 ||
        read_settings(repo, repository, err) < 0)
        return -1;
    repo->repository = g_strdup(repository);
    return 0;
}

/* ERR_FORBIDDEN if it is there but on none of the branches. */
static int check_commit(const struct source_repo *repo, const struct job_source *source, struct error *err)
{
    const char *commit = source->commit;
    const json_t *branches = source->branches;
    if (!json_is_array(branches))
        return git_run(repo->runner, repo->git_dir,
                       GIT_ARGS("--git-dir=.", "rev-list", "--quiet", "--objects", commit, "--not", "--all"),
                       err);

    GStrvBuilder *builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "--git-dir=.", "branch", "--format=%(refname)", "--no-column",
                            "--contains", commit, "--list", "--", "",
                            NULL); /* with no glob at all, git lists every branch */
    JSON_EACH (branch, branches)
        if (json_is_string(branch))
            g_strv_builder_add(builder, json_string_value(branch));
    char **args = g_strv_builder_end(builder), *found = NULL;
    int rc = ask(&found, repo, (const char *const *)args, err);
    if (rc == 0 && !strstr(found, "refs/heads/"))
        rc = error_set(err, ERR_FORBIDDEN, "commit %s is on none of the project's branches", commit);
    g_free(found);
    g_strfreev(args);
    g_strv_builder_unref(builder);
    return rc;
}

static int explain_absence(const struct source_repo *repo, const char *commit, struct error *err)
{
    char *found = NULL;
    struct error ignored;
    /* With --ignore-missing, git prints nothing for an unknown commit, and fails only if it is in trouble. */
    if (ask(&found, repo, GIT_ARGS("--git-dir=.", "rev-list", "--ignore-missing", "--no-walk", commit),
            &ignored) == 0 &&
        !*found)
        error_format(err, ERR_FORBIDDEN, "commit %s is not in the project's repository", commit);
    g_free(found);
    return -1;
}

static int find_in_mirror(struct source_repo *repo, const struct job_source *source, const char *repository,
                          struct error *err)
{
    const char *commit = source->commit;
    bool is_limited = json_is_array(source->branches);
    repo->git_dir = mirror_path(repo->cache_dir, repository);
    if (check_commit(repo, source, err) < 0) {
        if (mirror_fetch(repo->runner, repo->cache_dir, repository, is_limited ? NULL : commit, err) < 0)
            return -1;
        if (check_commit(repo, source, err) < 0)
            return explain_absence(repo, commit, err);
    }
    return describe(repo, repository, err);
}

static int borrow(struct source_repo *repo, const char *repository, struct error *err)
{
    if (git_read(&repo->git_dir, repo->runner, repository, repo->scratch,
                 GIT_ARGS("rev-parse", "--path-format=absolute", "--git-common-dir"), err) < 0)
        return error_wrap(err, "cannot read the repository %s", repository);
    g_strchomp(repo->git_dir);
    return describe(repo, repository, err);
}

int source_repo_find(struct source_repo *repo, const struct job_source *source, struct error *err)
{
    const char *repository = source->repository;
    bool is_folder = g_file_test(repository, G_FILE_TEST_IS_DIR);
    bool borrows = repo->may_borrow && is_folder;
    if (!borrows || g_strcmp0(repo->repository, repository) != 0) {
        source_repo_clear(repo);
        repo->is_local = is_folder || g_str_has_prefix(repository, "file://");
        if (!borrows)
            return find_in_mirror(repo, source, repository, err);
        if (borrow(repo, repository, err) < 0)
            return -1;
    }
    return json_is_array(source->branches) ? check_commit(repo, source, err) : 0;
}

void source_repo_clear(struct source_repo *repo)
{
    g_free(repo->repository);
    g_free(repo->git_dir);
    g_free(repo->tags);
    if (repo->config) {
        g_string_free(repo->config, TRUE);
        g_string_free(repo->submodules, TRUE);
    }
    *repo = (struct source_repo){repo->runner, repo->cache_dir, repo->scratch, repo->may_borrow};
}
