#include "worker/toolchains/toml.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

enum { MAX_DEPTH = 64 };

#define BARE_KEY G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-"

struct toml {
    const char *at, *wanted;
    GString *path; /* of the value being read, with a dot before each key */
    GString *text; /* the last string read */
    char *found;
};

/* Skips white space and comments, then takes token if it is next. */
static bool take(struct toml *toml, const char *token)
{
    while (*(toml->at += strspn(toml->at, " \t\r\n")) == '#')
        toml->at += strcspn(toml->at, "\n");
    bool is_next = g_str_has_prefix(toml->at, token);
    toml->at += is_next ? strlen(token) : 0;
    return is_next;
}

/* Reads what follows a backslash. */
static void read_escape(struct toml *toml)
{
    static const char letters[] = "btnfre\"\\", meanings[] = "\b\t\n\f\r\033\"\\";
    char letter = *toml->at;
    int digits = letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
    if (digits) {
        gunichar code = 0;
        for (toml->at++; digits-- && g_ascii_isxdigit(*toml->at); toml->at++)
            code = code << 4 | (gunichar)g_ascii_xdigit_value(*toml->at);
        g_string_append_unichar(toml->text, code);
    } else if (letter && strchr(letters, letter)) {
        g_string_append_c(toml->text, meanings[strchr(letters, *toml->at++) - letters]);
    } else {
        toml->at += strspn(toml->at, " \t\r\n"); /* it ended a line */
    }
}

static bool read_string(struct toml *toml)
{
    const char quote[] = {*toml->at, '\0'};
    size_t marks = strspn(toml->at, quote) >= 3 ? 3 : 1;
    toml->at += marks;
    if (marks == 3)
        toml->at += g_str_has_prefix(toml->at, "\r\n") ? 2 : *toml->at == '\n';
    g_string_truncate(toml->text, 0);
    /* Of a longer row of quotes, the last three close a multi-line string. */
    while (marks == 3 ? strspn(toml->at, quote) != 3 : *toml->at != *quote) {
        char c = *toml->at;
        if (!c || (c == '\n' && marks == 1))
            return false;
        toml->at++;
        if (c == '\\' && *quote == '"')
            read_escape(toml);
        else
            g_string_append_c(toml->text, c);
    }
    toml->at += marks;
    return true;
}

/* Adds a dotted key to the path. */
static bool read_key(struct toml *toml)
{
    do {
        take(toml, "");
        size_t length = strspn(toml->at, BARE_KEY);
        g_string_append_len(g_string_append_c(toml->path, '.'), toml->at, (gssize)length);
        toml->at += length;
        if (length)
            continue;
        if ((*toml->at != '"' && *toml->at != '\'') || !read_string(toml))
            return false;
        /* A dot inside quotes separates nothing, so it must not match one in the wanted path. */
        g_string_append(toml->path, g_strdelimit(toml->text->str, ".", ' '));
    } while (take(toml, "."));
    return true;
}

/* Reads a value, after its key and "=" if it has one. */
static bool read_item(struct toml *toml, bool has_key, int depth)
{
    size_t outer = toml->path->len;
    if (!has_key)
        g_string_append(toml->path, "[]");
    if (depth > MAX_DEPTH || (has_key && !(read_key(toml) && take(toml, "="))))
        return false;
    bool ok = true, is_table = take(toml, "{");
    if (is_table || take(toml, "[")) {
        while (ok && !take(toml, is_table ? "}" : "]")) {
            ok = read_item(toml, is_table, depth + 1);
            take(toml, ",");
        }
    } else if (*toml->at == '"' || *toml->at == '\'') {
        ok = read_string(toml);
        if (ok && !toml->found && strcmp(toml->path->str + 1, toml->wanted) == 0)
            toml->found = g_strdup(toml->text->str);
    } else {
        size_t length = strcspn(toml->at, ",]}#\n"); /* a number, a date or a boolean */
        toml->at += length;
        ok = length > 0;
    }
    g_string_truncate(toml->path, outer);
    return ok;
}

/* Reads what follows the first "[" of [table] or [[array of tables]]. */
static bool read_header(struct toml *toml)
{
    bool is_array = take(toml, "[");
    g_string_assign(toml->path, is_array ? "[]" : "");
    return read_key(toml) && take(toml, is_array ? "]]" : "]");
}

char *toml_find_string(const char *text, const char *path)
{
    struct toml toml = {text, path, g_string_new(NULL), g_string_new(NULL)};
    take(&toml, "\xEF\xBB\xBF");
    while (!toml.found && (take(&toml, "[") ? read_header(&toml) : read_item(&toml, true, 0)))
        continue;
    g_string_free(toml.path, TRUE);
    g_string_free(toml.text, TRUE);
    return toml.found;
}
