#include "daemon/hunts/axes/refactoring.h"

#include <string.h>

/* A message may also hold words that are made at run time. */
static const double LEAST_SHARE_FOUND = 2.0 / 3;

struct reading {
    git_repository *repo;
    const struct rewording *rewording;
    const json_t *files;
    GPtrArray *lost, *gained; /* the names that the change has not shown yet */
    bool changes_named_file, named_file_has_name;
};

static GPtrArray *borrow_all(char **names)
{
    GPtrArray *array = g_ptr_array_new();
    for (; *names; names++)
        g_ptr_array_add(array, *names);
    return array;
}

static void strike_off(GPtrArray *names, const char *text, size_t size)
{
    for (guint i = names->len; i-- > 0;)
        if (likeness_has_name(text, size, names->pdata[i]))
            g_ptr_array_remove_index_fast(names, i);
}

static bool is_named(const json_t *files, const char *path)
{
    const char *base = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    JSON_EACH (file, files) {
        const char *spelled = json_string_value(file);
        if (!spelled || !g_str_has_suffix(spelled, base))
            continue;
        size_t folder = strlen(spelled) - strlen(base);
        if (folder == 0 || strchr("/\\", spelled[folder - 1]))
            return true;
    }
    return false;
}

static bool has_any(git_repository *repo, const git_oid *id, char **names)
{
    git_blob *blob;
    if (git_blob_lookup(&blob, repo, id) < 0)
        return false;
    size_t size = (size_t)git_blob_rawsize(blob);
    while (*names && !(size && likeness_has_name(git_blob_rawcontent(blob), size, *names)))
        names++;
    git_blob_free(blob);
    return *names;
}

static int read_file(const git_diff_delta *delta, float progress, void *data)
{
    struct reading *reading = data;
    const char *path = delta->new_file.path;
    if (delta->status == GIT_DELTA_DELETED || delta->status == GIT_DELTA_RENAMED)
        strike_off(reading->lost, delta->old_file.path, strlen(delta->old_file.path));
    if (delta->status == GIT_DELTA_ADDED || delta->status == GIT_DELTA_RENAMED)
        strike_off(reading->gained, path, strlen(path));
    if (is_named(reading->files, path)) {
        reading->changes_named_file = true;
        reading->named_file_has_name |=
            has_any(reading->repo, &delta->old_file.id, reading->rewording->lost) ||
            has_any(reading->repo, &delta->new_file.id, reading->rewording->gained);
    }
    /* A result other than 0 ends the walk. */
    return reading->lost->len + reading->gained->len == 0;
}

static int read_line(const git_diff_delta *delta, const git_diff_hunk *hunk, const git_diff_line *line,
                     void *data)
{
    struct reading *reading = data;
    if (line->origin == GIT_DIFF_LINE_DELETION)
        strike_off(reading->lost, line->content, line->content_len);
    if (line->origin == GIT_DIFF_LINE_ADDITION)
        strike_off(reading->gained, line->content, line->content_len);
    return 0;
}

static bool shows_enough(const GPtrArray *missing, char **names)
{
    guint count = g_strv_length(names);
    return count - missing->len >= LEAST_SHARE_FOUND * count;
}

bool refactoring_explains(git_repository *repo, const char *old, const char *new,
                          const struct rewording *rewording, const json_t *files)
{
    struct reading reading = {repo, rewording, files, borrow_all(rewording->lost),
                              borrow_all(rewording->gained)};
    git_diff *diff = repo_diff(repo, old, new);
    if (diff)
        git_diff_foreach(diff, read_file, NULL, NULL, read_line, &reading);
    bool shown = (*rewording->lost || *rewording->gained) && shows_enough(reading.lost, rewording->lost) &&
                 shows_enough(reading.gained, rewording->gained);
    git_diff_free(diff);
    g_ptr_array_unref(reading.gained);
    g_ptr_array_unref(reading.lost);
    /* A name that a macro or a generator makes is in no diff. One that is in the file and was left alone belongs to
     * another check. */
    return shown || (rewording->is_slight && reading.changes_named_file && !reading.named_file_has_name);
}
