#include "daemon/common/config/commands.h"

#include <string.h>

#include "base/platform.h"
#include "core/profile/profile.h"
#include "core/signature/redact.h"

#define TEST_PLACEHOLDER "{test}"

static void add_groups(json_t *variables, const char *pattern, const GMatchInfo *match)
{
    /* GRegex cannot list a pattern's names, so they are read from its text. */
    GRegex *finder = g_regex_new("\\(\\?P?<([A-Za-z_]\\w*)>", 0, 0, NULL);
    GMatchInfo *group;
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
}

static bool condition_holds(const json_t *rule, const char *key, const char *text, json_t *variables)
{
    const char *pattern = json_get_text(json_object_get(rule, "match"), key, NULL);
    if (!pattern || !text)
        return !pattern;
    GRegex *regex = g_regex_new(pattern, 0, 0, NULL);
    GMatchInfo *match;
    bool holds = g_regex_match(regex, text, 0, &match);
    if (holds && variables)
        add_groups(variables, pattern, match);
    g_match_info_free(match);
    g_regex_unref(regex);
    return holds;
}

static bool rule_matches(const json_t *rule, const struct test_names *names, json_t *variables)
{
    return condition_holds(rule, "job", names->job, variables) &&
           condition_holds(rule, "test", names->test, variables) &&
           condition_holds(rule, "platform", names->platform, variables);
}

bool commands_rule_matches(const json_t *rule, const struct test_names *names)
{
    return rule_matches(rule, names, NULL);
}

const char *commands_platform(const json_t *project, const struct test_names *names)
{
    JSON_EACH (rule, json_object_get(project, "rules"))
        if (json_object_get(rule, "platform") && rule_matches(rule, names, NULL))
            return json_get_text(rule, "platform", NULL);
    return NULL;
}

/* For each key, and each variable of env, the first matching rule that has it wins; the project comes last. */
static json_t *merge_rules(const json_t *project, const struct test_names *names, json_t *variables)
{
    json_t *merged = json_pack("{s:{}}", "env");
    json_t *layers = json_array();
    JSON_EACH (rule, json_object_get(project, "rules"))
        if (rule_matches(rule, names, NULL) && rule_matches(rule, names, variables))
            json_array_append(layers, rule);
    json_array_append(layers, (json_t *)project);
    JSON_EACH (layer, layers) {
        json_object_update_missing(merged, layer);
        json_object_update_missing(json_object_get(merged, "env"), json_object_get(layer, "env"));
    }
    json_decref(layers);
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

/* Whether the operator has a rule for names such as Bazel's //shop:till_test, and so knows them for no paths. */
static bool expects_slash(const json_t *project, const struct test_names *names)
{
    JSON_EACH (rule, json_object_get(project, "rules"))
        if (g_str_has_prefix(json_get_text(json_object_get(rule, "match"), "test", ""), "^/") &&
            rule_matches(rule, names, NULL))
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

/* A build sees only the names that its line mentions, so that tests share builds wherever they can. */
static json_t *make_build(const json_t *merged, json_t *variables)
{
    json_t *env = json_copy(json_object_get(merged, "env"));
    const char *name;
    json_t *value;
    json_object_foreach (variables, name, value)
        if (strstr(json_get_text(merged, "build", ""), name))
            json_object_set(env, name, value);
    return json_pack("{s:O*,s:o,s:O*,s:O*}", "command", json_object_get(merged, "build"), "env", env,
                     "timeout_s", json_object_get(merged, "build_timeout"), "outputs",
                     json_object_get(merged, "outputs"));
}

static json_t *make_test(const json_t *merged, json_t *variables, const char *test)
{
    json_t *env = json_copy(json_object_get(merged, "env"));
    json_object_update(env, variables);
    return json_pack("{s:o,s:o,s:O*,s:O*,s:O*}", "argv", make_argv(json_object_get(merged, "test"), test),
                     "env", env, "timeout_s", json_object_get(merged, "timeout"), "pass_codes",
                     json_object_get(merged, "pass_codes"), "collect", json_object_get(merged, "collect"));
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
        "\\$\\{?(?:[1@*]|HEISEN_(?:TEST|MATCH))";
    return line && g_regex_match_simple(unquoted, line, 0, 0);
}

static const char *shell_line_of(const json_t *command)
{
    return json_array_size(command) == 1 ? json_string_value(json_array_get(command, 0)) : NULL;
}

static int check_words(json_t *variables, const json_t *merged, struct error *err)
{
    const char *name;
    json_t *value;
    json_object_foreach (variables, name, value)
        if (g_regex_match_simple(" [-+@/]| \\.\\.([/ ]|$)", json_string_value(value), 0, 0) &&
            (splits_names(json_get_text(merged, "build", NULL)) ||
             splits_names(shell_line_of(json_object_get(merged, "test"))) ||
             splits_names(shell_line_of(json_object_get(merged, "neighbours")))))
            return error_set(
                err, ERR_INPUT,
                "a word of '%s' could act as an option or a path: put the command's variables in double quotes",
                json_string_value(value));
    return 0;
}

static int check_usable(const json_t *merged, const struct test_names *names, struct error *err)
{
    if (!json_object_get(merged, "repository"))
        return error_set(err, ERR_INPUT, "the project's configuration has no 'repository'");
    if (!json_object_get(merged, "test"))
        return error_set(err, ERR_INPUT,
                         "the configuration has no 'test' command for the test '%s' of the job '%s'",
                         names->test ? names->test : "", names->job ? names->job : "");
    return 0;
}

int commands_resolve(json_t **spec, const struct config *config, const json_t *project,
                     const struct test_names *names, struct error *err)
{
    json_t *variables = json_object();
    json_t *merged = merge_rules(project, names, variables);
    add_name_variables(variables, names);
    json_object_update_new(json_object_get(merged, "env"), commands_platform_variables(names->platform));
    int rc = check_names(variables, expects_slash(project, names), err) < 0 ||
                     check_words(variables, merged, err) < 0
                 ? -1
                 : check_usable(merged, names, err);
    if (rc == 0) {
        const json_t *profile = json_object_get(config->profiles, json_get_text(merged, "stress", ""));
        /* clang-format off */
        *spec = json_pack("{s:{s:O,s:O,s:O*},s:o,s:o,s:o*,s:o,s:O*,s:O*,s:s*,s:s*}",
            "source",
                "repository", json_object_get(merged, "repository"),
                "branches", json_object_get(merged, "branches"),
                "folder", json_object_get(merged, "folder"),
            "build", make_build(merged, variables),
            "test", make_test(merged, variables, names->test),
            "neighbours", make_argv(json_object_get(merged, "neighbours"), names->test),
            "profile", profile ? json_deep_copy(profile) : profile_plain(),
            "labels", json_object_get(merged, "labels"),
            "build_on", json_object_get(merged, "build_on"),
            "test_name", names->test,
            "job_name", names->job);
        /* clang-format on */
    }
    json_decref(merged);
    json_decref(variables);
    return rc;
}
