#include "daemon/hunts/recipe.h"

#include <glib.h>
#include <inttypes.h>
#include <string.h>

#include "core/profile/profile.h"
#include "daemon/common/config/secrets.h"
#include "daemon/hunts/shell_line.h"

static const double DEFAULT_RUN_TIMEOUT_S = 600, DEFAULT_BUILD_TIMEOUT_S = 4 * 3600;

static const struct field recipe_fields[] = {
    FIELD_RECORD(struct recipe, source, job_source_fields),
    FIELD_RECORD(struct recipe, build, job_build_fields),
    FIELD_RECORD(struct recipe, test, job_test_fields),
    FIELD(struct recipe, scenario),
    FIELD(struct recipe, stress),
    FIELD(struct recipe, seen_at),
    {0},
};

struct recipe recipe_decode(const json_t *object)
{
    struct recipe recipe = {0};
    record_decode(&recipe, recipe_fields, object);
    return recipe;
}

json_t *recipe_encode(const struct recipe *recipe)
{
    struct recipe visible = *recipe;
    visible.source = (struct job_source){.folder = recipe->source.folder,
                                         .carry = recipe->source.carry,
                                         .patch_file = recipe->source.patch_file};
    json_t *object = record_encode(&visible, recipe_fields), *shown = secrets_withhold(object);
    json_decref(object);
    return shown;
}

json_t *recipe_settings(const struct hunt_spec *spec, const struct plan_variant *variant)
{
    json_t *stress = json_array(), *settings = profile_settings(spec->profile, variant);
    json_array_extend(stress, spec->stress);
    json_array_extend(stress, settings);
    json_decref(settings);
    return stress;
}

/* A copy of record's JSON, laid over defaults, which it takes. */
static json_t *with_defaults(const void *record, const struct field *fields, json_t *defaults)
{
    json_t *object = record_encode(record, fields);
    json_object_update_new(defaults, json_deep_copy(object));
    json_decref(object);
    return defaults;
}

struct recipe recipe_make(const struct hunt_spec *spec, const struct plan_variant *variant)
{
    struct job_test chosen = spec->test;
    if (variant->neighbours)
        chosen.argv = spec->neighbours;
    json_t *build = with_defaults(&spec->build, job_build_fields,
                                  json_pack("{s:{},s:f}", "env", "timeout_s", DEFAULT_BUILD_TIMEOUT_S));
    json_t *test = with_defaults(
        &chosen, job_test_fields,
        json_pack("{s:{},s:f,s:[i]}", "env", "timeout_s", DEFAULT_RUN_TIMEOUT_S, "pass_codes", 0));
    json_t *settings = profile_settings(spec->profile, variant);
    profile_apply(build, test, spec->profile, settings);
    json_decref(settings);

    const char *scenario = profile_scenario_name(spec->profile, variant->scenario);
    struct recipe recipe = {.source = spec->source,
                            .scenario = scenario ? scenario : spec->scenario,
                            .stress = recipe_settings(spec, variant)};
    recipe.storage = json_pack("[o,o,o]", build, test, recipe.stress);
    record_decode(&recipe.build, job_build_fields, build);
    record_decode(&recipe.test, job_test_fields, test);
    return recipe;
}

void recipe_clear(struct recipe *recipe)
{
    json_decref(recipe->storage);
    *recipe = (struct recipe){0};
}

json_t *recipe_stress(const json_t *object, const struct plan_variant *variant)
{
    struct hunt_spec spec = hunt_spec_decode(json_incref((json_t *)object));
    json_t *stress = recipe_settings(&spec, variant);
    hunt_spec_clear(&spec);
    return stress;
}

json_t *recipe_for(const json_t *object, const struct plan_variant *variant)
{
    struct hunt_spec spec = hunt_spec_decode(json_incref((json_t *)object));
    struct recipe recipe = recipe_make(&spec, variant);
    json_t *made = record_encode(&recipe, recipe_fields);
    json_object_del(made, "seen_at");
    recipe_clear(&recipe);
    hunt_spec_clear(&spec);
    return made;
}

json_t *recipe_to_show(const json_t *spec, const struct plan_variant *variant)
{
    json_t *made = recipe_for(spec, variant);
    struct recipe recipe = recipe_decode(made);
    json_t *shown = recipe_encode(&recipe);
    json_decref(made);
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
