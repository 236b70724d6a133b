/* Takes settings from a report, which anyone who can make CI print a line may have written. */
#include <string.h>

#include "core/profile/profile.h"
#include "core/profile/setting.h"

enum { MAX_REPORTED_BYTES = 4096, MAX_REPORTED_SETTINGS = 256 };

static bool matches_whole(const char *pattern, const char *text)
{
    char *whole = g_strconcat("\\A(?:", pattern, ")\\z", NULL);
    bool matches = g_regex_match_simple(whole, text, 0, 0);
    g_free(whole);
    return matches;
}

/* Whether setting is the declared text, or differs from it only in its number. */
static bool declares(const struct profile *profile, const char *text, const char *setting)
{
    size_t length = setting_name_length(profile, setting);
    if (strcmp(text, setting) == 0)
        return true;
    return setting[length] && strncmp(text, setting, length + 1) == 0 &&
           matches_whole("(0[xX])?[[:xdigit:]]{1,16}([kKmMgG]|-[[:xdigit:]]{1,16})?", setting + length + 1);
}

static bool any_declares(const struct profile *profile, const json_t *declared, const char *setting)
{
    JSON_EACH (one, declared)
        if (declares(profile, json_string_value(one), setting))
            return true;
    return false;
}

static bool is_acceptable(const struct profile *profile, const json_t *scenarios, const char *setting)
{
    if (g_str_has_prefix(setting, SETTING_BUILD) || g_str_has_prefix(setting, SETTING_HOST) ||
        strchr(setting, '{'))
        return false;
    JSON_EACH (scenario, scenarios)
        if (any_declares(profile, scenario_decode(scenario).settings, setting))
            return true;
    JSON_EACH (knob, profile->knobs)
        if (declares(profile, knob_decode(knob).setting, setting))
            return true;
    JSON_EACH (pattern, profile->accepts)
        if (matches_whole(json_string_value(pattern), setting) &&
            matches_whole(*setting == '-' ? "[\\w=:,+-]+" : "[\\w=:,+. -]+", setting))
            return true;
    return any_declares(profile, profile->switches, setting);
}

static json_t *split_reported(const struct profile *profile, const json_t *reported_settings)
{
    const char *variable = profile->runtime.variable;
    json_t *settings = json_array();
    JSON_EACH (reported, reported_settings) {
        const char *text = json_string_value(reported);
        if (!text || strlen(text) > MAX_REPORTED_BYTES || json_array_size(settings) > MAX_REPORTED_SETTINGS)
            continue;
        if (variable && g_str_has_prefix(text, variable) && text[strlen(variable)] == '=') {
            char **options = g_strsplit(text + strlen(variable) + 1, " ", -1);
            for (char **option = options; *option; option++)
                if (**option == '-')
                    setting_add(settings, profile, *option);
            g_strfreev(options);
        } else {
            setting_add(settings, profile, text);
        }
    }
    return settings;
}

/* Their order does not matter, nor does the case of hex digits. */
static bool same_settings(const json_t *first, const json_t *second)
{
    size_t shared = 0;
    if (json_array_size(first) != json_array_size(second))
        return false;
    JSON_EACH (one, first)
        JSON_EACH (other, second)
            shared += g_ascii_strcasecmp(json_string_value(one), json_string_value(other)) == 0;
    return shared == json_array_size(first);
}

/* False if no known scenario has exactly those settings. */
static bool mark_known(struct profile *profile, const json_t *known, const json_t *settings)
{
    JSON_EACH (scenario, known)
        if (same_settings(scenario_decode(scenario).settings, settings)) {
            struct scenario marked = scenario_decode(scenario);
            marked.from_report = true;
            json_object_update_new(scenario, record_encode(&marked, scenario_fields));
            if (scenario_index >= json_array_size(profile->scenarios))
                json_array_append(profile->scenarios, scenario);
            return true;
        }
    return false;
}

static void add_reported(struct profile *profile, json_t *settings)
{
    char name[32] = "reported";
    for (int n = 2; profile_scenario_index(profile, name) != PLAN_NONE; n++)
        g_snprintf(name, sizeof name, "reported%d", n);
    json_array_append_new(
        profile->scenarios,
        record_encode(&(struct scenario){name, settings, .from_report = true}, scenario_fields));
}

void profile_adopt(struct profile *profile, const json_t *reported_settings)
{
    json_t *known = json_copy(profile->scenarios);
    json_array_extend(known, profile->spare);
    json_t *candidates = split_reported(profile, reported_settings), *settings = json_array();
    JSON_EACH (candidate, candidates)
        if (json_array_size(settings) < PLAN_MAX_SETTINGS &&
            is_acceptable(profile, known, json_string_value(candidate)))
            json_array_append(settings, candidate);
    /* A nightly run reports its whole scenario, including build and host settings, which are otherwise ignored. */
    bool whole = json_array_size(candidates) > 0 && mark_known(profile, known, candidates);
    if (!whole && json_array_size(settings) > 0 && !mark_known(profile, known, settings))
        add_reported(profile, settings);
    json_decref(settings);
    json_decref(candidates);
    json_decref(known);
}
