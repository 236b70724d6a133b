#include "daemon/hunts/shell_line.h"

#include <glib.h>
#include <string.h>

/* The ways in which a line gets the failing test's name. */
#define NAME_VARIABLE "\\$(1|HEISEN_(?:TEST|TEST_PATH|MATCH_\\w+)\\b)"
#define SHELL_WORD "(?:\\.|cd|command|eval|exec|exit|export|set|source|time|ulimit)(?: |\\z)"
#define QUOTED "\"(?:[^\"\\\\$`]|" NAME_VARIABLE "|\\$(?=\"))*\""
/* One program, not of the shell's own, with plain or quoted arguments. */
#define SIMPLE_LINE "^(?!" SHELL_WORD ")[\\w./][-\\w./]*(?: (?:[-\\w+=.,:/@%]|" QUOTED ")+)*\\z"

enum { LINE_INDEX = 2, NAME_INDEX = 4 }; /* sh -c LINE sh NAME */

static const char *word_of(const json_t *test, size_t index)
{
    return json_string_value(json_array_get(json_object_get(test, "argv"), index));
}

/* NULL unless the test is a shell line. */
static const char *line_of(const json_t *test)
{
    return g_strcmp0(word_of(test, 0), "sh") == 0 && g_strcmp0(word_of(test, 1), "-c") == 0
               ? word_of(test, LINE_INDEX)
               : NULL;
}

static bool matches(const char *pattern, const char *line)
{
    return line && g_regex_match_simple(pattern, line, 0, 0);
}

static gboolean fill_in(const GMatchInfo *match, GString *text, void *test)
{
    char *name = g_match_info_fetch(match, 1);
    const char *value = strcmp(name, "1") == 0 ? word_of(test, NAME_INDEX)
                                               : json_get_text(json_object_get(test, "env"), name, NULL);
    char *quoted = g_shell_quote(value ? value : "");
    g_string_append_printf(text, "\"%s\"", quoted);
    g_free(quoted);
    g_free(name);
    return FALSE;
}

/* NULL unless the test is a simple line. */
static char **expand(const json_t *test)
{
    if (!matches(SIMPLE_LINE, line_of(test)))
        return NULL;
    GRegex *variable = g_regex_new(NAME_VARIABLE, 0, 0, NULL);
    char *filled = g_regex_replace_eval(variable, line_of(test), -1, 0, 0, fill_in, (void *)test, NULL);
    char **words = NULL;
    g_shell_parse_argv(filled, NULL, &words, NULL);
    g_free(filled);
    g_regex_unref(variable);
    return words;
}

char **shell_line_simplify(const json_t *test)
{
    char **words = expand(test);
    if (words)
        return words;
    if (line_of(test) && !matches("\\$\\{?[\\d@*#]|\\b(for|getopts|shift)\\b", line_of(test)))
        return g_strdupv((char *[]){"sh", "-c", (char *)line_of(test), NULL});
    return json_to_strv(json_object_get(test, "argv"));
}

/* A line that does not pass the name on may leave it to a script to read, in any of its forms. */
bool shell_line_can_drop(const json_t *test, const char *variable)
{
    const char *line = line_of(test);
    char *reference = g_strconcat("$", variable, NULL);
    bool is_name = matches("^" NAME_VARIABLE "\\z", reference);
    g_free(reference);
    return is_name && matches(NAME_VARIABLE, line) && (matches(SIMPLE_LINE, line) || !strstr(line, variable));
}
