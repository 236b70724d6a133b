#include "core/profile/profile.h"

#include <inttypes.h>
#include <string.h>

#include "core/profile/pause.h"
#include "core/profile/setting.h"

const struct field scenario_fields[] = FIELDS(struct scenario, name, settings, OPTIONAL(from_report));

static const struct field knob_fields[] = FIELDS(struct knob, setting, low, high);

const struct field runtime_fields[] =
    FIELDS(struct runtime, OPTIONAL(variable), OPTIONAL(programs), OPTIONAL(first), OPTIONAL(merge),
           OPTIONAL(harnesses), OPTIONAL(refusals), OPTIONAL(ignores), OPTIONAL(rivals), OPTIONAL(echo));

const struct field profile_fields[] =
    FIELDS(struct profile, OPTIONAL(scenarios), OPTIONAL(spare), OPTIONAL(switches), OPTIONAL(knobs),
           OPTIONAL(accepts), OPTIONAL(lists), NESTED(runtime, runtime_fields));

struct profile profile_decode(const json_t *stored)
{
    struct profile profile = {0};
    record_decode(&profile, profile_fields, stored);
    return profile;
}

struct scenario scenario_decode(const json_t *stored)
{
    struct scenario scenario = {0};
    record_decode(&scenario, scenario_fields, stored);
    return scenario;
}

struct knob knob_decode(const json_t *stored)
{
    struct knob knob = {0};
    record_decode(&knob, knob_fields, stored);
    return knob;
}

/* Scenario 0 is the one without stress, which is not stored and has no name. */
static struct scenario scenario_at(const struct profile *profile, int index)
{
    return scenario_decode(index > 0 ? json_array_get(profile->scenarios, index - 1) : NULL);
}

const char *profile_scenario_name(const struct profile *profile, int scenario)
{
    return scenario_at(profile, scenario).name;
}

static bool has_setting(const json_t *settings, const char *pattern)
{
    JSON_EACH (setting, settings)
        if (g_regex_match_simple(pattern, json_string_value(setting), 0, 0))
            return true;
    return false;
}

bool profile_bends_time(const struct profile *profile, int scenario)
{
    return has_setting(scenario_at(profile, scenario).settings, "^" SETTING_HOST "(freeze|clock_\\w+)=");
}

int profile_scenario_index(const struct profile *profile, const char *name)
{
    for (int index = 1; profile_scenario_name(profile, index); index++)
        if (g_strcmp0(profile_scenario_name(profile, index), name) == 0)
            return index;
    return PLAN_NONE;
}

/* Scenarios with the same build settings get the same number. builds holds the sets seen so far. */
static int build_number(json_t *builds, const json_t *settings)
{
    json_t *set = json_object();
    JSON_EACH (setting, settings)
        if (g_str_has_prefix(json_string_value(setting), SETTING_BUILD))
            json_object_set_new(set, json_string_value(setting), json_true());
    size_t number = 0;
    while (number < json_array_size(builds) && !json_equal(json_array_get(builds, number), set))
        number++;
    if (number == json_array_size(builds))
        json_array_append(builds, set);
    json_decref(set);
    return (int)number;
}

static bool has_placeholder(const char *setting, const char *name)
{
    for (const char *at = setting; (at = strchr(at, '{')); at++)
        if (g_str_has_prefix(at + 1, name) &&
            (at[1 + strlen(name)] == '}' || g_str_has_prefix(at + 1 + strlen(name), ":x}")))
            return true;
    return false;
}

void profile_describe(struct plan_problem *problem, const struct profile *profile)
{
    problem->scenario_count = 1 + json_array_size(profile->scenarios);
    struct plan_scenario *scenarios = g_new0(struct plan_scenario, problem->scenario_count);
    json_t *builds = json_array();
    for (int i = 0; i < problem->scenario_count; i++) {
        const json_t *settings = scenario_at(profile, i).settings;
        scenarios[i].setting_count = json_array_size(settings);
        scenarios[i].build = build_number(builds, settings);
        scenarios[i].needs_failure = profile_bends_time(profile, i);
        scenarios[i].shuffles = has_setting(settings, "(?i)shuffle|random.?order|randomly");
        scenarios[i].from_report = scenario_at(profile, i).from_report;
        JSON_EACH (setting, settings) {
            scenarios[i].seeded |= has_placeholder(json_string_value(setting), "seed");
            scenarios[i].exploring |= (uint64_t)g_str_equal(json_string_value(setting), SETTING_EXPLORE)
                                      << setting_index;
        }
    }
    json_decref(builds);
    problem->scenarios = scenarios;
    problem->switch_count = json_array_size(profile->switches);

    problem->knob_count = json_array_size(profile->knobs);
    struct plan_knob *knobs = g_new0(struct plan_knob, problem->knob_count);
    JSON_EACH (stored, profile->knobs) {
        struct knob knob = knob_decode(stored);
        knobs[stored_index] = (struct plan_knob){knob.low, knob.high, has_placeholder(knob.setting, "low")};
    }
    problem->knobs = knobs;
}

static void fill_placeholder(GString *setting, const char *name, uint64_t value)
{
    char placeholder[16], digits[24];
    for (int hex = 0; hex <= 1; hex++) {
        g_snprintf(placeholder, sizeof placeholder, hex ? "{%s:x}" : "{%s}", name);
        g_snprintf(digits, sizeof digits, hex ? "%" PRIx64 : "%" PRIu64, value);
        g_string_replace(setting, placeholder, digits, 0);
    }
}

static void add_filled(json_t *settings, const struct profile *profile, const char *template,
                       const struct plan_variant *variant)
{
    GString *setting = g_string_new(template);
    /* Runtimes take 0 to mean "off" or "choose one", and some read a signed number. */
    fill_placeholder(setting, "seed", MAX(variant->seed & INT32_MAX, 1));
    fill_placeholder(setting, "low", variant->knob_low);
    fill_placeholder(setting, "high", variant->knob_high);
    setting_add(settings, profile, setting->str);
    g_string_free(setting, TRUE);
}

json_t *profile_settings(const struct profile *profile, const struct plan_variant *variant)
{
    json_t *settings = json_array();
    struct scenario scenario = scenario_at(profile, variant->scenario);
    JSON_EACH (setting, scenario.settings)
        if (!(variant->dropped >> setting_index & 1) &&
            !(variant->pauses && pause_is_setting(json_string_value(setting))))
            add_filled(settings, profile, json_string_value(setting), variant);
    pause_set_add_settings(settings, variant->pauses);
    if (variant->explores)
        setting_add(settings, profile, SETTING_EXPLORE);
    JSON_EACH (setting, profile->switches)
        if (variant->switches >> setting_index & 1)
            add_filled(settings, profile, json_string_value(setting), variant);
    const json_t *knob = json_array_get(profile->knobs, variant->knob);
    if (knob)
        add_filled(settings, profile, knob_decode(knob).setting, variant);
    return settings;
}
