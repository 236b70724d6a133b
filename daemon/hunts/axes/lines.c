#include "daemon/hunts/axes/lines.h"

#include <string.h>

enum {
    MAX_FILE_BYTES = 8 << 20,
    MAX_COMPARED_BYTES = 400,
    MAX_FILES_SEARCHED = 200,
    MAX_LINES_SEARCHED = 20000,
    MAX_CHANGED_FILES = 32,
    MAX_CHANGED_STRETCHES = 64,
    NEIGHBOURS = 2, /* on each side, that help to tell a line from others like it */
};

/* A score is from 0 to 1, before these favours. */
static const double LINE_WEIGHT = 0.6, SAME_STRETCH_FAVOUR = 0.15, SAME_OFFSET_FAVOUR = 0.1,
                    LEAST_SCORE = 0.62;

/* Lines that differ, counted from 1. A side with none starts at the line that follows. */
struct stretch {
    int old_start, old_count, new_start, new_count;
};

/* Two versions of a file. Either may be missing, and then has no lines. */
struct comparison {
    char **old_lines, **new_lines;
    int old_count, new_count;
    GArray *stretches;
};

static git_blob *text_blob(git_repository *repo, const git_diff_file *file)
{
    git_blob *blob = NULL;
    if (git_blob_lookup(&blob, repo, &file->id) == 0 &&
        (git_blob_rawsize(blob) > MAX_FILE_BYTES || git_blob_is_binary(blob)))
        g_clear_pointer(&blob, git_blob_free);
    return blob;
}

static char **lines_of(int *count, const git_blob *blob)
{
    char *text = blob ? g_strndup(git_blob_rawcontent(blob), git_blob_rawsize(blob)) : NULL;
    char **lines = g_strsplit(text ? text : "", "\n", -1);
    *count = (int)g_strv_length(lines);
    g_free(text);
    return lines;
}

static int add_stretch(const git_diff_delta *delta, const git_diff_hunk *hunk, void *stretches)
{
    struct stretch stretch = {hunk->old_start + !hunk->old_lines, hunk->old_lines,
                              hunk->new_start + !hunk->new_lines, hunk->new_lines};
    g_array_append_val(stretches, stretch);
    return 0;
}

static struct comparison compare(git_repository *repo, const git_diff_delta *delta)
{
    git_diff_options options = {.version = GIT_DIFF_OPTIONS_VERSION,
                                .flags = GIT_DIFF_PATIENCE | GIT_DIFF_IGNORE_WHITESPACE};
    git_blob *old = text_blob(repo, &delta->old_file), *new = text_blob(repo, &delta->new_file);
    struct comparison comparison = {.stretches = g_array_new(FALSE, FALSE, sizeof(struct stretch))};
    comparison.old_lines = lines_of(&comparison.old_count, old);
    comparison.new_lines = lines_of(&comparison.new_count, new);
    git_diff_blobs(old, NULL, new, NULL, &options, NULL, NULL, add_stretch, NULL, comparison.stretches);
    git_blob_free(new);
    git_blob_free(old);
    return comparison;
}

static void comparison_clear(struct comparison *comparison)
{
    g_strfreev(comparison->old_lines);
    g_strfreev(comparison->new_lines);
    g_array_unref(comparison->stretches);
}

/* NULL if either commit cannot be read. Free with git_diff_free(). */
static git_diff *diff_commits(git_repository *repo, const char *from, const char *to)
{
    git_tree *old = repo_tree(repo, from), *new = repo_tree(repo, to);
    git_diff *diff = NULL;
    if (old && new &&git_diff_tree_to_tree(&diff, repo, old, new, NULL) < 0)
        diff = NULL;
    git_tree_free(new);
    git_tree_free(old);
    return diff;
}

/* The line without its spaces. For its shape, each name or number is one letter. Returns the length. */
static size_t squeeze(char *out, const char *line, bool shape)
{
    size_t length = 0;
    for (bool in_word = false; *line && length < MAX_COMPARED_BYTES; line++) {
        bool is_word = g_ascii_isalnum(*line) || *line == '_';
        if (!g_ascii_isspace(*line) && !(shape && is_word && in_word))
            out[length++] = (char)(shape && is_word ? 'x' : *line);
        in_word = is_word;
    }
    return length;
}

/* The share of pairs of adjacent characters that the lines have in common (Dice's coefficient). */
static double overlap(const char *one, const char *other, bool shape)
{
    enum { BUCKETS = 1021 };
    char a[MAX_COMPARED_BYTES + 1] = {0}, b[MAX_COMPARED_BYTES + 1] = {0};
    size_t a_length = squeeze(a, one, shape), b_length = squeeze(b, other, shape), shared = 0;
    uint16_t counts[BUCKETS] = {0};
    for (size_t i = 0; i < a_length; i++)
        counts[((guchar)a[i] << CHAR_BIT | (guchar)a[i + 1]) % BUCKETS]++;
    for (size_t i = 0; i < b_length; i++) {
        uint16_t *count = &counts[((guchar)b[i] << CHAR_BIT | (guchar)b[i + 1]) % BUCKETS];
        if (*count > 0) {
            shared++;
            --*count;
        }
    }
    return a_length + b_length ? 2.0 * (double)shared / (double)(a_length + b_length) : 1;
}

static double similarity(const char *one, const char *other)
{
    return (overlap(one, other, false) + overlap(one, other, true)) / 2;
}

static const char *line_at(char *const *lines, int count, int number)
{
    return number >= 1 && number <= count ? lines[number - 1] : "";
}

/* The search for a line that a diff shows as removed, among those that it shows as added. */
struct line_search {
    const struct comparison *home;
    const struct stretch *stretch; /* that has the line */
    int number;
    int lines_left;
    double best_score;
    const char *best_path;
    int best_number;
};

static double score(const struct line_search *search, const struct comparison *file, int number)
{
    double sum = 0;
    for (int offset = -NEIGHBOURS; offset <= NEIGHBOURS; offset++)
        sum += (offset ? (1 - LINE_WEIGHT) / (2 * NEIGHBOURS) : LINE_WEIGHT) *
               similarity(line_at(search->home->old_lines, search->home->old_count, search->number + offset),
                          line_at(file->new_lines, file->new_count, number + offset));
    return sum;
}

static void search_file(struct line_search *search, const struct comparison *file, const char *path)
{
    ARRAY_EACH (struct stretch, stretch, file->stretches)
        for (int i = 0; i < stretch->new_count && search->lines_left-- > 0; i++) {
            double value = score(search, file, stretch->new_start + i);
            if (stretch == search->stretch) {
                bool same_offset =
                    stretch->old_count == stretch->new_count && i == search->number - stretch->old_start;
                value += SAME_STRETCH_FAVOUR + (same_offset ? SAME_OFFSET_FAVOUR : 0);
            }
            if (value > search->best_score) {
                search->best_score = value;
                search->best_path = path;
                search->best_number = stretch->new_start + i;
            }
        }
}

static void search_other_files(struct line_search *search, git_repository *repo, const git_diff *diff,
                               const git_diff_delta *home)
{
    const char *extension = strrchr(home->old_file.path, '.');
    int files_left = MAX_FILES_SEARCHED;
    for (size_t i = 0; i < git_diff_num_deltas(diff) && search->lines_left > 0; i++) {
        const git_diff_delta *delta = git_diff_get_delta(diff, i);
        if (delta == home || delta->status == GIT_DELTA_DELETED ||
            g_strcmp0(strrchr(delta->new_file.path, '.'), extension) != 0 || files_left-- <= 0)
            continue;
        struct comparison file = compare(repo, delta);
        search_file(search, &file, delta->new_file.path);
        comparison_clear(&file);
    }
}

static bool ends_with_path(const char *path, const char *end)
{
    return g_str_has_suffix(path, end) &&
           (strlen(path) == strlen(end) || path[strlen(path) - strlen(end) - 1] == '/');
}

/* A line table's path may be longer or shorter than the repository's. NULL if the file has not changed. */
static const git_diff_delta *delta_of(const git_diff *diff, const char *file)
{
    const git_diff_delta *best = NULL;
    for (size_t i = 0; diff && i < git_diff_num_deltas(diff); i++) {
        const git_diff_delta *delta = git_diff_get_delta(diff, i);
        const char *path = delta->old_file.path;
        if (delta->status != GIT_DELTA_ADDED && (ends_with_path(path, file) || ends_with_path(file, path)) &&
            (!best || g_str_equal(path, file)))
            best = delta;
    }
    return best;
}

/* The end of path, with as many parts as the model has, or the model itself if the file is the same. */
static char *spell_like(const char *path, const char *model, const char *model_path)
{
    if (g_str_equal(path, model_path))
        return g_strdup(model);
    const char *start = path + strlen(path);
    for (const char *part = model; part && start > path; part = strchr(part + 1, '/'))
        for (start--; start > path && start[-1] != '/';)
            start--;
    return g_strdup(start);
}

static enum line_fate follow_through(struct source_line *out, git_repository *repo, const git_diff *diff,
                                     const git_diff_delta *delta, const struct source_line *line)
{
    struct comparison home = compare(repo, delta);
    struct line_search search = {&home, NULL, line->number, MAX_LINES_SEARCHED, LEAST_SCORE};
    int number = line->number;
    ARRAY_EACH (struct stretch, stretch, home.stretches) {
        int offset = line->number - stretch->old_start;
        if (offset >= stretch->old_count) {
            number = stretch->new_start + stretch->new_count + offset - stretch->old_count;
        } else if (offset >= 0) {
            search.stretch = stretch;
            number = stretch->new_start + MIN(offset, MAX(stretch->new_count - 1, 0));
        }
    }
    if (search.stretch) {
        search_file(&search, &home, delta->new_file.path);
        if (search.best_score < 1)
            search_other_files(&search, repo, diff, delta);
    }
    const char *path = search.best_path ? search.best_path : home.new_count ? delta->new_file.path : NULL;
    *out = (struct source_line){path ? spell_like(path, line->file, delta->old_file.path) : NULL,
                                search.best_path ? search.best_number : number};
    enum line_fate fate = search.stretch && !search.best_path ? LINE_GONE : LINE_FOUND;
    comparison_clear(&home);
    return path ? fate : LINE_GONE;
}

enum line_fate line_follow(struct source_line *out, git_repository *repo, const char *from, const char *to,
                           const struct source_line *line)
{
    git_diff *diff = diff_commits(repo, from, to);
    const git_diff_delta *delta = delta_of(diff, line->file);
    if (delta && delta->status == GIT_DELTA_DELETED) {
        git_diff_find_options options = {GIT_DIFF_FIND_OPTIONS_VERSION, GIT_DIFF_FIND_RENAMES};
        git_diff_find_similar(diff, &options);
        delta = delta_of(diff, line->file);
    }
    enum line_fate fate = LINE_FOUND;
    if (delta)
        fate = follow_through(out, repo, diff, delta, line);
    else
        *out = (struct source_line){g_strdup(line->file), line->number};
    git_diff_free(diff);
    return fate;
}

void lines_add_changed(json_t *places, git_repository *repo, const char *commit, const char *other)
{
    git_diff *diff = diff_commits(repo, other, commit);
    size_t count = diff ? git_diff_num_deltas(diff) : 0;
    json_t *files = json_array(), *lines = json_array();
    for (size_t i = 0; count <= MAX_CHANGED_FILES && i < count; i++) {
        const git_diff_delta *delta = git_diff_get_delta(diff, i);
        struct comparison file = compare(repo, delta);
        char *name = g_path_get_basename(delta->new_file.path);
        if (file.new_count && g_utf8_validate(name, -1, NULL)) {
            json_array_append_new(files, json_string(name));
            for (guint n = 0; n < MIN(file.stretches->len, MAX_CHANGED_STRETCHES + 1); n++) {
                const struct stretch *stretch = &g_array_index(file.stretches, struct stretch, n);
                json_array_append_new(
                    lines, json_sprintf("%s:%d", name, stretch->new_start + stretch->new_count / 2));
            }
        }
        g_free(name);
        comparison_clear(&file);
    }
    json_array_extend(places, json_array_size(lines) <= MAX_CHANGED_STRETCHES ? lines : files);
    json_decref(lines);
    json_decref(files);
    git_diff_free(diff);
}
