#include "daemon/hunts/axes/respelling.h"

#include <string.h>

#include "core/signature/likeness.h"

#define NAME_BYTES G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_"

/* A test that was replaced by another starts as a renamed one does, but does not keep the lines that follow. */
enum { KEPT_LINES = 2 };
/* Shorter words, such as "test" and "py", mean too many things in a command. */
enum { LEAST_NAME_BYTES = 5 };

struct finder {
    git_repository *repo;
    const struct spelling *spelling;
    const git_tree *tree; /* of the commit to respell for */
    GPtrArray *names;     /* the words of the tests' names that the command has */
    json_t *found;
};

static bool is_name_byte(char byte)
{
    return byte && strchr(NAME_BYTES, byte);
}

static bool is_in_command(const struct finder *finder, const char *word)
{
    return *word && likeness_has_name(finder->spelling->command, strlen(finder->spelling->command), word);
}

/* The new word may go into a shell line, so it must be plain. */
static bool offer(struct finder *finder, const char *word, const char *other)
{
    if (!is_in_command(finder, word) || g_str_equal(word, other) || !*other || *other == '-' ||
        word[strspn(word, NAME_BYTES "./+-")] || other[strspn(other, NAME_BYTES "./+-")])
        return false;
    if (!json_object_get(finder->found, word))
        json_object_set_new(finder->found, word, json_string(other));
    return true;
}

static const char *from_folder(const struct finder *finder, const char *path)
{
    const char *folder = finder->spelling->folder;
    size_t size = folder ? strlen(folder) - g_str_has_suffix(folder, "/") : 0;
    return size && strncmp(path, folder, size) == 0 && path[size] == '/' ? path + size + 1 : path;
}

static bool is_gone(const struct finder *finder, const char *path)
{
    git_tree_entry *entry = NULL;
    bool gone = git_tree_entry_bypath(&entry, finder->tree, path) == GIT_ENOTFOUND;
    git_tree_entry_free(entry);
    return gone;
}

/* Free with g_free(). */
static char *stem_of(const char *path)
{
    char *stem = g_path_get_basename(path);
    stem[strcspn(stem, ".")] = '\0';
    return stem;
}

/* Whether the command has the folder as a whole, and not only a file in it, which may have gone elsewhere. */
static bool names_folder(const struct finder *finder, const char *folder)
{
    for (const char *at = finder->spelling->command; (at = strstr(at, folder)); at++) {
        const char *end = at + strlen(folder);
        if (!is_name_byte(end[*end == '/']))
            return true;
    }
    return false;
}

/* A command may name the file, its folder, or the module or program that is named after it. */
static void follow_file(struct finder *finder, const char *path, const char *other)
{
    if (offer(finder, from_folder(finder, path), from_folder(finder, other)))
        return;
    char *folder = g_path_get_dirname(path), *other_folder = g_path_get_dirname(other);
    char *stem = stem_of(path), *other_stem = stem_of(other), *lower = g_ascii_strdown(stem, -1);
    if (!g_str_equal(folder, ".") && names_folder(finder, from_folder(finder, folder)) &&
        is_gone(finder, folder))
        offer(finder, from_folder(finder, folder), from_folder(finder, other_folder));
    if (strlen(stem) >= LEAST_NAME_BYTES && (strstr(lower, "test") || strstr(lower, "spec")))
        offer(finder, stem, other_stem);
    g_free(lower);
    g_free(other_stem);
    g_free(stem);
    g_free(other_folder);
    g_free(folder);
}

/* The word that `other` has where `line` has name, if the lines differ in nothing else; or NULL. Free with g_free(). */
static char *counterpart(const git_diff_line *line, const git_diff_line *other, const char *name)
{
    const char *at = memmem(line->content, line->content_len, name, strlen(name));
    if (!at || !likeness_has_name(line->content, line->content_len, name))
        return NULL;
    size_t head = (size_t)(at - line->content), tail = line->content_len - head - strlen(name);
    if (other->content_len <= head + tail || memcmp(line->content, other->content, head) != 0 ||
        memcmp(at + strlen(name), other->content + other->content_len - tail, tail) != 0)
        return NULL;
    char *word = g_strndup(other->content + head, other->content_len - head - tail);
    if (word[strspn(word, NAME_BYTES)])
        g_clear_pointer(&word, g_free);
    return word;
}

static bool file_has(const struct finder *finder, const git_oid *id, const char *name)
{
    git_blob *blob;
    if (git_blob_lookup(&blob, finder->repo, id) < 0)
        return false;
    size_t size = (size_t)git_blob_rawsize(blob);
    bool has = size && likeness_has_name(git_blob_rawcontent(blob), size, name);
    git_blob_free(blob);
    return has;
}

/* Compares the last line that the hunk removes with the last that it adds. */
static void follow_names(struct finder *finder, git_patch *patch, size_t index)
{
    const git_diff_hunk *hunk, *next;
    const git_diff_line *line, *other;
    size_t count;
    if (git_patch_get_hunk(&hunk, &count, patch, index) < 0 || !hunk->old_lines || !hunk->new_lines ||
        (git_patch_get_hunk(&next, NULL, patch, index + 1) == 0 &&
         next->old_start < hunk->old_start + hunk->old_lines + KEPT_LINES) ||
        git_patch_get_line_in_hunk(&line, patch, index, (size_t)hunk->old_lines - 1) < 0 ||
        git_patch_get_line_in_hunk(&other, patch, index, count - 1) < 0)
        return;
    const git_diff_delta *delta = git_patch_get_delta(patch);
    for (guint i = 0; i < finder->names->len; i++) {
        const char *name = finder->names->pdata[i];
        char *word = counterpart(line, other, name);
        if (word && !file_has(finder, &delta->new_file.id, name) &&
            !file_has(finder, &delta->old_file.id, word))
            offer(finder, name, word);
        g_free(word);
    }
}

static GPtrArray *find_names(const struct finder *finder)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    JSON_EACH (test, finder->spelling->tests) {
        const char *name = json_is_string(test) ? json_string_value(test) : "";
        /* A case's arguments are no names, and nor is the path before a pytest or Rust name. */
        char *bare = g_strndup(name, strcspn(name, "[("));
        const char *path_end = strchr(bare, '/') ? strstr(bare, "::") : NULL;
        char **words =
            g_strsplit(g_strcanon(bare + (path_end ? path_end - bare : 0), NAME_BYTES, ' '), " ", -1);
        for (char **word = words; *word; word++)
            if (strlen(*word) >= LEAST_NAME_BYTES && is_in_command(finder, *word))
                g_ptr_array_add(names, g_strdup(*word));
        g_strfreev(words);
        g_free(bare);
    }
    return names;
}

static bool lost_a_name(const struct finder *finder, const git_diff_delta *delta)
{
    for (guint i = 0; delta->status != GIT_DELTA_DELETED && i < finder->names->len; i++)
        if (file_has(finder, &delta->old_file.id, finder->names->pdata[i]))
            return true;
    return false;
}

json_t *respelling_find(git_repository *repo, const char *from, const char *to,
                        const struct spelling *spelling)
{
    git_tree *tree = repo_tree(repo, to);
    git_diff *diff = repo_diff(repo, from, to);
    struct finder finder = {repo, spelling, tree, .found = json_object()};
    finder.names = find_names(&finder);
    for (size_t i = 0; diff && i < git_diff_num_deltas(diff); i++) {
        const git_diff_delta *delta = git_diff_get_delta(diff, i);
        if (delta->status == GIT_DELTA_RENAMED)
            follow_file(&finder, delta->old_file.path, delta->new_file.path);
        git_patch *patch = NULL;
        if (lost_a_name(&finder, delta) && git_patch_from_diff(&patch, diff, i) == 0 && patch)
            for (size_t hunk = 0; hunk < git_patch_num_hunks(patch); hunk++)
                follow_names(&finder, patch, hunk);
        git_patch_free(patch);
    }
    g_ptr_array_unref(finder.names);
    git_diff_free(diff);
    git_tree_free(tree);
    return finder.found;
}

char *respelling_apply(const json_t *respelling, const char *text)
{
    GString *out = g_string_new(NULL);
    for (const char *at = text; *at;) {
        const char *word, *longest = "";
        json_t *other;
        json_object_foreach ((json_t *)respelling, word, other)
            if ((at == text || !is_name_byte(at[-1])) && strlen(word) > strlen(longest) &&
                strncmp(at, word, strlen(word)) == 0 && !is_name_byte(at[strlen(word)]))
                longest = word;
        if (*longest)
            g_string_append(out, json_get_text(respelling, longest, ""));
        else
            g_string_append_c(out, *at);
        at += MAX(strlen(longest), 1);
    }
    return g_string_free(out, FALSE);
}
