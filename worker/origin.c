#include "worker/origin.h"

#include <string.h>

#include "worker/git.h"
#include "worker/mirror.h"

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

static void adopt_setting(struct origin *origin, const char *key, const char *value)
{
    for (size_t i = 0; i < G_N_ELEMENTS(KEPT_SETTINGS); i++)
        if (g_pattern_match_simple(KEPT_SETTINGS[i], key))
            append_setting(origin->config, key, value);
    if (!g_pattern_match_simple("submodule.*.url", key))
        return;
    const char *name = strchr(key, '.') + 1;
    char *clone = g_strdup_printf("%s/modules/%.*s", origin->git_dir, (int)(strrchr(key, '.') - name), name);
    append_setting(origin->submodules, key, g_file_test(clone, G_FILE_TEST_IS_DIR) ? clone : value);
    g_free(clone);
}

static int ask(char **output, const struct origin *origin, const char *const *args, struct error *err)
{
    return git_read(output, origin->runner, origin->git_dir, origin->scratch, args, err);
}

static int read_settings(struct origin *origin, const char *repository, struct error *err)
{
    char *listing;
    if (ask(&listing, origin, GIT_ARGS("--git-dir=.", "config", "--local", "--list", "--null"), err) < 0)
        return -1;
    origin->config = g_string_new(NULL);
    origin->submodules = g_string_new(NULL);
    for (char *next = listing; *next;) {
        char *value = next;
        next += strlen(next) + 1;
        const char *key = strsep(&value, "\n");
        if (value)
            adopt_setting(origin, key, value);
    }
    if (!strstr(origin->config->str, "[remote \"origin\"]\nurl"))
        append_setting(origin->config, "remote.origin.url", repository);
    g_free(listing);
    return 0;
}

static int describe(struct origin *origin, const char *repository, struct error *err)
{
    if (ask(&origin->tags, origin,
            GIT_ARGS("--git-dir=.", "for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"),
            err) < 0 ||
        read_settings(origin, repository, err) < 0)
        return -1;
    origin->repository = g_strdup(repository);
    return 0;
}

/* ERR_FORBIDDEN if it is there but on none of the branches. */
static int check_commit(const struct origin *origin, const json_t *source, struct error *err)
{
    const char *commit = json_get_text(source, "commit", "");
    const json_t *branches = json_object_get(source, "branches");
    if (!json_is_array(branches))
        return git_run(origin->runner, origin->git_dir,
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
    int rc = ask(&found, origin, (const char *const *)args, err);
    if (rc == 0 && !strstr(found, "refs/heads/"))
        rc = error_set(err, ERR_FORBIDDEN, "commit %s is on none of the project's branches", commit);
    g_free(found);
    g_strfreev(args);
    g_strv_builder_unref(builder);
    return rc;
}

static int explain_absence(const struct origin *origin, const char *commit, struct error *err)
{
    char *found = NULL;
    struct error ignored;
    /* With --ignore-missing, git prints nothing for an unknown commit, and fails only if it is in trouble. */
    if (ask(&found, origin, GIT_ARGS("--git-dir=.", "rev-list", "--ignore-missing", "--no-walk", commit),
            &ignored) == 0 &&
        !*found)
        error_format(err, ERR_FORBIDDEN, "commit %s is not in the project's repository", commit);
    g_free(found);
    return -1;
}

static int find_in_mirror(struct origin *origin, const json_t *source, const char *repository,
                          struct error *err)
{
    const char *commit = json_get_text(source, "commit", "");
    bool is_limited = json_is_array(json_object_get(source, "branches"));
    origin->git_dir = mirror_path(origin->cache_dir, repository);
    if (check_commit(origin, source, err) < 0) {
        if (mirror_fetch(origin->runner, origin->cache_dir, repository, is_limited ? NULL : commit, err) < 0)
            return -1;
        if (check_commit(origin, source, err) < 0)
            return explain_absence(origin, commit, err);
    }
    return describe(origin, repository, err);
}

static int borrow(struct origin *origin, const char *repository, struct error *err)
{
    if (git_read(&origin->git_dir, origin->runner, repository, origin->scratch,
                 GIT_ARGS("rev-parse", "--path-format=absolute", "--git-common-dir"), err) < 0)
        return error_wrap(err, "cannot read the repository %s", repository);
    g_strchomp(origin->git_dir);
    return describe(origin, repository, err);
}

int origin_find(struct origin *origin, const json_t *source, struct error *err)
{
    const char *repository = json_get_text(source, "repository", "");
    bool is_folder = g_file_test(repository, G_FILE_TEST_IS_DIR);
    bool borrows = origin->may_borrow && is_folder;
    if (!borrows || g_strcmp0(origin->repository, repository) != 0) {
        origin_clear(origin);
        origin->is_local = is_folder || g_str_has_prefix(repository, "file://");
        if (!borrows)
            return find_in_mirror(origin, source, repository, err);
        if (borrow(origin, repository, err) < 0)
            return -1;
    }
    return json_is_array(json_object_get(source, "branches")) ? check_commit(origin, source, err) : 0;
}

void origin_clear(struct origin *origin)
{
    g_free(origin->repository);
    g_free(origin->git_dir);
    g_free(origin->tags);
    if (origin->config) {
        g_string_free(origin->config, TRUE);
        g_string_free(origin->submodules, TRUE);
    }
    *origin = (struct origin){origin->runner, origin->cache_dir, origin->scratch, origin->may_borrow};
}
