/* Puts settings into a job. */
#include <string.h>

#include "core/profile/command.h"
#include "core/profile/profile.h"
#include "core/profile/setting.h"

/* A copy, since the caller may share it with other jobs. */
static json_t *own_member(json_t *object, const char *key)
{
    json_t *member = json_object_get(object, key);
    member = json_is_object(member) ? json_copy(member) : json_object();
    json_object_set_new(object, key, member);
    return member;
}

/* With a separator, value is added to what the variable holds already. */
static void set_variable(json_t *env, const char *name, const char *value, const char *separator)
{
    char *all = separator ? g_strconcat(json_get_text(env, name, "{inherited}"), separator, value, NULL)
                          : g_strdup(value);
    json_object_set_new(env, name, json_text(all));
    g_free(all);
}

static void apply_pair(json_t *build, json_t *test, const json_t *profile, const char *setting)
{
    char **pair = g_strsplit(setting, "=", 2);
    const char *name = pair[0], *value = pair[1];
    if (g_str_has_prefix(name, SETTING_BUILD)) {
        if (build)
            set_variable(own_member(build, "env"), name + strlen(SETTING_BUILD), value,
                         setting_separator(profile, setting + strlen(SETTING_BUILD)));
    } else if (test && g_str_has_prefix(name, SETTING_HOST)) {
        json_object_set_new(own_member(test, "host"), name + strlen(SETTING_HOST),
                            json_loads(value, JSON_DECODE_ANY, NULL));
    } else if (test) {
        set_variable(own_member(test, "env"), name, value, setting_separator(profile, setting));
    }
    g_strfreev(pair);
}

/* Gives the items of every option with this prefix to the last of them in the command and in the variable,
 * since that is the one that counts. Returns the option to add, or NULL. */
static char *merge_options(json_t *test, const json_t *runtime, const json_t *settings, const char *prefix)
{
    GString *items = g_string_new(NULL);
    JSON_EACH (setting, settings)
        if (g_str_has_prefix(json_string_value(setting), prefix))
            g_string_append_printf(items, "%s%s", items->len ? "," : "",
                                   json_string_value(setting) + strlen(prefix));
    char *option = NULL;
    if (items->len > 0) {
        const char *variable = json_get_text(runtime, "variable", "");
        json_t *argv = json_array(), *env = own_member(test, "env");
        JSON_EACH (word, json_object_get(test, "argv"))
            json_array_append_new(argv, command_extend_option(word, prefix, items->str));
        json_object_set_new(test, "argv", argv);
        json_t *before = json_incref(json_object_get(env, variable));
        if (before)
            json_object_set_new(env, variable, command_extend_option(before, prefix, items->str));
        if (!before || json_equal(before, json_object_get(env, variable)))
            option = g_strconcat(prefix, items->str, NULL);
        json_decref(before);
    }
    g_string_free(items, TRUE);
    return option;
}

static void apply_options(json_t *test, const json_t *profile, const json_t *settings)
{
    const json_t *runtime = json_object_get(profile, "runtime");
    json_t *options = json_array();
    json_array_extend(options, json_object_get(runtime, "first"));
    JSON_EACH (setting, settings)
        if (*json_string_value(setting) == '-' && !setting_merge_prefix(profile, json_string_value(setting)))
            json_array_append(options, setting);
    JSON_EACH (prefix, json_object_get(runtime, "merge")) {
        char *option = merge_options(test, runtime, settings, json_string_value(prefix));
        if (option)
            json_array_append_new(options, json_text(option));
        g_free(option);
    }
    const char *variable = json_get_text(runtime, "variable", NULL);
    if (variable) {
        JSON_EACH (option, options)
            set_variable(own_member(test, "env"), variable, json_string_value(option), " ");
    } else {
        json_object_set_new(test, "argv",
                            command_with_options(json_object_get(test, "argv"),
                                                 json_object_get(runtime, "programs"), options));
    }
    json_decref(options);
}

void profile_apply(json_t *build, json_t *test, const json_t *profile, const json_t *settings)
{
    bool has_options = false;
    JSON_EACH (setting, settings) {
        const char *text = json_string_value(setting);
        if (*text == '-')
            has_options = true;
        else if (strchr(text, '='))
            apply_pair(build, test, profile, text);
    }
    if (has_options && test)
        apply_options(test, profile, settings);
}
