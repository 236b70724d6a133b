#include "daemon/hunts/axes/commit_files.h"

#include <string.h>

/* Suspects are only a prior, so they get bounded effort. */
enum { MAX_FILES = 3, MAX_NAMESAKES = 2, MAX_COMMITS = 20000 };

struct path_lookup {
    char *wanted;      /* with a leading slash */
    size_t best_match; /* path components that agree, from the end */
    GPtrArray *paths;
};

static size_t common_components(const char *a, const char *b)
{
    size_t count = 0;
    for (size_t i = strlen(a), j = strlen(b); i > 0 && j > 0 && a[i - 1] == b[j - 1]; i--, j--)
        count += a[i - 1] == '/';
    return count;
}

static int consider_entry(const char *folder, const git_tree_entry *entry, void *data)
{
    for (struct path_lookup *lookup = data; lookup->wanted; lookup++) {
        if (git_tree_entry_type(entry) != GIT_OBJECT_BLOB ||
            strcmp(strrchr(lookup->wanted, '/') + 1, git_tree_entry_name(entry)) != 0)
            continue;
        char *path = g_strconcat("/", folder, git_tree_entry_name(entry), NULL);
        size_t match = common_components(path, lookup->wanted);
        if (match > lookup->best_match)
            g_ptr_array_set_size(lookup->paths, 0);
        if (match >= lookup->best_match)
            g_ptr_array_add(lookup->paths, g_strdup(path + 1));
        lookup->best_match = MAX(lookup->best_match, match);
        g_free(path);
    }
    return 0;
}

/* NULL if it cannot be read, as in a partial clone. */
static git_tree *tree_of(git_repository *repo, const char *commit_id)
{
    git_oid id;
    git_commit *commit = NULL;
    git_tree *tree = NULL;
    if (git_oid_fromstr(&id, commit_id) == 0 && git_commit_lookup(&commit, repo, &id) == 0)
        git_commit_tree(&tree, commit);
    git_commit_free(commit);
    return tree;
}

static GPtrArray *find_paths(const git_tree *tree, const json_t *files)
{
    struct path_lookup lookups[MAX_FILES + 1] = {0};
    for (size_t i = 0; i < MIN(json_array_size(files), MAX_FILES); i++) {
        char *wanted = g_strconcat("/", json_string_value(json_array_get(files, i)), NULL);
        lookups[i] =
            (struct path_lookup){g_strdelimit(wanted, "\\", '/'), 0, g_ptr_array_new_with_free_func(g_free)};
    }
    if (tree && lookups[0].wanted)
        git_tree_walk(tree, GIT_TREEWALK_PRE, consider_entry, lookups);

    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (struct path_lookup *lookup = lookups; lookup->wanted; lookup++) {
        if (lookup->paths->len <= MAX_NAMESAKES)
            g_ptr_array_extend_and_steal(paths, lookup->paths);
        else
            g_ptr_array_unref(lookup->paths);
        g_free(lookup->wanted);
    }
    return paths;
}

/* Differs between two trees when any of the paths does. */
static uint64_t fingerprint(const git_tree *tree, const GPtrArray *paths)
{
    uint64_t sum = 0;
    for (guint i = 0; tree && i < paths->len; i++) {
        git_tree_entry *entry;
        uint64_t start;
        if (git_tree_entry_bypath(&entry, tree, paths->pdata[i]) < 0)
            continue;
        memcpy(&start, git_tree_entry_id(entry)->id, sizeof start);
        sum += start * (2 * i + 1);
        git_tree_entry_free(entry);
    }
    return sum;
}

void commits_mark_suspects(struct history *history, git_repository *repo, const json_t *files)
{
    git_tree *newest = tree_of(repo, history->ids[history->count - 1]);
    GPtrArray *paths = find_paths(newest, files);
    git_tree_free(newest);

    int32_t first = paths->len ? MAX(0, history->count - MAX_COMMITS) : history->count;
    uint64_t *fingerprints = g_new0(uint64_t, history->count);
    for (int32_t i = first; i < history->count; i++) {
        git_tree *tree = tree_of(repo, history->ids[i]);
        fingerprints[i] = fingerprint(tree, paths);
        git_tree_free(tree);
        /* A merge that takes the files from one side changes nothing itself. */
        struct plan_commit *commit = &history->commits[i];
        commit->suspect = commit->parent_count > 0;
        for (int32_t n = 0; n < commit->parent_count; n++)
            commit->suspect &=
                commit->parents[n] >= first && fingerprints[commit->parents[n]] != fingerprints[i];
    }
    g_free(fingerprints);
    g_ptr_array_unref(paths);
}
