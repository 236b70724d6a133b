/* A profile as the planner sees it, and the planner's variants as settings. */
#include <inttypes.h>
#include <string.h>

#include "core/profile/profile.h"
#include "core/profile/setting.h"

/* NULL for scenario 0. */
static const json_t *scenario_at(const json_t *profile, int index)
{
    return index > 0 ? json_array_get(json_object_get(profile, "scenarios"), index - 1) : NULL;
}

const char *profile_scenario_name(const json_t *profile, int scenario)
{
    return json_get_text(scenario_at(profile, scenario), "name", NULL);
}

int profile_scenario_index(const json_t *profile, const char *name)
{
    for (int index = 1; scenario_at(profile, index); index++)
        if (g_strcmp0(profile_scenario_name(profile, index), name) == 0)
            return index;
    return PLAN_NONE;
}

/* builds holds each set of build settings seen so far. */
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

void profile_describe(struct plan_problem *problem, const json_t *profile)
{
    problem->scenario_count = 1 + json_array_size(json_object_get(profile, "scenarios"));
    struct plan_scenario *scenarios = g_new0(struct plan_scenario, problem->scenario_count);
    json_t *builds = json_array();
    for (int i = 0; i < problem->scenario_count; i++) {
        const json_t *settings = json_object_get(scenario_at(profile, i), "settings");
        scenarios[i].setting_count = json_array_size(settings);
        scenarios[i].build = build_number(builds, settings);
        scenarios[i].from_report = json_get_bool(scenario_at(profile, i), "from_report");
        JSON_EACH (setting, settings)
            scenarios[i].seeded |= has_placeholder(json_string_value(setting), "seed");
    }
    json_decref(builds);
    problem->scenarios = scenarios;
    problem->switch_count = json_array_size(json_object_get(profile, "switches"));

    problem->knob_count = json_array_size(json_object_get(profile, "knobs"));
    struct plan_knob *knobs = g_new0(struct plan_knob, problem->knob_count);
    JSON_EACH (knob, json_object_get(profile, "knobs"))
        knobs[knob_index] = (struct plan_knob){json_get_int(knob, "low", 0), json_get_int(knob, "high", 0),
                                               has_placeholder(json_get_text(knob, "setting", ""), "low")};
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

static void add_filled(json_t *settings, const json_t *profile, const json_t *template,
                       const struct plan_variant *variant)
{
    GString *setting = g_string_new(json_string_value(template));
    /* Runtimes take 0 to mean "off" or "choose one", and some read a signed number. */
    fill_placeholder(setting, "seed", MAX(variant->seed & INT32_MAX, 1));
    fill_placeholder(setting, "low", variant->knob_low);
    fill_placeholder(setting, "high", variant->knob_high);
    setting_add(settings, profile, setting->str);
    g_string_free(setting, TRUE);
}

json_t *profile_settings(const json_t *profile, const struct plan_variant *variant)
{
    json_t *settings = json_array();
    JSON_EACH (setting, json_object_get(scenario_at(profile, variant->scenario), "settings"))
        if (!(variant->dropped >> setting_index & 1))
            add_filled(settings, profile, setting, variant);
    JSON_EACH (setting, json_object_get(profile, "switches"))
        if (variant->switches >> setting_index & 1)
            add_filled(settings, profile, setting, variant);
    const json_t *knob = json_array_get(json_object_get(profile, "knobs"), variant->knob);
    if (knob)
        add_filled(settings, profile, json_object_get(knob, "setting"), variant);
    return settings;
}
