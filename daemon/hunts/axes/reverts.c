#include "daemon/hunts/axes/reverts.h"

#include <string.h>

#include "base/record.h"
#include "base/text_tree.h"

enum { MAX_REVERTS = 3 };
/* Each file is looked up in each later commit. */
enum { MAX_LOOKUPS = 200000, LEAST_FILES = 4, MAX_FILES = 200 };
static const double UNDONE_SHARE = 0.75;

/* How often a line is in its file before the change, after it, and in the commit that is being read. */
enum moment { BEFORE, AFTER, NOW, MOMENTS };

struct line_counts {
    int at[MOMENTS];
};

struct hunk {
    GPtrArray *lines;  /* struct line_counts, which the file owns */
    int32_t undone_at; /* or PLAN_NONE while it is in force */
};

struct changed_file {
    char *path;
    git_oid blob;
    GTree *lines; /* from text to struct line_counts */
    GArray *hunks;
};

/* Indentation does not count. Free with g_free(). */
static char *bare_line(const char *text, size_t size)
{
    return g_strstrip(g_strndup(text, size));
}

static gboolean reset_count(void *text, void *counts, void *moment)
{
    ((struct line_counts *)counts)->at[GPOINTER_TO_INT(moment)] = 0;
    return FALSE;
}

/* A blob that cannot be read has no lines. */
static void count_lines(struct changed_file *file, git_repository *repo, const git_oid *id,
                        enum moment moment)
{
    g_tree_foreach(file->lines, reset_count, GINT_TO_POINTER(moment));
    file->blob = *id;
    git_blob *blob;
    if (git_blob_lookup(&blob, repo, id) < 0)
        return;
    const char *text = git_blob_rawcontent(blob);
    for (size_t at = 0, size = (size_t)git_blob_rawsize(blob), length; at < size; at += length + 1) {
        const char *end = memchr(text + at, '\n', size - at);
        length = end ? (size_t)(end - text) - at : size - at;
        char *line = bare_line(text + at, length);
        struct line_counts *counts = g_tree_lookup(file->lines, line);
        if (counts)
            counts->at[moment]++;
        g_free(line);
    }
    git_blob_free(blob);
}

static void clear_hunk(void *hunk)
{
    g_ptr_array_unref(((struct hunk *)hunk)->lines);
}

static void clear_file(void *data)
{
    struct changed_file *file = data;
    g_free(file->path);
    g_array_unref(file->hunks);
    g_tree_unref(file->lines);
}

static struct hunk read_hunk(struct changed_file *file, git_patch *patch, size_t index)
{
    struct hunk hunk = {g_ptr_array_new(), PLAN_NONE};
    const git_diff_line *line;
    for (size_t i = 0; git_patch_get_line_in_hunk(&line, patch, index, i) == 0; i++) {
        char *text = bare_line(line->content, line->content_len);
        if (*text && (line->origin == GIT_DIFF_LINE_ADDITION || line->origin == GIT_DIFF_LINE_DELETION)) {
            if (!g_tree_lookup(file->lines, text))
                g_tree_insert(file->lines, g_strdup(text), g_new0(struct line_counts, 1));
            g_ptr_array_add(hunk.lines, g_tree_lookup(file->lines, text));
        }
        g_free(text);
    }
    return hunk;
}

static struct changed_file read_patch(git_repository *repo, git_patch *patch)
{
    const git_diff_delta *delta = git_patch_get_delta(patch);
    struct changed_file file = {.path = g_strdup(delta->new_file.path),
                                .lines = text_tree_new(g_free, g_free),
                                .hunks = g_array_new(FALSE, FALSE, sizeof(struct hunk))};
    g_array_set_clear_func(file.hunks, clear_hunk);
    for (size_t i = 0; i < git_patch_num_hunks(patch); i++) {
        struct hunk hunk = read_hunk(&file, patch, i);
        g_array_append_val(file.hunks, hunk);
    }
    count_lines(&file, repo, &delta->old_file.id, BEFORE);
    count_lines(&file, repo, &delta->new_file.id, AFTER);
    return file;
}

static GArray *read_change(git_repository *repo, const char *parent, const char *commit, guint max_files)
{
    GArray *files = g_array_new(FALSE, FALSE, sizeof(struct changed_file));
    g_array_set_clear_func(files, clear_file);
    git_diff *diff = repo_diff(repo, parent, commit);
    for (size_t i = 0; diff && i < git_diff_num_deltas(diff) && files->len < max_files; i++) {
        git_patch *patch = NULL;
        if (git_patch_from_diff(&patch, diff, i) == 0 && patch && git_patch_num_hunks(patch)) {
            struct changed_file file = read_patch(repo, patch);
            g_array_append_val(files, file);
        }
        git_patch_free(patch);
    }
    git_diff_free(diff);
    return files;
}

/* Lines that the change only moved say nothing. */
static bool is_undone(const struct hunk *hunk)
{
    int telling = 0, undone = 0;
    for (guint i = 0; i < hunk->lines->len; i++) {
        const int *at = ((const struct line_counts *)hunk->lines->pdata[i])->at;
        telling += at[AFTER] != at[BEFORE];
        undone +=
            at[AFTER] > at[BEFORE] ? at[NOW] <= at[BEFORE] : at[AFTER] < at[BEFORE] && at[NOW] >= at[BEFORE];
    }
    return telling > 0 && undone >= UNDONE_SHARE * telling;
}

static bool removes_lines(const struct hunk *hunk)
{
    for (guint i = 0; i < hunk->lines->len; i++) {
        const int *at = ((const struct line_counts *)hunk->lines->pdata[i])->at;
        if (at[AFTER] < at[BEFORE])
            return true;
    }
    return false;
}

/* Added lines also go in ordinary edits, so their going counts only if all of the file's go, or once they are back. */
static void weigh_hunks(int64_t *weights, struct changed_file *file, int32_t commit)
{
    bool all_undone = true;
    ARRAY_EACH (struct hunk, hunk, file->hunks)
        all_undone &= is_undone(hunk);
    ARRAY_EACH (struct hunk, hunk, file->hunks) {
        bool undone = is_undone(hunk);
        if (undone && hunk->undone_at == PLAN_NONE) {
            hunk->undone_at = commit;
            weights[commit] += all_undone || removes_lines(hunk) ? hunk->lines->len : 0;
        } else if (!undone && hunk->undone_at != PLAN_NONE) {
            weights[hunk->undone_at] += hunk->lines->len;
            hunk->undone_at = PLAN_NONE;
        }
    }
}

/* Zero if the tree lacks it. */
static git_oid blob_at(const git_tree *tree, const char *path)
{
    git_oid id = {0};
    git_tree_entry *entry;
    if (git_tree_entry_bypath(&entry, tree, path) == 0) {
        id = *git_tree_entry_id(entry);
        git_tree_entry_free(entry);
    }
    return id;
}

static void follow_rename(struct changed_file *file, const git_diff *diff)
{
    for (size_t i = 0; diff && i < git_diff_num_deltas(diff); i++) {
        const git_diff_delta *delta = git_diff_get_delta(diff, i);
        if (delta->status == GIT_DELTA_RENAMED && g_str_equal(delta->old_file.path, file->path)) {
            g_free(file->path);
            file->path = g_strdup(delta->new_file.path);
            return;
        }
    }
}

static void read_commit(int64_t *weights, GArray *files, git_repository *repo, const struct history *history,
                        int32_t previous, int32_t commit)
{
    git_tree *tree = repo_tree(repo, history->ids[commit]);
    if (!tree)
        return;
    git_diff *diff = NULL;
    ARRAY_EACH (struct changed_file, file, files) {
        git_oid id = blob_at(tree, file->path);
        if (git_oid_equal(&id, &file->blob))
            continue;
        if (git_oid_is_zero(&id)) {
            diff = diff ? diff : repo_diff(repo, history->ids[previous], history->ids[commit]);
            follow_rename(file, diff);
            id = blob_at(tree, file->path);
        }
        count_lines(file, repo, &id, NOW);
        weigh_hunks(weights, file, commit);
    }
    git_diff_free(diff);
    git_tree_free(tree);
}

/* From the new end back to the commit, by first parents where there is a choice. A revert that never reached this line
 * left the change in force. */
static GArray *line_to(const struct history *history, int32_t commit)
{
    bool *descends = g_new0(bool, history->count);
    descends[commit] = true;
    for (int32_t c = commit + 1; c < history->count; c++)
        for (int32_t p = 0; p < history->commits[c].parent_count; p++)
            descends[c] |= descends[history->commits[c].parents[p]];
    GArray *line = g_array_new(FALSE, FALSE, sizeof(int32_t));
    for (int32_t c = history->count - 1; descends[c] && c != commit;) {
        g_array_append_val(line, c);
        const int32_t *parent = history->commits[c].parents;
        while (!descends[*parent])
            parent++;
        c = *parent;
    }
    g_free(descends);
    return line;
}

GArray *reverts_find(git_repository *repo, const struct history *history, int32_t commit)
{
    GArray *found = g_array_new(FALSE, FALSE, sizeof(int32_t));
    const struct plan_commit *landed = &history->commits[commit];
    if (landed->parent_count == 0)
        return found;
    GArray *line = line_to(history, commit);
    GArray *files = read_change(repo, history->ids[landed->parents[0]], history->ids[commit],
                                CLAMP(MAX_LOOKUPS / (line->len + 1), LEAST_FILES, MAX_FILES));
    int64_t *weights = g_new0(int64_t, history->count);
    int32_t previous = commit;
    for (guint i = line->len; i-- > 0; previous = g_array_index(line, int32_t, i))
        read_commit(weights, files, repo, history, previous, g_array_index(line, int32_t, i));
    /* The new end is known to show the change's effect. */
    weights[history->count - 1] = 0;
    while (found->len < MAX_REVERTS) {
        int32_t best = commit;
        for (int32_t c = commit; c < history->count; c++)
            best = weights[c] >= weights[best] ? c : best;
        if (weights[best] == 0)
            break;
        weights[best] = 0;
        g_array_append_val(found, best);
    }
    g_free(weights);
    g_array_unref(files);
    g_array_unref(line);
    return found;
}

static const struct field revert_fields[] = FIELDS(struct revert, landed, undone, dismissed, last_job);

json_t *revert_encode(const struct revert *revert)
{
    return record_encode(revert, revert_fields);
}

struct revert revert_decode(const json_t *object)
{
    struct revert revert = {"", ""};
    record_decode(&revert, revert_fields, object);
    return revert;
}

bool reverts_account_for(const json_t *reverts, git_repository *repo, const char *commit)
{
    JSON_EACH (item, reverts)
        if (!revert_decode(item).dismissed && repo_contains(repo, commit, revert_decode(item).landed))
            return true;
    return false;
}

/* By commit, whether it contains one that comes no later than the boundaries. Free with g_free(). */
static bool *find_descendants(const struct history *history, git_repository *repo, const char *ancestor)
{
    bool *descends = g_new0(bool, history->count);
    for (int32_t c = 0; c < history->count; c++) {
        const struct plan_commit *commit = &history->commits[c];
        descends[c] = commit->boundary && repo_contains(repo, history->ids[c], ancestor);
        for (int32_t p = 0; p < commit->parent_count; p++)
            descends[c] |= descends[commit->parents[p]];
    }
    return descends;
}

static void drop_unreverted(struct history *history, git_repository *repo, const struct revert *revert)
{
    bool *has_change = find_descendants(history, repo, revert->landed);
    bool *has_revert = find_descendants(history, repo, revert->undone);
    for (int32_t c = 0; c < history->count; c++)
        has_change[c] &= !has_revert[c];
    history_drop(history, has_change);
    g_free(has_revert);
    g_free(has_change);
}

int reverts_load_history(struct history *out, git_repository *repo, const json_t *reverts, const json_t *old,
                         bool old_first, const char *newest, struct error *err)
{
    json_t *ends = json_array();
    json_array_extend(ends, (json_t *)old);
    JSON_EACH (item, reverts)
        if (!revert_decode(item).dismissed)
            json_array_insert_new(ends, 0, json_string(revert_decode(item).undone));
    int rc = history_load(out, repo, ends, old_first && json_array_size(ends), newest, err);
    json_decref(ends);
    JSON_EACH (item, reverts) {
        struct revert revert = revert_decode(item);
        if (rc == 0 && !revert.dismissed)
            drop_unreverted(out, repo, &revert);
    }
    return rc;
}
