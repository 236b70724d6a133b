#include "core/issue/codeowners.h"

#include <string.h>

#define NAME "[A-Za-z0-9][\\w.-]{0,99}"
/* Bounds what one pattern may cost. */
#define LIMITED "(*LIMIT_MATCH=100000)"

const char *const *codeowners_places(enum codeowners_dialect dialect)
{
    static const char *const github[] = {".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", NULL};
    static const char *const gitea[] = {"CODEOWNERS", "docs/CODEOWNERS", ".gitea/CODEOWNERS",
                                        ".forgejo/CODEOWNERS", NULL};
    return dialect == CODEOWNERS_GITHUB ? github : gitea;
}

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0);
}

bool codeowners_is_login(const char *name)
{
    return matches("^" NAME "$", name);
}

/* Gitea drops each escaping backslash before it reads the pattern, and takes "#" for a comment even inside a word. */
static GPtrArray *split_words(const char *line, enum codeowners_dialect dialect)
{
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    GString *word = g_string_new(NULL);
    for (const char *at = line;; at++) {
        bool ends = !*at || (*at == '#' && (dialect == CODEOWNERS_GITEA || !word->len));
        if (*at == '\\' && at[1]) {
            g_string_append_len(word, at + (dialect == CODEOWNERS_GITEA), 2 - (dialect == CODEOWNERS_GITEA));
            at++;
        } else if (!ends && !g_ascii_isspace(*at)) {
            g_string_append_c(word, *at);
        } else if (word->len) {
            g_ptr_array_add(words, g_strdup(word->str));
            g_string_truncate(word, 0);
        }
        if (ends)
            break;
    }
    g_string_free(word, TRUE);
    return words;
}

/* As gitignore has it, except that a last part of "*" stops at the folder's own files. */
static void append_glob(GString *regex, const char *glob)
{
    const char *slash = strchr(glob, '/');
    if (!slash || !slash[1])
        g_string_append(regex, "(?:.*/)?");
    for (const char *at = glob + (*glob == '/'); *at; at++) {
        if ((at == glob || at[-1] == '/') && g_str_has_prefix(at, "**") && (!at[2] || at[2] == '/')) {
            g_string_append(regex, at[2] ? "(?:.*/)?" : ".*");
            at += at[2] ? 2 : 1;
        } else if (*at == '*' || *at == '?') {
            g_string_append(regex, *at == '*' ? "[^/]*" : "[^/]");
        } else {
            at += *at == '\\' && at[1];
            g_string_append_printf(regex, "\\x%02x", (unsigned char)*at);
        }
    }
    if (!g_str_has_suffix(glob, "/*"))
        g_string_append(regex, g_str_has_suffix(glob, "/") ? ".*" : "(?:/.*)?");
}

static bool glob_matches(const char *glob, const char *path)
{
    GString *regex = g_string_new(LIMITED "^");
    append_glob(regex, glob);
    bool found = *glob != '!' && strcmp(glob, "/") != 0 && matches(g_string_append_c(regex, '$')->str, path);
    g_string_free(regex, TRUE);
    return found;
}

/* A line whose pattern cannot be read matches nothing, even if it is negated. */
static bool expression_matches(const char *pattern, const char *path)
{
    bool negated = *pattern == '!';
    pattern += negated;
    char *whole = g_strconcat(LIMITED "^", pattern + (*pattern == '/'), "$", NULL);
    GRegex *regex = g_regex_new(whole, G_REGEX_RAW, 0, NULL);
    bool found = regex && g_regex_match(regex, path, 0, NULL) != negated;
    g_clear_pointer(&regex, g_regex_unref);
    g_free(whole);
    return found;
}

/* NULL if GitHub would skip the line. Gitea skips only the word, and needs no "@". */
static json_t *read_owners(const GPtrArray *words, enum codeowners_dialect dialect)
{
    json_t *owners = json_array();
    for (guint i = 1; owners && i < words->len; i++) {
        const char *word = words->pdata[i];
        if (matches("^@?" NAME "(?:/" NAME ")?$", word) && (*word == '@' || dialect == CODEOWNERS_GITEA))
            json_array_append_new(owners, json_sprintf("@%s", word + (*word == '@')));
        else if (dialect == CODEOWNERS_GITHUB && !matches("^[^@]+@[^@]+$", word))
            g_clear_pointer(&owners, json_decref);
    }
    return owners;
}

json_t *codeowners_find(const char *text, enum codeowners_dialect dialect, const char *path)
{
    char **lines = g_strsplit(text, "\n", -1);
    json_t *found = json_array();
    for (char **line = lines; *line; line++) {
        GPtrArray *words = split_words(*line, dialect);
        bool applies = words->len && (dialect == CODEOWNERS_GITHUB ? glob_matches : expression_matches)(
                                         words->pdata[0], path);
        json_t *owners = applies ? read_owners(words, dialect) : NULL;
        if (owners && dialect == CODEOWNERS_GITHUB)
            json_array_clear(found);
        JSON_EACH (owner, owners)
            if (!json_has_text(found, json_string_value(owner)))
                json_array_append(found, owner);
        json_decref(owners);
        g_ptr_array_unref(words);
    }
    g_strfreev(lines);
    return found;
}
