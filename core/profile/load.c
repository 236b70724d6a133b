/* Turns a profile as people write it into its stored form. */
#include <string.h>

#include "core/asset.h"
#include "core/document/document.h"
#include "core/profile/profile.h"
#include "core/profile/setting.h"

static const char builtin_folder[] = "config/profiles/";
static const char builtin_suffix[] = ".yaml";

/* The keys of schema/profile.schema.json. */
struct written_profile {
    const char *extends;
    json_t *only, *runtime, *lists, *accepts, *switches, *knobs;
    json_t *scenarios, *spare; /* of struct written_scenario, by name */
};

struct written_scenario {
    json_t *with, *env, *options, *build, *host;
};

static const struct field written_profile_fields[] =
    FIELDS(struct written_profile, extends, only, runtime, lists, accepts, switches, knobs, scenarios, spare);

static const struct field written_scenario_fields[] =
    FIELDS(struct written_scenario, with, env, options, build, host);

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

static json_t *find_scenario(const struct profile *profile, const char *name)
{
    const json_t *groups[] = {profile->scenarios, profile->spare};
    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++)
        JSON_EACH (scenario, groups[i])
            if (strcmp(scenario_decode(scenario).name, name) == 0)
                return scenario;
    return NULL;
}

static void remove_scenario(json_t *scenarios, const char *name)
{
    for (size_t i = json_array_size(scenarios); i-- > 0;)
        if (strcmp(scenario_decode(json_array_get(scenarios, i)).name, name) == 0)
            json_array_remove(scenarios, i);
}

static void add_all(json_t *settings, const struct profile *profile, const json_t *more)
{
    JSON_EACH (setting, more)
        setting_add(settings, profile, json_string_value(setting));
}

static void add_pairs(json_t *settings, const struct profile *profile, const char *prefix, json_t *pairs)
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

static int check_setting(const struct profile *profile, const char *setting, struct error *err)
{
    const struct runtime *runtime = &profile->runtime;
    if (*setting == '-' && !runtime->variable && !runtime->programs)
        return error_set(err, ERR_INPUT,
                         "nothing says how %s reaches the program; add 'extends' with a built-in profile, or "
                         "'runtime' with a variable or programs",
                         setting);
    return 0;
}

static int check_settings(const struct profile *profile, const json_t *settings, int most, struct error *err)
{
    if (json_array_size(settings) > (size_t)most)
        return error_set(err, ERR_INPUT, "more than %d settings", most);
    JSON_EACH (setting, settings)
        if (check_setting(profile, json_string_value(setting), err) < 0)
            return -1;
    return 0;
}

static int fill_settings(json_t *settings, const struct profile *profile, const json_t *object,
                         struct error *err)
{
    struct written_scenario written = {0};
    record_decode(&written, written_scenario_fields, object);
    JSON_EACH (name, written.with) {
        const json_t *earlier = find_scenario(profile, json_string_value(name));
        if (!earlier)
            return error_set(err, ERR_INPUT, "no earlier scenario is called '%s'", json_string_value(name));
        add_all(settings, profile, scenario_decode(earlier).settings);
    }
    add_pairs(settings, profile, "", written.env);
    add_all(settings, profile, written.options);
    add_pairs(settings, profile, SETTING_BUILD, written.build);
    add_pairs(settings, profile, SETTING_HOST, written.host);
    return check_settings(profile, settings, PLAN_MAX_SETTINGS, err);
}

static int add_scenarios(struct profile *profile, json_t *group, const char *key, json_t *by_name,
                         struct error *err)
{
    enum { MAX_SCENARIOS = 1000 };
    const char *name;
    json_t *written;
    if (json_object_size(by_name) > MAX_SCENARIOS)
        return error_set(err, ERR_TOO_LARGE, "%s: more than %d", key, MAX_SCENARIOS);
    json_object_foreach (by_name, name, written) {
        json_t *settings = json_array();
        if (fill_settings(settings, profile, written, err) < 0) {
            json_decref(settings);
            return error_wrap(err, "scenario %s", name);
        }
        remove_scenario(profile->scenarios, name);
        remove_scenario(profile->spare, name);
        json_array_append_new(group, record_encode(&(struct scenario){name, settings}, scenario_fields));
        json_decref(settings);
    }
    return 0;
}

static int keep_only(struct profile *profile, const json_t *names, struct error *err)
{
    json_t *scenarios = profile->scenarios, *spare = profile->spare;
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

static int check_knobs(const struct profile *profile, struct error *err)
{
    JSON_EACH (stored, profile->knobs) {
        struct knob knob = knob_decode(stored);
        if (knob.low >= knob.high)
            return error_set(err, ERR_INPUT, "knob %s: low must be less than high", knob.setting);
        if (check_setting(profile, knob.setting, err) < 0)
            return -1;
    }
    return 0;
}

static int extend(json_t *stored, const struct written_profile *written, struct error *err)
{
    json_object_update_recursive(json_object_get(stored, "runtime"), written->runtime);
    struct profile profile = profile_decode(stored);
    json_object_update(profile.lists, written->lists);
    json_array_extend(profile.accepts, written->accepts);
    json_array_extend(profile.switches, written->switches);
    json_array_extend(profile.knobs, written->knobs);
    if (add_scenarios(&profile, profile.scenarios, "scenarios", written->scenarios, err) < 0 ||
        add_scenarios(&profile, profile.spare, "spare", written->spare, err) < 0 ||
        (written->only && keep_only(&profile, written->only, err) < 0))
        return -1;
    if (check_settings(&profile, profile.switches, PLAN_MAX_SWITCHES, err) < 0)
        return error_wrap(err, "switches");
    return check_knobs(&profile, err);
}

/* What a profile that extends no other starts from. */
static int load_base(json_t **out, struct error *err)
{
    const struct asset *asset = asset_find("config/harnesses.yaml");
    json_t *document;
    if (document_load(&document, asset->path, asset->text, asset->end - asset->text, "profile.schema.json",
                      err) < 0)
        return -1;
    *out = profile_plain();
    json_object_update(*out, document);
    json_decref(document);
    return 0;
}

int profile_parse(json_t **out, const char *file_name, const char *text, size_t size, struct error *err)
{
    json_t *document, *profile = NULL;
    if (document_load(&document, file_name, text, size, "profile.schema.json", err) < 0)
        return -1;
    struct written_profile written = {0};
    record_decode(&written, written_profile_fields, document);
    int rc = written.extends ? profile_builtin(&profile, written.extends, err) : load_base(&profile, err);
    if (rc == 0)
        rc = extend(profile, &written, err);
    json_decref(document);
    if (rc < 0) {
        json_decref(profile);
        err->code = err->code == ERR_NOT_FOUND ? ERR_INPUT : err->code;
        return error_wrap(err, "%s", file_name);
    }
    *out = profile;
    return 0;
}
