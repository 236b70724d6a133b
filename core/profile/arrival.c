#include "core/profile/arrival.h"

#include <string.h>

#include "core/profile/command.h"
#include "core/profile/harness.h"
#include "core/profile/setting.h"

enum { MAX_QUOTED_BYTES = 300 };

struct check {
    const char *output;
    const json_t *settings;
    struct profile profile; /* only its runtime */
    struct harness by;      /* the harness that heisen gave the settings to, if any */
    bool gave_options;
};

/* The text of each match. pattern may be NULL. Free with g_ptr_array_unref(). */
static GPtrArray *find_all(const char *pattern, const char *text)
{
    GPtrArray *found = g_ptr_array_new_with_free_func(g_free);
    GRegex *regex = pattern ? g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL) : NULL;
    GMatchInfo *match = NULL;
    for (bool more = regex && g_regex_match(regex, text, 0, &match); more;
         more = g_match_info_next(match, NULL))
        g_ptr_array_add(found, g_match_info_fetch(match, 0));
    g_match_info_free(match);
    g_clear_pointer(&regex, g_regex_unref);
    return found;
}

static bool is_variable(const char *setting)
{
    return *setting != '-' && !g_str_has_prefix(setting, SETTING_BUILD) &&
           !g_str_has_prefix(setting, SETTING_HOST);
}

/* What makes word one of the pattern's rivals: its group, which may be empty. NULL if it is none. */
static char *rival_key(const GRegex *rivals, const char *word)
{
    GMatchInfo *match;
    char *key = NULL;
    if (g_regex_match(rivals, word, 0, &match)) {
        key = g_match_info_fetch(match, 1);
        key = key ? key : g_strdup("");
    }
    g_match_info_free(match);
    return key;
}

/* A merged option may have other items beside heisen's, or be there with none, as a bare -Xjit is. */
static bool is_own(const struct check *check, const char *word, const char *option)
{
    const char *prefix = setting_merge_prefix(&check->profile, option);
    return json_has_text(check->settings, word) || (prefix && strncmp(word, prefix, strlen(prefix) - 1) == 0);
}

static const char *last_rival(char **words, const char *pattern, const char *option)
{
    char *whole = g_strconcat("\\A(?:", pattern, ")\\z", NULL);
    GRegex *rivals = g_regex_new(whole, G_REGEX_RAW, 0, NULL);
    char *key = rivals ? rival_key(rivals, option) : NULL;
    const char *last = NULL;
    for (char **word = words; key && *word; word++) {
        char *other = rival_key(rivals, *word);
        last = g_strcmp0(key, other) == 0 ? *word : last;
        g_free(other);
    }
    g_free(key);
    g_clear_pointer(&rivals, g_regex_unref);
    g_free(whole);
    return last;
}

/* Says so if text, which is a command line, ends with an option that undoes this one. */
static char *find_override(const struct check *check, const char *text, const char *option)
{
    GString *line = g_string_new(text);
    if (check->by.option_prefix && *check->by.option_prefix)
        g_string_replace(line, check->by.option_prefix, "", 0);
    char **words = g_strsplit_set(line->str, " \t\r\n\"';", -1), *why = NULL;
    JSON_EACH (pattern, check->profile.runtime.rivals) {
        const char *last = last_rival(words, json_string_value(pattern), option);
        if (!why && last && !is_own(check, last, option))
            why = g_strdup_printf("the test's own %.*s overrides %s", MAX_QUOTED_BYTES, last, option);
    }
    g_strfreev(words);
    g_string_free(line, TRUE);
    return why;
}

static bool shows(const struct check *check, const char *echo, const char *setting)
{
    const char *prefix = setting_merge_prefix(&check->profile, setting);
    /* A variable's value may be quoted, or be part of a list. */
    char *wanted = is_variable(setting) ? g_strndup(setting, strcspn(setting, "=") + 1)
                                        : g_strdup(setting + (prefix ? strlen(prefix) : 0));
    bool found = strstr(echo, wanted);
    g_free(wanted);
    return found;
}

/* A run may start many processes, and it is enough that one had the setting. */
static char *check_echoes(const struct check *check, const GPtrArray *echoes, const char *setting,
                          const char *who)
{
    char *why = NULL;
    for (guint i = 0; i < echoes->len; i++) {
        if (!shows(check, echoes->pdata[i], setting))
            continue;
        g_free(why);
        why = *setting == '-' ? find_override(check, echoes->pdata[i], setting) : NULL;
        if (!why)
            return NULL;
    }
    return why ? why : g_strdup_printf("%s does not show that the test got %s", who, setting);
}

/* Where heisen did not give a setting to the harness itself, only the echo can vouch for it. */
static char *check_harness(const struct check *check, const struct harness *harness)
{
    GPtrArray *signs = find_all(harness->sign, check->output),
              *echoes = find_all(harness->echo, check->output);
    bool is_told = g_strcmp0(harness->name, check->by.name) == 0;
    bool has_options = harness->variable_prefix || harness_takes_options(harness, &check->profile.runtime);
    char *why = NULL;
    JSON_EACH (item, check->settings) {
        const char *setting = json_string_value(item);
        bool is_in_doubt = *setting == '-'
                               ? has_options && (echoes->len || (signs->len && !check->gave_options))
                               : is_variable(setting) && harness->variable_prefix && signs->len && !is_told;
        if (is_in_doubt && !why)
            why = check_echoes(check, echoes, setting, harness->name);
    }
    g_ptr_array_unref(echoes);
    g_ptr_array_unref(signs);
    return why;
}

/* The command line beats the runtime's variable, but not a harness's. */
static char *check_runtime(const struct check *check, const json_t *argv)
{
    GPtrArray *echoes = find_all(check->gave_options ? NULL : check->profile.runtime.echo, check->output);
    char *line = check->gave_options && !check->by.programs ? g_strdup("") : command_text(argv), *why = NULL;
    JSON_EACH (item, check->settings) {
        const char *option = json_string_value(item);
        if (!why && *option == '-')
            why = find_override(check, line, option);
        if (!why && *option == '-' && echoes->len)
            why = check_echoes(check, echoes, option, "the runtime");
    }
    g_free(line);
    g_ptr_array_unref(echoes);
    return why;
}

static bool is_part_of_setting(const struct check *check, const char *name)
{
    JSON_EACH (setting, check->settings)
        if (strstr(json_string_value(setting), name))
            return true;
    return false;
}

static char *find_ignored(const struct check *check, const char *pattern)
{
    GRegex *regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    GMatchInfo *match = NULL;
    char *why = NULL;
    for (bool more = regex && g_regex_match(regex, check->output, 0, &match); more && !why;
         more = g_match_info_next(match, NULL)) {
        char *name = g_match_info_fetch_named(match, "name"), *text = g_match_info_fetch(match, 0);
        if (!name || is_part_of_setting(check, name))
            why = g_strndup(g_strstrip(text), MAX_QUOTED_BYTES);
        g_free(text);
        g_free(name);
    }
    g_match_info_free(match);
    g_clear_pointer(&regex, g_regex_unref);
    return why;
}

char *arrival_find_miss(const char *output, const json_t *argv, const json_t *settings,
                        const json_t *stored_runtime)
{
    if (!json_array_size(settings))
        return NULL;
    struct check check = {output, settings};
    struct runtime *runtime = &check.profile.runtime;
    record_decode(runtime, runtime_fields, stored_runtime);
    check.by = harness_find(runtime, argv);
    check.gave_options = harness_takes_options(&check.by, runtime);

    char *why = check_runtime(&check, argv);
    const char *name;
    json_t *stored;
    json_object_foreach (runtime->harnesses, name, stored) {
        struct harness harness = harness_decode(name, stored);
        why = why ? why : check_harness(&check, &harness);
    }
    JSON_EACH (pattern, runtime->ignores)
        why = why ? why : find_ignored(&check, json_string_value(pattern));
    char *valid = why ? g_utf8_make_valid(why, -1) : NULL;
    g_free(why);
    return valid;
}
