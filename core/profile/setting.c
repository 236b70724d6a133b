#include "core/profile/setting.h"

#include <string.h>

#include "core/profile/pause.h"

const char *setting_separator(const struct profile *profile, const char *setting)
{
    static const struct {
        const char *variable, *separator;
    } well_known[] = {
        {"JAVA_TOOL_OPTIONS", " "}, {"JDK_JAVA_OPTIONS", " "}, {"OPENJ9_JAVA_OPTIONS", " "},
        {"NODE_OPTIONS", " "},      {"MONO_ENV_OPTIONS", " "}, {"MONO_GC_DEBUG", ","},
        {"MONO_GC_PARAMS", ","},    {"MONO_DEBUG", ","},       {"GODEBUG", ","},
        {"GOFLAGS", " "},           {"PYTEST_ADDOPTS", " "},   {"GLIBC_TUNABLES", ":"},
        {"ASAN_OPTIONS", ":"},      {"TSAN_OPTIONS", ":"},     {"UBSAN_OPTIONS", ":"},
        {"LSAN_OPTIONS", ":"},      {"MSAN_OPTIONS", ":"},     {"_JAVA_OPTIONS", " "},
        {"MAVEN_OPTS", " "},        {"GRADLE_OPTS", " "},      {"RUBYOPT", " "},
        {"PERL5OPT", " "},
    };
    char *variable = g_strndup(setting, strcspn(setting, "="));
    const char *separator = json_get_text(profile->lists, variable, NULL);
    for (size_t i = 0; !separator && i < G_N_ELEMENTS(well_known); i++)
        if (strcmp(variable, well_known[i].variable) == 0)
            separator = well_known[i].separator;
    g_free(variable);
    return separator;
}

const char *setting_merge_prefix(const struct profile *profile, const char *setting)
{
    JSON_EACH (prefix, profile->runtime.merge)
        if (g_str_has_prefix(setting, json_string_value(prefix)))
            return json_string_value(prefix);
    return NULL;
}

const char *setting_find_unbracketed(const char *text, const char *stops)
{
    for (int depth = 0; *text && (depth > 0 || !strchr(stops, *text)); text++)
        depth += (*text == '{' || *text == '(') - (*text == '}' || *text == ')');
    return text;
}

size_t setting_name_length(const struct profile *profile, const char *setting)
{
    size_t length = strcspn(setting, "=");
    if (setting[length] && setting_separator(profile, setting))
        length += 1 + strcspn(setting + length + 1, "=");
    return length;
}

static void add_one(json_t *settings, const struct profile *profile, const char *setting)
{
    /* Options can be given many times over, and the runtime knows which of them override each other. */
    bool repeatable = (*setting == '-' && !setting_merge_prefix(profile, setting)) ||
                      g_str_has_prefix(setting, SETTING_PAUSE);
    size_t length = repeatable ? strlen(setting) : setting_name_length(profile, setting);
    JSON_EACH (earlier, settings)
        if (strncmp(json_string_value(earlier), setting, length) == 0 &&
            json_string_value(earlier)[length] == setting[length]) {
            json_string_set(earlier, setting);
            return;
        }
    json_array_append_new(settings, json_text(setting));
}

void setting_add(json_t *settings, const struct profile *profile, const char *setting)
{
    const char *prefix = setting_merge_prefix(profile, setting);
    const char *separator = prefix ? "," : setting_separator(profile, setting);
    int shared = prefix ? strlen(prefix) : strcspn(setting, "=") + 1;
    /* With spaces, an item may be the argument of the one before. */
    if (!separator || *separator == ' ' || !setting[shared - 1]) {
        add_one(settings, profile, setting);
        return;
    }
    for (const char *item = setting + shared, *end; *item; item = end + (*end != '\0')) {
        end = setting_find_unbracketed(item, separator);
        char *one = g_strdup_printf("%.*s%.*s", shared, setting, (int)(end - item), item);
        if (end > item)
            add_one(settings, profile, one);
        g_free(one);
    }
}
