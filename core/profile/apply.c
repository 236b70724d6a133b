/* Puts settings into a job: into its variables, and onto command lines that someone else wrote. */
#include <string.h>

#include "core/profile/profile.h"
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

/* A copy of text, which may be a shell line, with items added to each option that starts with prefix ("-Xjit:"). */
static json_t *command_extend_option(const json_t *text, const char *prefix, const char *items)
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

/* A copy of argv that gives the options to the programs, whether it starts them directly or through others. */
static json_t *command_with_options(const json_t *argv, const json_t *programs, const json_t *options)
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

static json_t *copy_or_empty(const json_t *object)
{
    return object ? json_deep_copy(object) : json_object();
}

/* With a separator, value is added to what the variable holds already. */
static void set_variable(json_t *env, const char *name, const char *value, const char *separator)
{
    char *all = separator ? g_strconcat(json_get_text(env, name, "{inherited}"), separator, value, NULL)
                          : g_strdup(value);
    json_object_set_new(env, name, json_text(all));
    g_free(all);
}

static void apply_pair(struct job_build *build, struct job_test *test, const struct profile *profile,
                       const char *setting)
{
    char **pair = g_strsplit(setting, "=", 2);
    const char *name = pair[0], *value = pair[1];
    if (g_str_has_prefix(name, SETTING_BUILD)) {
        set_variable(build->env, name + strlen(SETTING_BUILD), value,
                     setting_separator(profile, setting + strlen(SETTING_BUILD)));
    } else if (g_str_has_prefix(name, SETTING_HOST)) {
        test->host = test->host ? test->host : json_object();
        json_object_set_new(test->host, name + strlen(SETTING_HOST),
                            json_loads(value, JSON_DECODE_ANY, NULL));
    } else {
        set_variable(test->env, name, value, setting_separator(profile, setting));
    }
    g_strfreev(pair);
}

/* Gives the items of every option with this prefix to the last of them in the command and in the variable,
 * since that is the one that counts. Returns the option to add, or NULL. */
static char *merge_options(struct job_test *test, const struct runtime *runtime, const json_t *settings,
                           const char *prefix)
{
    GString *items = g_string_new(NULL);
    JSON_EACH (setting, settings)
        if (g_str_has_prefix(json_string_value(setting), prefix))
            g_string_append_printf(items, "%s%s", items->len ? "," : "",
                                   json_string_value(setting) + strlen(prefix));
    char *option = NULL;
    if (items->len > 0) {
        const char *variable = runtime->variable ? runtime->variable : "";
        JSON_EACH (word, test->argv)
            json_array_set_new(test->argv, word_index, command_extend_option(word, prefix, items->str));
        json_t *before = json_incref(json_object_get(test->env, variable));
        if (before)
            json_object_set_new(test->env, variable, command_extend_option(before, prefix, items->str));
        if (!before || json_equal(before, json_object_get(test->env, variable)))
            option = g_strconcat(prefix, items->str, NULL);
        json_decref(before);
    }
    g_string_free(items, TRUE);
    return option;
}

static void apply_options(struct job_test *test, const struct profile *profile, const json_t *settings)
{
    const struct runtime *runtime = &profile->runtime;
    json_t *options = json_array();
    json_array_extend(options, runtime->first);
    JSON_EACH (setting, settings)
        if (*json_string_value(setting) == '-' && !setting_merge_prefix(profile, json_string_value(setting)))
            json_array_append(options, setting);
    JSON_EACH (prefix, runtime->merge) {
        char *option = merge_options(test, runtime, settings, json_string_value(prefix));
        if (option)
            json_array_append_new(options, json_text(option));
        g_free(option);
    }
    const char *variable = runtime->variable;
    if (variable) {
        JSON_EACH (option, options)
            set_variable(test->env, variable, json_string_value(option), " ");
    } else {
        json_t *argv = command_with_options(test->argv, runtime->programs, options);
        json_decref(test->argv);
        test->argv = argv;
    }
    json_decref(options);
}

json_t *profile_apply(struct job_build *build, struct job_test *test, const struct profile *profile,
                      const json_t *settings)
{
    build->env = copy_or_empty(build->env);
    test->env = copy_or_empty(test->env);
    test->argv = json_deep_copy(test->argv);
    test->host = json_deep_copy(test->host);
    bool has_options = false;
    JSON_EACH (setting, settings) {
        const char *text = json_string_value(setting);
        if (*text == '-')
            has_options = true;
        else if (strchr(text, '='))
            apply_pair(build, test, profile, text);
    }
    if (has_options)
        apply_options(test, profile, settings);
    return json_pack("[o,o,o*,o*]", build->env, test->env, test->argv, test->host);
}
