/* Turns a profile as people write it into the form that is stored: "scenarios" and "spare" become arrays of
 * {"name", "settings"}, because a scenario's index must survive a store that sorts keys. */
#include <string.h>

#include "core/asset.h"
#include "core/document/document.h"
#include "core/profile/profile.h"
#include "core/profile/setting.h"

static const char builtin_folder[] = "config/profiles/";
static const char builtin_suffix[] = ".yaml";

json_t *profile_plain(void)
{
    return json_pack("{s[]s[]s[]s[]s[]s{}s{}}", "scenarios", "spare", "switches", "knobs", "accepts", "lists",
                     "runtime");
}

int profile_builtin(json_t **out, const char *name, struct error *err)
{
    char *path = g_strconcat(builtin_folder, name, builtin_suffix, NULL);
    const struct asset *asset = asset_find(path);
    g_free(path);
    if (asset)
        return profile_parse(out, asset->path, asset->text, asset->end - asset->text, err);

    GString *names = g_string_new(NULL);
    while ((asset = asset_next(asset, builtin_folder))) {
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", asset->path + strlen(builtin_folder));
        g_string_truncate(names, names->len - strlen(builtin_suffix));
    }
    error_format(err, ERR_NOT_FOUND, "no built-in profile is called '%s'; there are: %s", name, names->str);
    g_string_free(names, TRUE);
    return -1;
}

static json_t *find_scenario(const json_t *profile, const char *name)
{
    static const char *const groups[] = {"scenarios", "spare"};
    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++)
        JSON_EACH (scenario, json_object_get(profile, groups[i]))
            if (strcmp(json_get_text(scenario, "name", ""), name) == 0)
                return scenario;
    return NULL;
}

static void remove_scenario(json_t *scenarios, const char *name)
{
    for (size_t i = json_array_size(scenarios); i-- > 0;)
        if (strcmp(json_get_text(json_array_get(scenarios, i), "name", ""), name) == 0)
            json_array_remove(scenarios, i);
}

static void add_all(json_t *settings, const json_t *profile, const json_t *more)
{
    JSON_EACH (setting, more)
        setting_add(settings, profile, json_string_value(setting));
}

static void add_pairs(json_t *settings, const json_t *profile, const char *prefix, json_t *pairs)
{
    const char *name;
    json_t *value;
    json_object_foreach (pairs, name, value) {
        char *text = json_plain_text(value);
        char *setting = g_strconcat(prefix, name, "=", text, NULL);
        if (!json_is_false(value))
            setting_add(settings, profile, setting);
        g_free(setting);
        g_free(text);
    }
}

static int check_setting(const json_t *profile, const char *setting, struct error *err)
{
    const json_t *runtime = json_object_get(profile, "runtime");
    if (*setting == '-' && !json_object_get(runtime, "variable") && !json_object_get(runtime, "programs"))
        return error_set(err, ERR_INPUT,
                         "nothing says how %s reaches the program; add 'extends' with a built-in profile, or "
                         "'runtime' with a variable or programs",
                         setting);
    return 0;
}

static int check_settings(const json_t *profile, const json_t *settings, int most, struct error *err)
{
    if (json_array_size(settings) > (size_t)most)
        return error_set(err, ERR_INPUT, "more than %d settings", most);
    JSON_EACH (setting, settings)
        if (check_setting(profile, json_string_value(setting), err) < 0)
            return -1;
    return 0;
}

static int fill_settings(json_t *settings, const json_t *profile, const json_t *written, struct error *err)
{
    JSON_EACH (name, json_object_get(written, "with")) {
        const json_t *earlier = find_scenario(profile, json_string_value(name));
        if (!earlier)
            return error_set(err, ERR_INPUT, "no earlier scenario is called '%s'", json_string_value(name));
        add_all(settings, profile, json_object_get(earlier, "settings"));
    }
    add_pairs(settings, profile, "", json_object_get(written, "env"));
    add_all(settings, profile, json_object_get(written, "options"));
    add_pairs(settings, profile, SETTING_BUILD, json_object_get(written, "build"));
    add_pairs(settings, profile, SETTING_HOST, json_object_get(written, "host"));
    return check_settings(profile, settings, PLAN_MAX_SETTINGS, err);
}

static int add_scenarios(json_t *profile, const json_t *document, const char *group, struct error *err)
{
    enum { MAX_SCENARIOS = 1000 };
    const char *name;
    json_t *written;
    if (json_object_size(json_object_get(document, group)) > MAX_SCENARIOS)
        return error_set(err, ERR_TOO_LARGE, "%s: more than %d", group, MAX_SCENARIOS);
    json_object_foreach (json_object_get(document, group), name, written) {
        json_t *settings = json_array();
        if (fill_settings(settings, profile, written, err) < 0) {
            json_decref(settings);
            return error_wrap(err, "scenario %s", name);
        }
        remove_scenario(json_object_get(profile, "scenarios"), name);
        remove_scenario(json_object_get(profile, "spare"), name);
        json_array_append_new(json_object_get(profile, group),
                              json_pack("{ssso}", "name", name, "settings", settings));
    }
    return 0;
}

static int keep_only(json_t *profile, const json_t *names, struct error *err)
{
    json_t *scenarios = json_object_get(profile, "scenarios"), *spare = json_object_get(profile, "spare");
    json_array_extend(spare, scenarios);
    json_array_clear(scenarios);
    JSON_EACH (name, names) {
        json_t *scenario = json_incref(find_scenario(profile, json_string_value(name)));
        if (!scenario)
            return error_set(err, ERR_INPUT, "only: no scenario is called '%s'", json_string_value(name));
        remove_scenario(scenarios, json_string_value(name));
        remove_scenario(spare, json_string_value(name));
        json_array_append_new(scenarios, scenario);
    }
    return 0;
}

static int check_knobs(const json_t *profile, struct error *err)
{
    JSON_EACH (knob, json_object_get(profile, "knobs")) {
        const char *setting = json_get_text(knob, "setting", "");
        if (json_get_int(knob, "low", 0) >= json_get_int(knob, "high", 0))
            return error_set(err, ERR_INPUT, "knob %s: low must be less than high", setting);
        if (check_setting(profile, setting, err) < 0)
            return -1;
    }
    return 0;
}

static int extend(json_t *profile, const json_t *document, struct error *err)
{
    static const char *const inherited[] = {"runtime", "lists", "accepts", "switches", "knobs"};
    for (size_t i = 0; i < G_N_ELEMENTS(inherited); i++) {
        json_t *own = json_object_get(document, inherited[i]), *all = json_object_get(profile, inherited[i]);
        if (json_is_array(own))
            json_array_extend(all, own);
        else if (own)
            json_object_update(all, own);
    }
    const json_t *only = json_object_get(document, "only");
    if (add_scenarios(profile, document, "scenarios", err) < 0 ||
        add_scenarios(profile, document, "spare", err) < 0 || (only && keep_only(profile, only, err) < 0))
        return -1;
    if (check_settings(profile, json_object_get(profile, "switches"), PLAN_MAX_SWITCHES, err) < 0)
        return error_wrap(err, "switches");
    return check_knobs(profile, err);
}

int profile_parse(json_t **out, const char *file_name, const char *text, size_t size, struct error *err)
{
    json_t *document, *profile = NULL;
    if (document_load(&document, file_name, text, size, "profile.schema.json", err) < 0)
        return -1;
    const char *base = json_get_text(document, "extends", NULL);
    if (!base)
        profile = profile_plain();
    int rc = base && profile_builtin(&profile, base, err) < 0 ? -1 : extend(profile, document, err);
    json_decref(document);
    if (rc < 0) {
        json_decref(profile);
        err->code = err->code == ERR_NOT_FOUND ? ERR_INPUT : err->code;
        return error_wrap(err, "%s", file_name);
    }
    *out = profile;
    return 0;
}
