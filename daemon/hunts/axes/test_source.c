#include "daemon/hunts/axes/test_source.h"

#include <string.h>

#include "daemon/hunts/axes/respelling.h"

enum { MAX_SOURCE_BYTES = 4 << 20 };

#define WORD_BYTES G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_"

struct lookup {
    git_repository *repo;
    git_odb *objects;
    char *name;
    char **arguments; /* the words that tell a parametrised test's case; otherwise NULL */
};

/* Empty for a file that is missing or too large. Free with g_free(). */
static char *read_text(const struct lookup *lookup, const git_oid *id)
{
    git_blob *blob;
    git_object_t type;
    size_t size;
    if (git_odb_read_header(&size, &type, lookup->objects, id) < 0 || size > MAX_SOURCE_BYTES ||
        git_blob_lookup(&blob, lookup->repo, id) < 0)
        return g_strdup("");
    char *text = g_strndup(size ? git_blob_rawcontent(blob) : "", size);
    git_blob_free(blob);
    return text;
}

static bool is_word_byte(char byte)
{
    return g_ascii_isalnum(byte) || byte == '_';
}

static const char *find_word(const char *text, const char *from, const char *word)
{
    for (const char *at = from; *word && (at = strstr(at, word)); at++)
        if ((at == text || !is_word_byte(at[-1])) && !is_word_byte(at[strlen(word)]))
            return at;
    return NULL;
}

static int count_word(const char *text, const char *word)
{
    int count = 0;
    for (const char *at = text; (at = find_word(text, at, word)); at++)
        count++;
    return count;
}

/* The end of the comment that starts the line, or NULL. One that follows code cannot disable that code. */
static const char *comment_end(const char *line)
{
    static const char *const forms[][2] = {{"/*", "*/"},   {"#if 0", "#e"},    {"\"\"\"", "\"\"\""},
                                           {"'''", "'''"}, {"=begin", "=end"}, {"//", "\n"},
                                           {"#", "\n"},    {"-- ", "\n"}};
    line += strspn(line, " \t");
    for (size_t i = 0; i < G_N_ELEMENTS(forms) && !g_str_has_prefix(line, "#["); i++)
        if (strncmp(line, forms[i][0], strlen(forms[i][0])) == 0) {
            const char *end = strstr(line + strlen(forms[i][0]), forms[i][1]);
            return end ? end + strlen(forms[i][1]) : strchr(line, '\0');
        }
    return NULL;
}

/* The closing quotes of a long string may start a line, and must not be taken to open a comment. */
static const char *code_end(const char *line)
{
    const char *at = line;
    for (; *at && *at != '\n'; at++)
        if ((*at == '"' || *at == '\'') && at[1] == *at && at[2] == *at)
            return comment_end(at);
    return at + (*at == '\n');
}

/* Free with g_free(). */
static char *without_comments(const char *text)
{
    GString *code = g_string_new(NULL);
    for (const char *end; *text; text = end)
        if (!(end = comment_end(text))) {
            end = code_end(text);
            g_string_append_len(code, text, end - text);
        }
    return g_string_free(code, FALSE);
}

/* The lines above the name, up to an empty one, are where a test's cases are listed. Free with g_free(). */
static char *lines_above(const char *code, const char *name)
{
    const char *end = find_word(code, code, name),
               *gap = end ? g_strrstr_len(code, end - code, "\n\n") : NULL;
    const char *start = gap ? gap : code;
    end = end ? memrchr(start, '\n', end - start) : NULL;
    return end ? g_strstrip(g_strndup(start, end - start)) : g_strdup("");
}

static bool changes_cases(const struct lookup *lookup, const char *before, const char *after)
{
    char *first = lines_above(before, lookup->name), *second = lines_above(after, lookup->name);
    bool changed = strcmp(first, second) != 0;
    for (char **word = lookup->arguments; !changed && *word; word++)
        changed = count_word(after, *word) < count_word(before, *word);
    g_free(second);
    g_free(first);
    return changed;
}

static int count_skips(const char *code)
{
    int count = 0;
    for (; *code; code++)
        count += g_ascii_strncasecmp(code, "skip", strlen("skip")) == 0;
    return count;
}

/* TEST_REMOVED here means only that this file has lost the name. */
static enum test_change change_in_file(const struct lookup *lookup, const char *old, const char *new)
{
    char *before = without_comments(old), *after = without_comments(new);
    int had = count_word(before, lookup->name), has = count_word(after, lookup->name);
    bool commented_out =
        has < had && count_word(new, lookup->name) - has > count_word(old, lookup->name) - had;
    enum test_change change = TEST_KEPT;
    if (had && !has)
        change = TEST_REMOVED;
    else if (commented_out || (had && lookup->arguments && changes_cases(lookup, before, after)))
        change = TEST_MAY_BE_GONE;
    else if (had && count_skips(after) > count_skips(before))
        change = TEST_MAY_SKIP;
    g_free(after);
    g_free(before);
    return change;
}

/* A negative result ends the walk. */
static int stop_at_name(const char *folder, const git_tree_entry *entry, void *context)
{
    const struct lookup *lookup = context;
    if (git_tree_entry_type(entry) != GIT_OBJECT_BLOB)
        return 0;
    char *text = read_text(lookup, git_tree_entry_id(entry));
    char *code = strstr(text, lookup->name) ? without_comments(text) : NULL;
    bool found = code && find_word(code, code, lookup->name);
    g_free(code);
    g_free(text);
    return found ? -1 : 0;
}

/* A test's name as the source spells it: without its suite and its arguments, unless it is a sentence. */
static void split_name(struct lookup *lookup, const char *test)
{
    char *bare = g_strndup(test, strcspn(test, "[("));
    const char *leaf = strchr(bare, ' ') ? bare : bare + strlen(bare), *rest = test + strlen(bare);
    while (leaf > bare && !strchr(".:/#", leaf[-1]))
        leaf--;
    lookup->name = g_strstrip(g_strdup(leaf));
    if (*rest && strcmp(rest, "()") != 0) {
        char *words = g_strcanon(g_strdup(rest), WORD_BYTES, ' ');
        lookup->arguments = g_strsplit(words, " ", -1);
        g_free(words);
    }
    g_free(bare);
}

static bool was_renamed(const struct lookup *lookup, const char *old, const char *new)
{
    json_t *names = json_pack("[s]", lookup->name);
    json_t *respelling =
        respelling_find(lookup->repo, old, new, &(struct spelling){lookup->name, NULL, names});
    bool renamed = json_object_get(respelling, lookup->name);
    json_decref(respelling);
    json_decref(names);
    return renamed;
}

enum test_change test_source_change(git_repository *repo, const char *old, const char *new, const char *test)
{
    struct lookup lookup = {repo};
    split_name(&lookup, test);
    git_tree *after = repo_tree(repo, new);
    git_diff *diff = *lookup.name ? repo_diff(repo, old, new) : NULL;
    enum test_change change = TEST_KEPT;
    /* The changed files nearly always settle it, so the whole tree is seldom read. */
    if (diff && git_repository_odb(&lookup.objects, repo) == 0)
        for (size_t i = 0; change != TEST_REMOVED && i < git_diff_num_deltas(diff); i++) {
            const git_diff_delta *delta = git_diff_get_delta(diff, i);
            char *first = read_text(&lookup, &delta->old_file.id);
            char *second = strstr(first, lookup.name) ? read_text(&lookup, &delta->new_file.id) : NULL;
            enum test_change here = second ? change_in_file(&lookup, first, second) : TEST_KEPT;
            /* A runner may not look for tests under the new name. */
            if (second && delta->status == GIT_DELTA_RENAMED)
                here = MAX(here, TEST_MAY_SKIP);
            change = MAX(change, here);
            g_free(second);
            g_free(first);
        }
    if (change == TEST_REMOVED && !lookup.arguments && was_renamed(&lookup, old, new))
        change = TEST_MAY_SKIP;
    /* The name that is left may be the test in a new place, or another test's. */
    if (change == TEST_REMOVED && git_tree_walk(after, GIT_TREEWALK_PRE, stop_at_name, &lookup) != 0)
        change = TEST_MAY_BE_GONE;
    git_diff_free(diff);
    git_odb_free(lookup.objects);
    git_tree_free(after);
    g_strfreev(lookup.arguments);
    g_free(lookup.name);
    return change;
}
