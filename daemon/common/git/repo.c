#include "daemon/common/git/repo.h"

#include <string.h>

#include "base/git/mirror.h"
#include "core/signature/redact.h"

int repo_error(struct error *err, const char *fmt, ...)
{
    const git_error *cause = git_error_last();
    va_list args;
    va_start(args, fmt);
    char *context = g_strdup_vprintf(fmt, args);
    va_end(args);
    error_format(err, ERR_INPUT, "%s: %s", context, cause ? cause->message : "no reason given");
    g_free(context);
    return -1;
}

static void *start_libgit2(void *unused)
{
    /* Sparse checkouts, partial clones and other features of git turn these on; none changes how commits are read. */
    const char *extensions[] = {"worktreeconfig", "partialclone", "preciousobjects", "relativeworktrees"};
    git_libgit2_init();
    git_libgit2_opts(GIT_OPT_SET_EXTENSIONS, extensions, G_N_ELEMENTS(extensions));
    /* The check guards against hooks and filters in another user's repository, which libgit2 never runs. */
    git_libgit2_opts(GIT_OPT_SET_OWNER_VALIDATION, 0);
    git_libgit2_opts(GIT_OPT_ENABLE_STRICT_HASH_VERIFICATION, 0);
    return NULL;
}

int repo_open(git_repository **out, const char *path, struct error *err)
{
    static GOnce once = G_ONCE_INIT;
    g_once(&once, start_libgit2, NULL);
    int rc = git_repository_open_ext(out, path, 0, NULL);
    if (rc == GIT_ENOTFOUND)
        return error_set(err, ERR_INPUT, "%s is not in a git repository", path);
    if (rc < 0 && git_error_last() && strstr(git_error_last()->message, "extensions.refstorage"))
        return error_set(err, ERR_INPUT,
                         "cannot read the reftable of %s: run `git refs migrate --ref-format=files` there",
                         path);
    return rc < 0 ? repo_error(err, "cannot open the repository at %s", path) : 0;
}

int repo_fetch(git_repository **out, const struct config *config, const char *repository,
               const atomic_bool *cancel, struct error *err)
{
    return repo_fetch_commit(out, config, repository, NULL, cancel, err);
}

int repo_fetch_commit(git_repository **out, const struct config *config, const char *repository,
                      const char *commit, const atomic_bool *cancel, struct error *err)
{
    const char *cache_dir = config->cache;
    char *mirror = mirror_path(cache_dir, repository);
    struct runner *runner = NULL;
    int rc = -1;
    if (runner_new(&runner, cancel, config_secrets(config), err) < 0)
        err->code = ERR_TRANSIENT;
    else if (mirror_fetch(runner, cache_dir, repository, commit, err) == 0)
        rc = repo_open(out, mirror, err);
    /* git quotes the URL, and callers store and log what it said. */
    char *said = rc < 0 ? redact_with_known(err->message, secrets_known(&config->command_secrets)) : NULL;
    if (said)
        error_format(err, err->code, "%s", said);
    g_free(said);
    runner_free(runner);
    g_free(mirror);
    return rc;
}

git_repository *repo_open_clone(const struct config *config, const char *repository)
{
    char *path = repository ? mirror_path(config->cache, repository) : NULL;
    git_repository *repo = NULL;
    if (path && g_file_test(path, G_FILE_TEST_IS_DIR))
        repo_open(&repo, path, &(struct error){0});
    g_free(path);
    return repo;
}

void repo_close(git_repository *repo)
{
    git_repository_free(repo);
}

int repo_resolve(char **id, git_repository *repo, const char *rev, struct error *err)
{
    git_object *named = NULL, *commit = NULL;
    int rc = 0;
    if (git_revparse_single(&named, repo, rev) < 0 || git_object_peel(&commit, named, GIT_OBJECT_COMMIT) < 0)
        rc = repo_error(err, "'%s' is not a commit", rev);
    else
        *id = g_strdup(git_oid_tostr_s(git_object_id(commit)));
    git_object_free(commit);
    git_object_free(named);
    return rc;
}

int repo_resolve_on(char **id, git_repository *repo, const char *rev, const json_t *globs, struct error *err)
{
    json_t *tips = repo_branch_tips(repo, globs);
    char *found = NULL;
    int rc = json_array_size(tips)
                 ? repo_resolve(&found, repo, rev ? rev : json_string_value(json_array_get(tips, 0)), err)
                 : error_set(err, ERR_INPUT, "the repository has none of the configured branches");
    bool reachable = false;
    JSON_EACH (tip, tips)
        reachable = reachable || (found && repo_contains(repo, json_string_value(tip), found));
    if (reachable)
        *id = g_steal_pointer(&found);
    else if (rc == 0)
        rc = error_set(err, ERR_INPUT, "the commit %.12s is on none of the project's branches", found);
    if (rc < 0 && json_array_size(tips))
        err->code = ERR_NOT_FOUND;
    g_free(found);
    json_decref(tips);
    return rc;
}

/* libgit2's own walk gives up at the cut of a shallow clone. */
static bool shallow_contains(git_repository *repo, const git_oid *newest, const git_oid *ancestor)
{
    GArray *queue = g_array_new(FALSE, FALSE, sizeof(git_oid));
    GHashTable *seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bool found = false;
    g_array_append_vals(queue, newest, 1);
    for (guint i = 0; !found && i < queue->len; i++) {
        git_oid id = g_array_index(queue, git_oid, i);
        git_commit *commit;
        if (!g_hash_table_add(seen, g_strdup(git_oid_tostr_s(&id))) ||
            git_commit_lookup(&commit, repo, &id) < 0)
            continue;
        found = git_oid_equal(&id, ancestor);
        for (unsigned n = 0; n < git_commit_parentcount(commit); n++)
            g_array_append_vals(queue, git_commit_parent_id(commit, n), 1);
        git_commit_free(commit);
    }
    g_hash_table_unref(seen);
    g_array_unref(queue);
    return found;
}

bool repo_contains(git_repository *repo, const char *commit, const char *ancestor)
{
    git_oid newer, older;
    if (git_oid_fromstr(&newer, commit) < 0 || git_oid_fromstr(&older, ancestor) < 0)
        return false;
    if (git_repository_is_shallow(repo) == 1)
        return shallow_contains(repo, &newer, &older);
    return git_oid_equal(&newer, &older) || git_graph_descendant_of(repo, &newer, &older) == 1;
}

/* Their tips by their names, in the globs' order. */
static json_t *matching_branches(git_repository *repo, const json_t *globs)
{
    json_t *tips = json_object();
    JSON_EACH (glob, globs) {
        char *pattern = g_strconcat("refs/heads/", json_string_value(glob), NULL);
        git_reference_iterator *branches = NULL;
        const char *name;
        git_oid tip;
        if (git_reference_iterator_glob_new(&branches, repo, pattern) == 0)
            while (git_reference_next_name(&name, branches) == 0)
                if (git_reference_name_to_id(&tip, repo, name) == 0)
                    json_object_set_new_nocheck(tips, name + strlen("refs/heads/"),
                                                json_string(git_oid_tostr_s(&tip)));
        git_reference_iterator_free(branches);
        g_free(pattern);
    }
    return tips;
}

json_t *repo_branch_tips(git_repository *repo, const json_t *globs)
{
    json_t *branches = matching_branches(repo, globs), *tips = json_array(), *tip;
    const char *name;
    json_object_foreach (branches, name, tip)
        json_array_append(tips, tip);
    json_decref(branches);
    return tips;
}

char *repo_first_branch_with(git_repository *repo, const json_t *globs, const char *commit)
{
    json_t *branches = matching_branches(repo, globs), *tip;
    const char *name;
    char *found = NULL;
    json_object_foreach (branches, name, tip)
        if (!found && repo_contains(repo, json_string_value(tip), commit))
            found = g_utf8_make_valid(name, -1);
    json_decref(branches);
    return found;
}

json_t *repo_describe(git_repository *repo, const char *commit)
{
    json_t *description = json_pack("{s:s}", "commit", commit);
    git_commit *found;
    git_oid id;
    if (git_oid_fromstr(&id, commit) == 0 && git_commit_lookup(&found, repo, &id) == 0) {
        json_object_set_new(description, "subject", json_text(git_commit_summary(found)));
        json_object_set_new(description, "author", json_text(git_commit_author(found)->name));
        json_object_set_new(description, "time", json_integer(git_commit_time(found)));
        git_commit_free(found);
    }
    return description;
}

enum { MAX_COMPARED_BYTES = 4 << 20 };

git_diff *repo_diff(git_repository *repo, const char *old, const char *new)
{
    git_tree *before = repo_tree(repo, old), *after = repo_tree(repo, new);
    git_diff_options options = GIT_DIFF_OPTIONS_INIT;
    options.context_lines = 0;
    options.max_size = MAX_COMPARED_BYTES;
    git_diff_find_options renames = GIT_DIFF_FIND_OPTIONS_INIT;
    renames.flags = GIT_DIFF_FIND_RENAMES;
    git_diff *diff = NULL;
    if (before && after && git_diff_tree_to_tree(&diff, repo, before, after, &options) == 0)
        git_diff_find_similar(diff, &renames);
    git_tree_free(after);
    git_tree_free(before);
    return diff;
}

git_tree *repo_tree(git_repository *repo, const char *id)
{
    git_object *commit = NULL, *tree = NULL;
    if (git_revparse_single(&commit, repo, id) == 0)
        git_object_peel(&tree, commit, GIT_OBJECT_TREE);
    git_object_free(commit);
    return (git_tree *)tree;
}

enum { LEAST_DIGITS = 4, SHA256_DIGITS = 64 };

bool commit_is_id(const char *text)
{
    size_t digits = strspn(text, "0123456789abcdefABCDEF");
    return !text[digits] && digits >= LEAST_DIGITS && digits <= SHA256_DIGITS;
}
