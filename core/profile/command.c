#include "core/profile/command.h"

#include <string.h>

#include "core/profile/setting.h"

static const char *option_end(const char *items)
{
    static const char stops[] = " \t\n;&|<>)\"'";
    const char *end = setting_find_unbracketed(items, stops);
    /* A quote where a value is due opens that value; any other closes a string around the option. */
    while ((*end == '"' || *end == '\'') && strchr(":,=", end[-1]) && strchr(end + 1, *end))
        end = setting_find_unbracketed(strchr(end + 1, *end) + 1, stops);
    return end;
}

json_t *command_extend_option(const json_t *text, const char *prefix, const char *items)
{
    GString *extended = g_string_new(NULL);
    const char *rest = json_string_value(text);
    for (const char *option; (option = strstr(rest, prefix));) {
        const char *own = option + strlen(prefix), *end = option_end(own);
        g_string_append_len(extended, rest, end - rest);
        g_string_append_printf(extended, "%s%s", end > own ? "," : "", items);
        rest = end;
    }
    json_t *value = json_text(g_string_append(extended, rest)->str);
    g_string_free(extended, TRUE);
    return value;
}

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

static gboolean append_with_options(const GMatchInfo *match, GString *line, void *options)
{
    char *command = g_match_info_fetch(match, 0);
    g_string_append_printf(line, "%s %s", command, (const char *)options);
    g_free(command);
    return FALSE;
}

/* Reaches the programs that a shell line names by path, which a change of PATH cannot. */
static json_t *shell_line_with_options(const char *line, const json_t *programs, char *quoted_options)
{
    char *names = join(programs, "|", escape_for_regex);
    char *pattern = g_strdup_printf("(?:^|[;&|(\\n])\\s*(?:(?:\\w+=\\S*|exec|env|time|timeout \\S+)\\s+)*"
                                    "(?!\\w+=)[^\\s;&|(]*/(?:%s)[\"']?(?=\\s)",
                                    names);
    GRegex *regex = g_regex_new(pattern, 0, 0, NULL);
    char *changed = g_regex_replace_eval(regex, line, -1, 0, 0, append_with_options, quoted_options, NULL);
    json_t *value = json_text(changed ? changed : line);
    g_free(changed);
    g_regex_unref(regex);
    g_free(pattern);
    g_free(names);
    return value;
}

/* npm, make and "#!/usr/bin/env node" find the program through PATH, so put one that adds the options first.
 * The folder goes away with the run's TMPDIR. */
static json_t *wrapped(const json_t *argv, const json_t *programs, const json_t *options)
{
    char *names = join(programs, " ", g_strdup), *quoted = join(options, " ", g_shell_quote);
    char *script = g_strdup_printf(
        "d=$(mktemp -d) && command -v \"$1\" >/dev/null || exit 125; for p in %s; do "
        "r=$(command -v $p) && test \"$r\" != $p || continue; printf '#!/bin/sh\\nexec \"%%s\" %%s \"$@\"\\n' \"$r\" \"$0\" >\"$d/$p\"; "
        "chmod +x \"$d/$p\"; test -x \"$d/$p\" || exit 125; done; PATH=$d:$PATH exec \"$@\"",
        names);
    json_t *result = json_pack("[ssss]", "sh", "-c", script, quoted);
    const char *previous = "";
    JSON_EACH (word, argv) {
        bool is_line = g_regex_match_simple("^-[a-z]*c$", previous, 0, 0);
        previous = json_string_value(word);
        json_array_append_new(result, is_line ? shell_line_with_options(previous, programs, quoted)
                                              : json_incref(word));
    }
    g_free(script);
    g_free(quoted);
    g_free(names);
    return result;
}

json_t *command_with_options(const json_t *argv, const json_t *programs, const json_t *options)
{
    const char *path = json_string_value(json_array_get(argv, 0));
    const char *slash = path ? strrchr(path, '/') : NULL;
    if (!path || !json_has_text(programs, slash ? slash + 1 : path))
        return wrapped(argv, programs, options);
    json_t *result = json_deep_copy(argv);
    JSON_EACH (option, options)
        json_array_insert(result, 1 + option_index, option);
    return result;
}
