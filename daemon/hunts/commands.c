#include "daemon/hunts/commands.h"

#include <string.h>

#include "base/platform.h"
#include "core/signature/redact.h"

#define TEST_PLACEHOLDER "{test}"

/* Gives each named group of a pattern that matches text a variable, unless it has one. */
static void add_groups(json_t *variables, const char *pattern, const char *text)
{
    if (!pattern)
        return;
    GRegex *regex = g_regex_new(pattern, 0, 0, NULL);
    GMatchInfo *match, *group;
    g_regex_match(regex, text, 0, &match);
    /* GRegex cannot list a pattern's names, so they are read from its text. */
    GRegex *finder = g_regex_new("\\(\\?P?<([A-Za-z_]\\w*)>", 0, 0, NULL);
    for (g_regex_match(finder, pattern, 0, &group); g_match_info_matches(group);
         g_match_info_next(group, NULL)) {
        char *name = g_match_info_fetch(group, 1);
        char *value = g_match_info_fetch_named(match, name);
        char *variable = g_strconcat("HEISEN_MATCH_", name, NULL);
        if (!json_object_get(variables, variable))
            json_object_set_new(variables, variable, json_text(value ? value : ""));
        g_free(variable);
        g_free(value);
        g_free(name);
    }
    g_match_info_free(group);
    g_regex_unref(finder);
    g_match_info_free(match);
    g_regex_unref(regex);
}

/* Fills what is not set yet from layer. env takes the variables that it lacks. */
static void inherit(struct project_commands *own, json_t *env, const struct project_commands *layer)
{
#define INHERIT(member) own->member = own->member ? own->member : layer->member
    INHERIT(build), INHERIT(test), INHERIT(neighbours), INHERIT(list_tests), INHERIT(stress), INHERIT(folder);
    INHERIT(pass_codes), INHERIT(collect), INHERIT(outputs), INHERIT(build_on), INHERIT(labels);
#undef INHERIT
    own->timeout_s = own->timeout_s >= 0 ? own->timeout_s : layer->timeout_s;
    own->build_timeout_s = own->build_timeout_s >= 0 ? own->build_timeout_s : layer->build_timeout_s;
    json_object_update_missing(env, (json_t *)layer->env);
}

/* For each setting, and each variable of env, the first matching rule that has it wins; the project comes last. */
static struct project_commands merge_rules(json_t *env, json_t *variables, const struct project *project,
                                           const struct test_names *names)
{
    struct project_commands merged = {
        .env = env, .timeout_s = DURATION_UNSET, .build_timeout_s = DURATION_UNSET};
    ARRAY_EACH (const struct project_rule, rule, project->rules)
        if (project_rule_matches(rule, names)) {
            add_groups(variables, rule->match.job, names->job);
            add_groups(variables, rule->match.test, names->test);
            add_groups(variables, rule->match.platform, names->platform);
            inherit(&merged, env, &rule->commands);
        }
    inherit(&merged, env, &project->commands);
    return merged;
}

/* Even as an argument, a name from a report must not become an option (-x, +x), a file of options (@x) or a path out of
 * the checkout, nor ask for a secret when it is replayed. */
static bool is_plain_name(const char *name, bool may_start_with_slash)
{
    return (*name != '/' || may_start_with_slash) && !strstr(name, SECRET_PLACEHOLDER) &&
           !g_regex_match_simple("^\\s*[-+@\\\\]|^\\s+/|(^|[/\\\\])\\.\\.([/\\\\]|$)|[\\x00-\\x1f]", name, 0,
                                 0);
}

/* A rule for names that start with a slash, such as Bazel's //shop:till_test, shows that they are not paths. */
static bool expects_slash(const struct project *project, const struct test_names *names)
{
    ARRAY_EACH (const struct project_rule, rule, project->rules)
        if (rule->match.test && g_str_has_prefix(rule->match.test, "^/") && project_rule_matches(rule, names))
            return true;
    return false;
}

static void add_name_variables(json_t *variables, const struct test_names *names)
{
    char *path = g_strdelimit(g_strdup(names->test ? names->test : ""), "\\", '/');
    json_object_set_new(variables, "HEISEN_TEST", json_text(names->test ? names->test : ""));
    json_object_set_new(variables, "HEISEN_TEST_PATH", json_text(path));
    g_free(path);
}

json_t *commands_platform_variables(const char *name)
{
    struct platform platform = {0};
    struct error ignored;
    platform_parse(&platform, name, &ignored);
    return json_pack("{s:s,s:s?,s:s}", "HEISEN_PLATFORM", name, "HEISEN_ARCH", platform.arch,
                     "HEISEN_FLAVOUR", platform.flavour);
}

static json_t *make_argv(const json_t *command, const char *test)
{
    if (!command)
        return NULL;
    if (json_array_size(command) == 1)
        return json_pack("[s,s,O,s*,s*]", "sh", "-c", json_array_get(command, 0), test ? "sh" : NULL, test);
    json_t *argv = json_array();
    JSON_EACH (word, command) {
        bool is_name = strcmp(json_string_value(word), TEST_PLACEHOLDER) == 0;
        if (!is_name || test)
            json_array_append_new(argv, is_name ? json_text(test) : json_incref(word));
    }
    return argv;
}

static json_t *keep_copy(struct hunt_spec *spec, const json_t *value)
{
    return hunt_spec_keep(spec, json_deep_copy(value));
}

/* A build sees only the names that its line mentions, so that tests share builds wherever they can. */
static void fill_build(struct hunt_spec *spec, const struct project_commands *merged, json_t *variables)
{
    spec->build = (struct job_build){.command = hunt_spec_copy(spec, merged->build),
                                     .env = keep_copy(spec, merged->env),
                                     .timeout_s = merged->build_timeout_s,
                                     .outputs = keep_copy(spec, merged->outputs)};
    const char *name;
    json_t *value;
    json_object_foreach (variables, name, value)
        if (merged->build && strstr(merged->build, name))
            json_object_set(spec->build.env, name, value);
}

static void fill_test(struct hunt_spec *spec, const struct project_commands *merged, json_t *variables,
                      const char *test)
{
    spec->test = (struct job_test){.argv = hunt_spec_keep(spec, make_argv(merged->test, test)),
                                   .env = keep_copy(spec, merged->env),
                                   .timeout_s = merged->timeout_s,
                                   .pass_codes = keep_copy(spec, merged->pass_codes),
                                   .collect = keep_copy(spec, merged->collect)};
    json_object_update(spec->test.env, variables);
    spec->neighbours = hunt_spec_keep(spec, make_argv(merged->neighbours, test));
    spec->test.list = hunt_spec_keep(spec, make_argv(merged->list_tests, test));
}

static json_t *list_companions(const struct project *project)
{
    json_t *list = json_array();
    ARRAY_EACH (const struct project_part, part, project->parts)
        if (part->repository)
            json_array_append_new(list, record_encode(&(struct job_companion){part->name, part->repository,
                                                                              (json_t *)part->branches},
                                                      job_companion_fields));
    json_t *copy = json_array_size(list) ? json_deep_copy(list) : NULL;
    json_decref(list);
    return copy;
}

static int check_names(json_t *variables, bool may_start_with_slash, struct error *err)
{
    const char *name;
    json_t *value;
    json_object_foreach (variables, name, value) {
        const char *text = json_string_value(value);
        if (!is_plain_name(text, may_start_with_slash))
            return error_set(
                err, ERR_INPUT, "'%s' could act as an option or a path outside the checkout%s", text,
                is_plain_name(text, true) ? "; a rule whose 'test' pattern starts with ^/ allows it" : "");
    }
    return 0;
}

/* The shell splits a variable that has no quotes into words. */
static bool splits_names(const char *line)
{
    static const char unquoted[] =
        "(?s)(?:\\\\.|'[^']*'|\"(?:\\\\.|[^\"\\\\])*+\"|(?<!\\S)\\w+=[^\\s\"']*)(*SKIP)(*FAIL)|"
        "\\$\\{?(?:[1@*]|HEISEN_(?:TEST(?!S)|MATCH))";
    return line && g_regex_match_simple(unquoted, line, 0, 0);
}

static const char *shell_line_of(const json_t *command)
{
    return json_array_size(command) == 1 ? json_string_value(json_array_get(command, 0)) : NULL;
}

static int check_words(json_t *variables, const struct project_commands *merged, struct error *err)
{
    const char *name;
    json_t *value;
    json_object_foreach (variables, name, value)
        if (g_regex_match_simple(" [-+@/]| \\.\\.([/ ]|$)", json_string_value(value), 0, 0) &&
            (splits_names(merged->build) || splits_names(shell_line_of(merged->test)) ||
             splits_names(shell_line_of(merged->neighbours)) ||
             splits_names(shell_line_of(merged->list_tests))))
            return error_set(
                err, ERR_INPUT,
                "a word of '%s' could act as an option or a path: put the command's variables in double quotes",
                json_string_value(value));
    return 0;
}

static int check_usable(const struct project *project, const struct project_commands *merged,
                        const struct test_names *names, struct error *err)
{
    if (!project->repository)
        return error_set(err, ERR_INPUT, "the project's configuration has no 'repository'");
    if (!merged->test)
        return error_set(err, ERR_INPUT,
                         "the configuration has no 'test' command for the test '%s' of the job '%s'",
                         names->test ? names->test : "", names->job ? names->job : "");
    return 0;
}

int commands_resolve(struct hunt_spec *spec, const struct config *config, const struct project *project,
                     const struct test_names *names, struct error *err)
{
    json_t *env = json_object(), *variables = json_object();
    struct project_commands merged = merge_rules(env, variables, project, names);
    add_name_variables(variables, names);
    json_object_update_new(env, commands_platform_variables(names->platform));
    int rc = check_names(variables, expects_slash(project, names), err) < 0 ||
                     check_words(variables, &merged, err) < 0
                 ? -1
                 : check_usable(project, &merged, names, err);
    if (rc == 0) {
        *spec = hunt_spec_decode(NULL);
        spec->source = (struct job_source){.repository = hunt_spec_copy(spec, project->repository),
                                           .branches = keep_copy(spec, project->branches),
                                           .folder = hunt_spec_copy(spec, merged.folder),
                                           .companions = hunt_spec_keep(spec, list_companions(project))};
        fill_build(spec, &merged, variables);
        fill_test(spec, &merged, variables, names->test);
        spec->profile = profile_decode(hunt_spec_keep(spec, config_copy_profile(config, merged.stress)));
        spec->adds_stress = !merged.stress;
        spec->labels = keep_copy(spec, merged.labels);
        spec->build_on = hunt_spec_copy(spec, merged.build_on);
        spec->test_name = hunt_spec_copy(spec, names->test);
        spec->job_name = hunt_spec_copy(spec, names->job);
    }
    json_decref(variables);
    json_decref(env);
    return rc;
}
