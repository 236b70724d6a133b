#include "daemon/hunts/recipe.h"

#include <inttypes.h>
#include <string.h>

#include "base/shell.h"
#include "core/profile/pause.h"
#include "daemon/common/config/secrets.h"
#include "daemon/hunts/neighbours.h"

static const double DEFAULT_RUN_TIMEOUT_S = 600, DEFAULT_BUILD_TIMEOUT_S = 4 * 3600;

static const struct field recipe_fields[] =
    FIELDS(struct recipe, NESTED(source, job_source_fields), NESTED(build, job_build_fields),
           NESTED(test, job_test_fields), scenario, stress, seen_at);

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
                                         .patch_file = recipe->source.patch_file,
                                         .companions = json_deep_copy(recipe->source.companions),
                                         .pins = recipe->source.pins};
    JSON_EACH (companion, visible.source.companions)
        json_object_del(companion, "repository");
    json_t *object = record_encode(&visible, recipe_fields);
    hunt_spec_encode_timeouts(object, recipe->build.timeout_s, recipe->test.timeout_s);
    json_t *shown = secrets_withhold(object);
    json_decref(visible.source.companions);
    json_decref(object);
    return shown;
}

json_t *recipe_settings(const struct hunt_spec *spec, const struct plan_variant *variant)
{
    json_t *stress = json_array(), *settings = profile_settings(&spec->profile, variant);
    JSON_EACH (setting, spec->stress)
        if (!variant->pauses || !g_str_has_prefix(json_string_value(setting), SETTING_PAUSE))
            json_array_append(stress, setting);
    json_array_extend(stress, settings);
    json_decref(settings);
    return stress;
}

/* The hunt's variable goes to the build and the test, and the other pins to the checkout. */
static void apply_pins(struct recipe *recipe, const char *variable, const json_t *pins)
{
    json_t *rest = json_copy((json_t *)pins), *value = variable ? json_object_get(pins, variable) : NULL;
    json_array_append_new(recipe->storage, rest);
    if (value) {
        json_object_set(recipe->build.env, variable, value);
        json_object_set(recipe->test.env, variable, value);
        json_object_del(rest, variable);
    }
    recipe->source.pins = json_object_size(rest) ? rest : NULL;
}

struct recipe recipe_make(const struct hunt_spec *spec, const struct job_setup *setup)
{
    const struct plan_variant *variant = &setup->variant;
    const char *scenario = profile_scenario_name(&spec->profile, variant->scenario);
    struct recipe recipe = {spec->source, spec->build, spec->test, scenario ? scenario : spec->scenario,
                            recipe_settings(spec, variant)};
    json_t *among_others = neighbours_apply(&recipe.test, spec, variant);
    json_t *settings = profile_settings(&spec->profile, variant), *host = json_copy(spec->test.host);
    if (variant->pauses)
        json_object_del(host, "pauses");
    recipe.test.host = host;
    recipe.storage = profile_apply(&recipe.build, &recipe.test, &spec->profile, settings);
    json_decref(host);
    json_decref(settings);
    json_array_append_new(recipe.storage, recipe.stress);
    json_array_append_new(recipe.storage, among_others);
    apply_pins(&recipe, spec->variable, setup->pins);
    if (!recipe.test.pass_codes)
        json_array_append_new(recipe.storage, recipe.test.pass_codes = json_pack("[i]", 0));
    if (recipe.build.timeout_s < 0)
        recipe.build.timeout_s = DEFAULT_BUILD_TIMEOUT_S;
    if (recipe.test.timeout_s < 0) {
        recipe.test.timeout_s = DEFAULT_RUN_TIMEOUT_S;
        recipe.test.learns_timeout = true;
    }
    return recipe;
}

void hunt_spec_use_recipe(struct hunt_spec *spec, const struct recipe *recipe)
{
    spec->source = recipe->source;
    spec->build = recipe->build;
    spec->test = recipe->test;
    spec->scenario = recipe->scenario;
    spec->stress = recipe->stress;
}

void recipe_clear(struct recipe *recipe)
{
    json_decref(recipe->storage);
    *recipe = (struct recipe){0};
}

/* The ways in which a line gets the failing test's name. */
#define NAME_VARIABLE "\\$(1|HEISEN_(?:TEST|TEST_PATH|MATCH_\\w+)\\b)"
#define SHELL_WORD "(?:\\.|cd|command|eval|exec|exit|export|set|source|time|ulimit)(?: |\\z)"
#define QUOTED "\"(?:[^\"\\\\$`]|" NAME_VARIABLE "|\\$(?=\"))*\""
/* One program, not of the shell's own, with plain or quoted arguments. */
#define SIMPLE_LINE "^(?!" SHELL_WORD ")[\\w./][-\\w./]*(?: (?:[-\\w+=.,:/@%]|" QUOTED ")+)*\\z"

enum { LINE_INDEX = 2 }; /* sh -c LINE */

static const char *word_of(const struct job_test *test, size_t index)
{
    return json_string_value(json_array_get(test->argv, index));
}

/* NULL unless the test is a shell line. */
static const char *line_of(const struct job_test *test)
{
    return g_strcmp0(word_of(test, 0), "sh") == 0 && g_strcmp0(word_of(test, 1), "-c") == 0
               ? word_of(test, LINE_INDEX)
               : NULL;
}

static bool matches(const char *pattern, const char *line)
{
    return line && g_regex_match_simple(pattern, line, 0, 0);
}

/* NULL unless the test is a simple line. */
static char **expand(const struct job_test *test)
{
    if (!matches(SIMPLE_LINE, line_of(test)))
        return NULL;
    char *filled = shell_fill(line_of(test), test, NULL, SHELL_QUOTED);
    char **words = NULL;
    g_shell_parse_argv(filled, NULL, &words, NULL);
    g_free(filled);
    return words;
}

/* The command as a person would type it, with no shell if none is needed. Free with g_strfreev(). */
static char **simplify(const struct job_test *test)
{
    char **words = expand(test);
    if (words)
        return words;
    if (line_of(test) && !matches("\\$\\{?[\\d@*#]|\\b(for|getopts|shift)\\b", line_of(test)))
        return g_strdupv((char *[]){"sh", "-c", (char *)line_of(test), NULL});
    return json_to_strv(test->argv);
}

/* Whether the simplified command can do without a variable. A line that never mentions the test's name keeps them
 * all, since a script that it starts may read them. */
static bool can_drop(const struct job_test *test, const char *variable)
{
    const char *line = line_of(test);
    char *reference = g_strconcat("$", variable, NULL);
    bool is_name = matches("^" NAME_VARIABLE "\\z", reference);
    g_free(reference);
    return is_name && matches(NAME_VARIABLE, line) && (matches(SIMPLE_LINE, line) || !strstr(line, variable));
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
static bool is_implied(const char *name, const json_t *value, const json_t *pairs)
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
        if (!is_implied(name, value, pairs))
            add_value(line, option, name, value);
}

static void add_test_variables(GString *line, const struct job_test *test)
{
    json_t *needed = json_object(), *value;
    const char *name;
    json_object_foreach (test->env, name, value)
        if (!can_drop(test, name))
            json_object_set(needed, name, value);
    add_pairs(line, "env", needed);
    json_decref(needed);
}

static void add_host(GString *line, json_t *host)
{
    json_t *pressure = json_copy(host);
    json_object_del(pressure, "pauses");
    add_pairs(line, "host", pressure);
    json_decref(pressure);
    GArray *pauses =
        record_decode_all(sizeof(struct job_pause), job_pause_fields, json_object_get(host, "pauses"));
    ARRAY_EACH (struct job_pause, pause, pauses) {
        char *text = pause_format(pause), *pair = g_strconcat("pause=", text, NULL);
        add_option(line, "host", pair);
        g_free(pair);
        g_free(text);
    }
    g_array_unref(pauses);
}

static void add_companions(GString *line, const struct job_source *source)
{
    JSON_EACH (item, source->companions) {
        struct job_companion companion = job_companion_decode(item);
        add_value(line, "companion", companion.clone ? companion.clone : companion.path,
                  json_object_get(source->pins, companion.path));
    }
}

char *recipe_command(const struct recipe *recipe, const char *commit, const struct hit_filter *filter,
                     int64_t runs)
{
    const struct job_test *test = &recipe->test;
    const char *folder = recipe->source.folder;
    GString *line = g_string_new("heisen repro");
    add_option(line, "commit", commit && recipe->seen_at ? recipe->seen_at : commit);
    if (commit && folder && *folder)
        add_option(line, "folder", folder);
    add_companions(line, &recipe->source);
    JSON_EACH (file, recipe->source.carry)
        add_option(line, "carry", json_string_value(file));
    add_option(line, "patch", recipe->source.patch_file);
    add_option(line, "build", recipe->build.command);
    if (recipe->build.command)
        add_pairs(line, "build-env", recipe->build.env);
    add_test_variables(line, test);
    add_host(line, test->host);
    JSON_EACH (name, test->tests)
        add_option(line, "select", json_string_value(name));
    JSON_EACH (code, test->pass_codes)
        if (json_array_size(test->pass_codes) > 1 || json_integer_value(code) != 0)
            add_value(line, "pass-code", NULL, code);
    if (!test->learns_timeout)
        g_string_append_printf(line, " --timeout %gs", test->timeout_s);
    JSON_EACH (glob, test->collect)
        add_option(line, "collect", json_string_value(glob));
    add_option(line, "match", filter->match);
    add_option(line, "signature", filter->signature);
    add_option(line, "test-name", filter->test_name);
    add_option(line, "job-name", filter->job_name);
    if (runs)
        g_string_append_printf(line, " --runs %" PRId64, runs);
    g_string_append(line, " --");
    char **words = simplify(test);
    for (char **word = words; *word; word++)
        add_word(line, *word);
    g_strfreev(words);
    return g_string_free(line, FALSE);
}
