/* Puts settings into a job: into its variables, and onto command lines that someone else wrote. */
#include <string.h>

#include "core/profile/command.h"
#include "core/profile/harness.h"
#include "core/profile/pause.h"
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
    } else if (g_str_has_prefix(setting, SETTING_PAUSE)) {
        struct error checked_when_read;
        test->host = test->host ? test->host : json_object();
        pause_add_to_host(test->host, value, &checked_when_read);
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
static char *merge_options(struct job_test *test, const char *variable, const json_t *settings,
                           const char *prefix)
{
    GString *items = g_string_new(NULL);
    JSON_EACH (setting, settings)
        if (g_str_has_prefix(json_string_value(setting), prefix))
            g_string_append_printf(items, "%s%s", items->len ? "," : "",
                                   json_string_value(setting) + strlen(prefix));
    char *option = NULL;
    if (items->len > 0) {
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

/* Options keep their order, since a later one may override an earlier: a switch must beat the scenario. Those that
 * are merged stand where the first of them did. */
static json_t *list_options(struct job_test *test, const struct profile *profile, const json_t *settings,
                            const char *variable)
{
    json_t *options = json_array(), *merged = json_array();
    json_array_extend(options, profile->runtime.first);
    JSON_EACH (setting, settings) {
        const char *prefix = setting_merge_prefix(profile, json_string_value(setting));
        if (!prefix && *json_string_value(setting) == '-')
            json_array_append(options, setting);
        if (!prefix || json_has_text(merged, prefix))
            continue;
        json_array_append_new(merged, json_text(prefix));
        char *option = merge_options(test, variable ? variable : "", settings, prefix);
        if (option)
            json_array_append_new(options, json_text(option));
        g_free(option);
    }
    json_decref(merged);
    return options;
}

static void replace_command(struct job_test *test, json_t *argv)
{
    json_decref(test->argv);
    test->argv = argv;
}

static void give_to_harness(struct job_test *test, const struct harness *harness, const char *prefix,
                            const json_t *words)
{
    json_t *arguments = json_array();
    JSON_EACH (word, words)
        json_array_append_new(arguments, json_sprintf("%s%s", prefix, json_string_value(word)));
    if (json_array_size(arguments))
        replace_command(test, command_add_arguments(test->argv, harness->programs, arguments));
    json_decref(arguments);
}

static void apply_options(struct job_test *test, const struct profile *profile, const json_t *settings,
                          const struct harness *harness)
{
    const struct runtime *runtime = &profile->runtime;
    bool by_harness = harness_takes_options(harness, runtime);
    const char *variable = !by_harness ? runtime->variable : harness->programs ? NULL : harness->variable;
    json_t *options = list_options(test, profile, settings, variable);
    if (variable) {
        JSON_EACH (option, options)
            set_variable(test->env, variable, json_string_value(option), " ");
    } else if (by_harness) {
        give_to_harness(test, harness, harness->option_prefix, options);
    } else {
        replace_command(test, command_wrap_programs(test->argv, runtime->programs, options));
    }
    json_decref(options);
}

/* Names each variable that settings have changed to a harness that would clear it. */
static void pass_variables(struct job_test *test, const json_t *before, const struct harness *harness,
                           const json_t *settings)
{
    json_t *names = json_array(), *value;
    const char *name;
    json_object_foreach (test->env, name, value) {
        bool is_set = !json_equal(value, json_object_get(before, name));
        JSON_EACH (setting, settings)
            is_set |= g_str_has_prefix(json_string_value(setting), name) &&
                      json_string_value(setting)[strlen(name)] == '=';
        if (is_set)
            json_array_append_new(names, json_text(name));
    }
    give_to_harness(test, harness, harness->variable_prefix, names);
    json_decref(names);
}

json_t *profile_apply(struct job_build *build, struct job_test *test, const struct profile *profile,
                      const json_t *settings)
{
    const json_t *before = test->env;
    struct harness harness = harness_find(&profile->runtime, test->argv);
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
        apply_options(test, profile, settings, &harness);
    if (harness.programs && harness.variable_prefix)
        pass_variables(test, before, &harness, settings);
    return json_pack("[o,o,o*,o*]", build->env, test->env, test->argv, test->host);
}
