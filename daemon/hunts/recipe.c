#include "daemon/hunts/recipe.h"

#include <glib.h>
#include <inttypes.h>
#include <string.h>

#include "core/profile/profile.h"
#include "daemon/common/config/secrets.h"
#include "daemon/hunts/shell_line.h"

static const double DEFAULT_RUN_TIMEOUT_S = 600, DEFAULT_BUILD_TIMEOUT_S = 4 * 3600;

/* Takes defaults. */
static json_t *with_defaults(const json_t *object, json_t *defaults)
{
    json_t *copy = json_deep_copy(object);
    json_object_update(defaults, copy);
    json_decref(copy);
    return defaults;
}

json_t *recipe_stress(const json_t *spec, const struct plan_variant *variant)
{
    json_t *stress = json_array();
    json_t *settings = profile_settings(json_object_get(spec, "profile"), variant);
    json_array_extend(stress, json_object_get(spec, "stress"));
    json_array_extend(stress, settings);
    json_decref(settings);
    return stress;
}

json_t *recipe_for(const json_t *spec, const struct plan_variant *variant)
{
    const json_t *profile = json_object_get(spec, "profile");
    json_t *stress = profile_settings(profile, variant);
    json_t *build = with_defaults(json_object_get(spec, "build"),
                                  json_pack("{s:{},s:f}", "env", "timeout_s", DEFAULT_BUILD_TIMEOUT_S));
    json_t *test =
        with_defaults(json_object_get(spec, "test"), json_pack("{s:{},s:f,s:[i]}", "env", "timeout_s",
                                                               DEFAULT_RUN_TIMEOUT_S, "pass_codes", 0));
    if (variant->neighbours)
        json_object_set_new(test, "argv", json_deep_copy(json_object_get(spec, "neighbours")));
    profile_apply(build, test, profile, stress);
    json_decref(stress);
    const char *scenario = profile_scenario_name(profile, variant->scenario);
    return json_pack("{s:o,s:o,s:o,s:s?,s:o}", "source", json_deep_copy(json_object_get(spec, "source")),
                     "build", build, "test", test, "scenario",
                     scenario ? scenario : json_get_text(spec, "scenario", NULL), "stress",
                     recipe_stress(spec, variant));
}

json_t *recipe_to_show(const json_t *spec, const struct plan_variant *variant)
{
    json_t *recipe = recipe_for(spec, variant);
    const json_t *source = json_object_get(recipe, "source");
    json_object_set_new(recipe, "source",
                        json_pack("{s:O*,s:O*,s:O*}", "folder", json_object_get(source, "folder"), "carry",
                                  json_object_get(source, "carry"), "patch_file",
                                  json_object_get(source, "patch_file")));
    json_t *shown = secrets_withhold(recipe);
    json_decref(recipe);
    return shown;
}

static void add_word(GString *line, const char *word)
{
    bool plain = *word && !word[strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=.,:/@%")];
    char *quoted = plain ? g_strdup(word) : g_shell_quote(word);
    g_string_append_printf(line, " %s", quoted);
    g_free(quoted);
}

static void add_option(GString *line, const char *option, const char *value)
{
    if (!value)
        return;
    g_string_append_printf(line, " --%s", option);
    add_word(line, value);
}

/* prefix may be NULL. */
static void add_value(GString *line, const char *option, const char *prefix, const json_t *value)
{
    char *text = json_plain_text(value);
    char *pair = prefix ? g_strconcat(prefix, "=", text, NULL) : g_strdup(text);
    add_option(line, option, json_is_null(value) ? prefix : pair);
    g_free(pair);
    g_free(text);
}

/* A local command sets the platform's variables to its own machine's, which has no flavour. */
static bool goes_without_saying(const char *name, const json_t *value, const json_t *pairs)
{
    static const char *const of_platform[] = {"HEISEN_PLATFORM", "HEISEN_ARCH", NULL};
    return (g_str_has_prefix(name, "HEISEN_") && !json_string_length(value)) ||
           (g_strv_contains(of_platform, name) && !*json_get_text(pairs, "HEISEN_FLAVOUR", ""));
}

static void add_pairs(GString *line, const char *option, json_t *pairs)
{
    const char *name;
    json_t *value;
    json_object_foreach (pairs, name, value)
        if (!goes_without_saying(name, value, pairs))
            add_value(line, option, name, value);
}

static void add_test_variables(GString *line, const json_t *test)
{
    json_t *needed = json_object(), *value;
    const char *name;
    json_object_foreach (json_object_get(test, "env"), name, value)
        if (!shell_line_can_drop(test, name))
            json_object_set(needed, name, value);
    add_pairs(line, "env", needed);
    json_decref(needed);
}

static void add_test(GString *line, const json_t *test)
{
    char **words = shell_line_simplify(test);
    for (char **word = words; *word; word++)
        add_word(line, *word);
    g_strfreev(words);
}

char *recipe_command(const json_t *recipe, const char *commit, const struct hit_filter *filter, int64_t runs)
{
    const json_t *source = json_object_get(recipe, "source");
    const json_t *build = json_object_get(recipe, "build"), *test = json_object_get(recipe, "test");
    GString *line = g_string_new("heisen repro");
    add_option(line, "commit", commit ? json_get_text(recipe, "seen_at", commit) : NULL);
    if (commit && *json_get_text(source, "folder", ""))
        add_option(line, "folder", json_get_text(source, "folder", ""));
    JSON_EACH (file, json_object_get(source, "carry"))
        add_option(line, "carry", json_string_value(file));
    add_option(line, "patch", json_get_text(source, "patch_file", NULL));
    add_option(line, "build", json_get_text(build, "command", NULL));
    if (json_get_text(build, "command", NULL))
        add_pairs(line, "build-env", json_object_get(build, "env"));
    add_test_variables(line, test);
    add_pairs(line, "host", json_object_get(test, "host"));
    const json_t *pass_codes = json_object_get(test, "pass_codes");
    JSON_EACH (code, pass_codes)
        if (json_array_size(pass_codes) > 1 || json_integer_value(code) != 0)
            add_value(line, "pass-code", NULL, code);
    if (json_get_real(test, "timeout_s", 0) != DEFAULT_RUN_TIMEOUT_S)
        g_string_append_printf(line, " --timeout %gs", json_get_real(test, "timeout_s", 0));
    JSON_EACH (glob, filter->collected ? json_object_get(test, "collect") : NULL)
        add_option(line, "collect", json_string_value(glob));
    add_option(line, "match", filter->match);
    add_option(line, "signature", filter->signature);
    add_option(line, "test-name", filter->test_name);
    add_option(line, "job-name", filter->job_name);
    if (runs)
        g_string_append_printf(line, " --runs %" PRId64, runs);
    g_string_append(line, " --");
    add_test(line, test);
    return g_string_free(line, FALSE);
}
