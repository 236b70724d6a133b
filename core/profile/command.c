#include "core/profile/command.h"

#include <glib.h>
#include <string.h>

/* What comes before a program that is run: the start of a command and any wrappers, or java's -jar. */
#define LEAD \
    "(?:(?:^|[;&|({\\n])\\s*(?:(?:\\w+=\\S*|exec|env|time|nice|then|else|do|timeout \\S+)\\s+)*|\\s-jar\\s+)(?!\\w+=)"
#define FOLDER "(?:(?:[^\\s;&|(]|\\$\\([^()]*\\))*/)"

static char *join(const json_t *words, const char *separator, char *(*escape)(const char *))
{
    GString *line = g_string_new(NULL);
    JSON_EACH (word, words) {
        char *escaped = escape(json_string_value(word));
        g_string_append_printf(line, "%s%s", word_index ? separator : "", escaped);
        g_free(escaped);
    }
    return g_string_free(line, FALSE);
}

static char *escape_for_regex(const char *text)
{
    return g_regex_escape_string(text, -1);
}

static char *quote(const char *word)
{
    return g_regex_match_simple("^[-\\w+=.,:/]+\\z", word, 0, 0) ? g_strdup(word) : g_shell_quote(word);
}

char *command_text(const json_t *argv)
{
    return join(argv, " ", g_strdup);
}

bool command_matches(const json_t *argv, const char *pattern)
{
    char *text = command_text(argv);
    bool matches = g_regex_match_simple(pattern, text, 0, 0);
    g_free(text);
    return matches;
}

static GRegex *program_regex(const json_t *programs, bool by_path_only)
{
    char *names = join(programs, "|", escape_for_regex);
    char *pattern =
        g_strdup_printf(LEAD "[\"']?" FOLDER "%s(?:%s)[\"']?(?=\\s|\\z)", by_path_only ? "" : "?", names);
    GRegex *regex = g_regex_new(pattern, 0, 0, NULL);
    g_free(pattern);
    g_free(names);
    return regex;
}

static gboolean append_with_arguments(const GMatchInfo *match, GString *line, void *arguments)
{
    char *command = g_match_info_fetch(match, 0);
    g_string_append_printf(line, "%s %s", command, (const char *)arguments);
    g_free(command);
    return FALSE;
}

static json_t *line_with_arguments(const char *line, const GRegex *regex, const json_t *arguments)
{
    char *quoted = join(arguments, " ", quote);
    char *changed = g_regex_replace_eval(regex, line, -1, 0, 0, append_with_arguments, quoted, NULL);
    json_t *value = json_text(changed ? changed : line);
    g_free(changed);
    g_free(quoted);
    return value;
}

static bool is_line(const json_t *argv, size_t index)
{
    return index > 0 &&
           g_regex_match_simple("^-[a-z]*c$", json_string_value(json_array_get(argv, index - 1)), 0, 0);
}

/* The index of the first word that runs one of the programs, or -1. */
static int find_program(const json_t *argv, const GRegex *regex)
{
    GString *line = g_string_new(NULL);
    GMatchInfo *match;
    /* With nothing in a word that a shell would act on, the list reads as a line. */
    JSON_EACH (word, argv) {
        char *plain = g_strdelimit(g_strdup(json_string_value(word)), " \t\n;&|({\"'", '_');
        g_string_append_printf(line, "%s ", is_line(argv, word_index) ? "_" : plain);
        g_free(plain);
    }
    int end, index = -1;
    if (g_regex_match(regex, line->str, 0, &match) && g_match_info_fetch_pos(match, 0, NULL, &end))
        for (; end >= 0; end--)
            index += line->str[end] == ' ';
    g_match_info_free(match);
    g_string_free(line, TRUE);
    return index;
}

static json_t *with_arguments(const json_t *argv, const json_t *programs, bool by_path_only,
                              const json_t *arguments)
{
    GRegex *regex = program_regex(programs, by_path_only);
    int program = find_program(argv, regex);
    json_t *result = json_array();
    JSON_EACH (word, argv) {
        json_array_append_new(result, is_line(argv, word_index)
                                          ? line_with_arguments(json_string_value(word), regex, arguments)
                                          : json_incref(word));
        if ((int)word_index == program)
            json_array_extend(result, (json_t *)arguments);
    }
    g_regex_unref(regex);
    return result;
}

bool command_starts(const json_t *argv, const json_t *programs)
{
    GRegex *regex = program_regex(programs, false);
    bool starts = find_program(argv, regex) >= 0;
    JSON_EACH (word, argv)
        starts |= is_line(argv, word_index) && g_regex_match(regex, json_string_value(word), 0, NULL);
    g_regex_unref(regex);
    return starts;
}

json_t *command_add_arguments(const json_t *argv, const json_t *programs, const json_t *arguments)
{
    return with_arguments(argv, programs, false, arguments);
}

/* npm, make and "#!/usr/bin/env node" find the program through PATH, so put one that adds the arguments first.
 * The folder goes away with the run's TMPDIR. */
static json_t *wrapped(const json_t *argv, const json_t *programs, const json_t *arguments)
{
    char *names = join(programs, " ", g_strdup), *quoted = join(arguments, " ", quote);
    char *script = g_strdup_printf(
        "d=$(mktemp -d) && command -v \"$1\" >/dev/null || exit 125; for p in %s; do "
        "r=$(command -v $p) && test \"$r\" != $p || continue; printf '#!/bin/sh\\nexec \"%%s\" %%s \"$@\"\\n' \"$r\" \"$0\" >\"$d/$p\"; "
        "chmod +x \"$d/$p\"; test -x \"$d/$p\" || exit 125; done; PATH=$d:$PATH exec \"$@\"",
        names);
    json_t *result = json_pack("[ssss]", "sh", "-c", script, quoted);
    /* A change of PATH does not reach the programs that the command names by path. */
    json_t *inner = with_arguments(argv, programs, true, arguments);
    json_array_extend(result, inner);
    json_decref(inner);
    g_free(script);
    g_free(quoted);
    g_free(names);
    return result;
}

json_t *command_wrap_programs(const json_t *argv, const json_t *programs, const json_t *arguments)
{
    const char *path = json_string_value(json_array_get(argv, 0));
    const char *slash = path ? strrchr(path, '/') : NULL;
    if (!path || !json_has_text(programs, slash ? slash + 1 : path))
        return wrapped(argv, programs, arguments);
    json_t *result = json_deep_copy(argv);
    JSON_EACH (argument, arguments)
        json_array_insert(result, 1 + argument_index, argument);
    return result;
}
