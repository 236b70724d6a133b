#include "daemon/common/git/picks.h"

#include <string.h>

/* Past this many commits that could be a copy, there is no answer. */
enum { MAX_COMPARED_COMMITS = 20000 };

struct original {
    git_commit *commit;
    char *trailer; /* as `git cherry-pick -x` writes it */
    char *path;    /* one that it changes; NULL if there is none */
    git_oid patch;
};

static git_commit *find_commit(git_repository *repo, const char *id)
{
    git_oid oid;
    git_commit *commit = NULL;
    if (id && commit_is_id(id) && git_oid_fromstrn(&oid, id, strlen(id)) == 0)
        git_commit_lookup_prefix(&commit, repo, &oid, strlen(id));
    return commit;
}

/* Of the change against the first parent, so a merge stands for all that it brought. Free *path with g_free(). */
static bool read_patch(git_oid *patch, char **path, const git_commit *commit)
{
    char id[GIT_OID_HEXSZ + 1], parent[GIT_OID_HEXSZ + 1];
    if (!git_commit_parentcount(commit))
        return false;
    git_diff *diff = repo_diff(git_commit_owner(commit),
                               git_oid_tostr(parent, sizeof parent, git_commit_parent_id(commit, 0)),
                               git_oid_tostr(id, sizeof id, git_commit_id(commit)));
    bool read = diff && git_diff_num_deltas(diff) && git_diff_patchid(patch, diff, NULL) == 0;
    if (read && path)
        *path = g_strdup(git_diff_get_delta(diff, 0)->new_file.path);
    git_diff_free(diff);
    return read;
}

/* All zeros if the commit has no such file. */
static git_oid blob_at(const git_commit *commit, const char *path)
{
    git_tree *tree = NULL;
    git_tree_entry *entry = NULL;
    git_oid blob = {0};
    if (git_commit_tree(&tree, commit) == 0 && git_tree_entry_bypath(&entry, tree, path) == 0)
        blob = *git_tree_entry_id(entry);
    git_tree_entry_free(entry);
    git_tree_free(tree);
    return blob;
}

static bool changes_path(const git_commit *commit, const char *path)
{
    git_commit *parent;
    if (git_commit_parent(&parent, commit, 0) < 0)
        return false;
    git_oid before = blob_at(parent, path), after = blob_at(commit, path);
    git_commit_free(parent);
    return !git_oid_equal(&before, &after);
}

/* A copy that met a conflict has another patch, but keeps its author, its date and its subject. */
static bool is_copy(git_commit *commit, const struct original *original)
{
    const git_signature *author = git_commit_author(commit), *first = git_commit_author(original->commit);
    if (strstr(git_commit_message(commit), original->trailer))
        return true;
    if (!original->path || !changes_path(commit, original->path))
        return false;
    git_oid patch;
    return (author->when.time == first->when.time && strcmp(author->email, first->email) == 0 &&
            g_strcmp0(git_commit_summary(commit), git_commit_summary(original->commit)) == 0) ||
           (read_patch(&patch, NULL, commit) && git_oid_equal(&patch, &original->patch));
}

/* A backport may be merged before the original is, but not long before that was written. */
static enum pick_answer find_copy(git_oid *found, git_revwalk *walk, git_commit *change)
{
    enum { EARLIER_S = 30 * 24 * 3600 };
    struct original original = {
        change, g_strdup_printf("cherry picked from commit %s", git_oid_tostr_s(git_commit_id(change)))};
    read_patch(&original.patch, &original.path, change);
    enum pick_answer answer = PICK_ABSENT;
    int compared = 0, rc;
    while (answer == PICK_ABSENT && (rc = git_revwalk_next(found, walk)) != GIT_ITEROVER) {
        git_commit *commit = NULL;
        if (rc < 0 || git_commit_lookup(&commit, git_commit_owner(change), found) < 0 ||
            compared > MAX_COMPARED_COMMITS) {
            answer = PICK_UNKNOWN;
        } else if (git_commit_time(commit) >= git_commit_author(change)->when.time - EARLIER_S) {
            compared++;
            answer = is_copy(commit, &original) ? PICK_PRESENT : PICK_ABSENT;
        }
        git_commit_free(commit);
    }
    g_free(original.path);
    g_free(original.trailer);
    return answer;
}

static enum pick_answer search(git_oid *found, git_commit *tip, git_commit *change, git_commit *lacking)
{
    git_repository *repo = git_commit_owner(tip);
    *found = *git_commit_id(change);
    int descends = git_oid_equal(git_commit_id(tip), found)
                       ? 1
                       : git_graph_descendant_of(repo, git_commit_id(tip), found);
    if (descends)
        return descends > 0 ? PICK_PRESENT : PICK_UNKNOWN;
    git_revwalk *walk = NULL;
    enum pick_answer answer = PICK_UNKNOWN;
    if (git_revwalk_new(&walk, repo) == 0 && git_revwalk_push(walk, git_commit_id(tip)) == 0 &&
        git_revwalk_hide(walk, found) == 0 &&
        (!lacking || git_revwalk_hide(walk, git_commit_id(lacking)) == 0))
        answer = find_copy(found, walk, change);
    git_revwalk_free(walk);
    return answer;
}

enum pick_answer picks_find(char **found, git_repository *repo, const char *tip, const char *change,
                            const char *lacking)
{
    git_commit *newest = find_commit(repo, tip), *original = find_commit(repo, change),
               *without = find_commit(repo, lacking);
    git_oid id;
    enum pick_answer answer = newest && original ? search(&id, newest, original, without) : PICK_UNKNOWN;
    if (answer == PICK_PRESENT && found)
        *found = g_strdup(git_oid_tostr_s(&id));
    git_commit_free(without);
    git_commit_free(original);
    git_commit_free(newest);
    return answer;
}
