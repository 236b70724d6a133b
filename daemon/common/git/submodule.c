#include "daemon/common/git/submodule.h"

#include <string.h>

#include "base/files/tree.h"

static void clear_move(void *data)
{
    g_free(((struct submodule_move *)data)->path);
}

GArray *submodules_moved(git_repository *repo, const char *old, const char *new)
{
    GArray *moves = g_array_new(FALSE, FALSE, sizeof(struct submodule_move));
    g_array_set_clear_func(moves, clear_move);
    git_tree *before = repo_tree(repo, old), *after = repo_tree(repo, new);
    git_diff_options options = GIT_DIFF_OPTIONS_INIT;
    options.ignore_submodules = GIT_SUBMODULE_IGNORE_NONE;
    git_diff *diff = NULL;
    if (before && after)
        git_diff_tree_to_tree(&diff, repo, before, after, &options);
    for (size_t i = 0; diff && i < git_diff_num_deltas(diff); i++) {
        const git_diff_delta *delta = git_diff_get_delta(diff, i);
        if (delta->old_file.mode != GIT_FILEMODE_COMMIT || delta->new_file.mode != GIT_FILEMODE_COMMIT ||
            !g_utf8_validate(delta->new_file.path, -1, NULL))
            continue;
        struct submodule_move move = {g_strdup(delta->new_file.path)};
        git_oid_tostr(move.old, sizeof move.old, &delta->old_file.id);
        git_oid_tostr(move.new, sizeof move.new, &delta->new_file.id);
        g_array_append_val(moves, move);
    }
    git_diff_free(diff);
    git_tree_free(after);
    git_tree_free(before);
    return moves;
}

bool submodule_is_at(git_repository *repo, const char *commit, const char *path, const char *id)
{
    git_tree *tree = repo_tree(repo, commit);
    git_tree_entry *entry = NULL;
    bool is = tree && git_tree_entry_bypath(&entry, tree, path) == 0 &&
              git_oid_streq(git_tree_entry_id(entry), id) == 0;
    git_tree_entry_free(entry);
    git_tree_free(tree);
    return is;
}

/* Reads the submodule's name and URL in .gitmodules. Both stay NULL if it is not listed. */
static void read_listing(char **name, char **url, git_repository *repo, const char *commit, const char *path)
{
    static const char prefix[] = "submodule \"";
    char *spec = g_strconcat(commit, ":.gitmodules", NULL);
    git_object *blob = NULL;
    GKeyFile *file = g_key_file_new();
    if (git_revparse_single(&blob, repo, spec) == 0 && git_object_type(blob) == GIT_OBJECT_BLOB)
        g_key_file_load_from_data(file, git_blob_rawcontent((git_blob *)blob),
                                  git_blob_rawsize((git_blob *)blob), 0, NULL);
    char **groups = g_key_file_get_groups(file, NULL);
    for (char **group = groups; *group && !*name; group++) {
        char *listed = g_key_file_get_value(file, *group, "path", NULL);
        if (listed && g_str_equal(g_strstrip(listed), path) &&
            g_pattern_match_simple("submodule \"*\"", *group)) {
            *name = g_strndup(*group + strlen(prefix), strlen(*group) - strlen(prefix) - 1);
            *url = g_key_file_get_value(file, *group, "url", NULL);
        }
        g_free(listed);
    }
    g_strfreev(groups);
    g_key_file_unref(file);
    git_object_free(blob);
    g_free(spec);
}

/* As gitmodules(5) has it, a URL that starts with ./ or ../ is relative to the superproject's own. Free with g_free(). */
static char *resolve_url(const char *url, const char *base)
{
    if (!g_str_has_prefix(url, "./") && !g_str_has_prefix(url, "../"))
        return g_strdup(url);
    GString *full = g_string_new(base);
    g_string_append(full, g_str_has_suffix(base, "/") ? "" : "/");
    for (; g_str_has_prefix(url, "./") || g_str_has_prefix(url, "../"); url = strchr(url, '/') + 1)
        if (url[1] == '.')
            do
                g_string_truncate(full, full->len - (full->len > 0));
            while (full->len && !strchr("/:", full->str[full->len - 1]));
    return g_string_free(g_string_append(full, url), FALSE);
}

static bool is_on_this_host(const char *url)
{
    return !g_regex_match_simple("^(?!file:)[\\w.@+-]+:(?!:)", url, 0, 0);
}

static git_repository *open_if_it_has(const char *folder, const char *inside, const char *wanted)
{
    if (!folder || !inside || !tree_is_inside(inside))
        return NULL;
    char *path = g_build_filename(folder, inside, NULL), *id = NULL;
    git_repository *repo = NULL;
    struct error ignored;
    if (g_file_test(path, G_FILE_TEST_IS_DIR) && repo_open(&repo, path, &ignored) == 0 &&
        repo_resolve(&id, repo, wanted, &ignored) < 0)
        g_clear_pointer(&repo, repo_close);
    g_free(id);
    g_free(path);
    return repo;
}

static int fetch(git_repository **out, git_repository *repo, const char *repository, const char *url,
                 const struct config *config, const atomic_bool *cancel, struct error *err)
{
    git_remote *origin = NULL;
    bool is_users = !git_repository_is_bare(repo) && git_remote_lookup(&origin, repo, "origin") == 0 &&
                    git_remote_url(origin);
    char *full = resolve_url(url, is_users ? git_remote_url(origin) : repository);
    /* As in git itself, a repository from elsewhere cannot make a submodule of a folder on this host. */
    int rc = is_on_this_host(full) && !is_on_this_host(repository)
                 ? error_set(err, ERR_FORBIDDEN, "its URL is a folder on this host")
                 : repo_fetch(out, config, full, cancel, err);
    g_free(full);
    git_remote_free(origin);
    return rc;
}

int submodule_open(git_repository **out, git_repository *repo, const char *repository, const char *commit,
                   const char *path, const char *wanted, const struct config *config,
                   const atomic_bool *cancel, struct error *err)
{
    char *name = NULL, *url = NULL,
         *modules = g_build_filename(git_repository_commondir(repo), "modules", NULL);
    read_listing(&name, &url, repo, commit, path);
    *out = open_if_it_has(modules, name, wanted);
    if (!*out)
        *out = open_if_it_has(git_repository_workdir(repo), path, wanted);
    int rc = *out  ? 0
             : url ? fetch(out, repo, repository, g_strstrip(url), config, cancel, err)
                   : error_set(err, ERR_NOT_FOUND, ".gitmodules has no URL for it");
    g_free(modules);
    g_free(url);
    g_free(name);
    return rc;
}
