#include "daemon/hunts/history/removal.h"

#include <glib.h>
#include <string.h>

enum { MAX_SOURCE_BYTES = 4 << 20 };

struct lookup {
    git_repository *repo;
    git_odb *objects;
    const char *name;
};

static bool is_word_byte(char byte)
{
    return g_ascii_isalnum(byte) || byte == '_';
}

static bool has_name(const struct lookup *lookup, const git_oid *id)
{
    git_blob *blob;
    git_object_t type;
    size_t size, length = strlen(lookup->name);
    if (git_odb_read_header(&size, &type, lookup->objects, id) < 0 || size > MAX_SOURCE_BYTES ||
        git_blob_lookup(&blob, lookup->repo, id) < 0)
        return false;
    const char *start = git_blob_rawcontent(blob), *end = start + size;
    bool found = false;
    for (const char *at = start; !found && (at = memmem(at, end - at, lookup->name, length)); at++)
        found = (at == start || !is_word_byte(at[-1])) && (at + length == end || !is_word_byte(at[length]));
    git_blob_free(blob);
    return found;
}

/* A negative result ends the walk. */
static int stop_at_name(const char *folder, const git_tree_entry *entry, void *lookup)
{
    return git_tree_entry_type(entry) == GIT_OBJECT_BLOB && has_name(lookup, git_tree_entry_id(entry)) ? -1
                                                                                                       : 0;
}

static git_tree *tree_of(git_repository *repo, const char *id)
{
    git_object *commit = NULL, *tree = NULL;
    if (git_revparse_single(&commit, repo, id) == 0)
        git_object_peel(&tree, commit, GIT_OBJECT_TREE);
    git_object_free(commit);
    return (git_tree *)tree;
}

bool removal_of_name(git_repository *repo, const char *old, const char *new, const char *name)
{
    struct lookup lookup = {repo, NULL, name};
    git_tree *before = tree_of(repo, old), *after = tree_of(repo, new);
    git_diff *diff = NULL;
    bool removed = false;
    /* The changed files nearly always settle it, so the whole tree is seldom read. */
    if (*name && before && after && git_repository_odb(&lookup.objects, repo) == 0 &&
        git_diff_tree_to_tree(&diff, repo, before, after, NULL) == 0)
        for (size_t i = 0; !removed && i < git_diff_num_deltas(diff); i++) {
            const git_diff_delta *delta = git_diff_get_delta(diff, i);
            removed = has_name(&lookup, &delta->old_file.id) && !has_name(&lookup, &delta->new_file.id);
        }
    removed = removed && git_tree_walk(after, GIT_TREEWALK_PRE, stop_at_name, &lookup) == 0;
    git_diff_free(diff);
    git_odb_free(lookup.objects);
    git_tree_free(after);
    git_tree_free(before);
    return removed;
}
