#include "cli/local/spec.h"

#include <stdlib.h>
#include <string.h>

#include "base/path.h"
#include "base/platform.h"
#include "cli/client/connection.h"
#include "cli/local/carry.h"
#include "cli/local/environment.h"
#include "cli/local/ranges.h"
#include "cli/output/print.h"
#include "core/profile/pause.h"
#include "core/profile/profile.h"
#include "daemon/common/git/repo.h"
#include "daemon/hunts/commands.h"
#include "daemon/hunts/isolation.h"

const struct option_spec run_options[] = {
    {"build", "CMD", "A shell line that builds; failing marks the commit untestable"},
    {"like", "LOG", "Count only the failure that this log shows"},
    {"match", "TEXT", "Count only failed runs that print this"},
    {"signature", "KEY", "Count only the failure with this signature, as in a printed command"},
    {"test-name", "NAME", "The test's name in CI, for failures that name no test themselves"},
    {"job-name", "NAME", "The job's name in CI, for failures that print nothing"},
    {"collect", "GLOB", "Read these result files after each run", .repeats = true},
    {"stress", "PROFILE",
     "Try a file's scenarios, or those of host, go, python, coreclr, mono, openj9, hotspot, v8 or none"},
    {"jobs", "N", "Runs at once (one for each core)"},
    {"budget", "DURATION", "Machine time to spend at most (1h)"},
    {"timeout", "DURATION", "A run that takes longer is killed, as a hang (learnt from passes, up to 10m)"},
    {"pass-code", "N", "An exit status that means a pass (0)", .repeats = true},
    {"env", "NAME=VALUE", "Set a variable for the test", .repeats = true},
    {"build-env", "NAME=VALUE", "Set a variable for the build", .repeats = true},
    {"host", "NAME=VALUE",
     "Disturb the test: pause=FILE:LINE,1ms, contention=N, pin=true, freeze=SEED and others",
     .repeats = true},
    {"carry", "PATH", "Put this file or folder, as it is now, into every checkout", .repeats = true},
    {"patch", "FILE", "Apply this patch to every checkout"},
    {"companion", "CLONE[=GOOD..BAD]", "Put this other repository into every checkout, and search it too",
     .repeats = true},
    {"folder", "PATH", "Run here, from the top of the checkout (where you are)"},
    {"neighbours", "CMD", "A shell line that runs the test among others, in case it passes alone"},
    {"list-tests", "CMD", "A shell line that prints the names of those tests, in order, to narrow them down"},
    {"select", "NAME", "Put this name in the file that HEISEN_TESTS names", .repeats = true},
    {"project", "NAME", "The project that failures are filed under (default)"},
    {0},
};

/* The object that member points to, which is created if need be. */
static json_t *ensure_object(struct hunt_spec *spec, json_t **member)
{
    if (!json_is_object(*member))
        *member = hunt_spec_keep(spec, json_object());
    return *member;
}

static int read_variables(json_t *env, const struct cli *cli, const char *option, struct error *err)
{
    JSON_EACH (given, json_object_get(cli->options, option)) {
        const char *pair = json_string_value(given);
        size_t length = strcspn(pair, "=");
        if (length == 0)
            return error_set(err, ERR_USAGE, "--%s: expected NAME=VALUE, found '%s'", option, pair);
        json_object_setn_new(env, pair, length, pair[length] ? json_string(pair + length + 1) : json_null());
    }
    return 0;
}

static bool is_pause(const char *pair)
{
    return g_str_has_prefix(pair, "pause=");
}

/* Pauses on the command line replace those of a recipe. */
static int read_pauses(struct hunt_spec *spec, const struct cli *cli, struct error *err)
{
    json_t *host = hunt_spec_keep(spec, json_object());
    JSON_EACH (given, json_object_get(cli->options, "host"))
        if (is_pause(json_string_value(given)) &&
            pause_add_to_host(host, strchr(json_string_value(given), '=') + 1, err) < 0) {
            err->code = ERR_USAGE;
            return error_wrap(err, "--host");
        }
    if (json_object_size(host))
        json_object_update(ensure_object(spec, &spec->test.host), host);
    return 0;
}

static int read_pressure(struct hunt_spec *spec, const struct cli *cli, struct error *err)
{
    JSON_EACH (given, json_object_get(cli->options, "host")) {
        const char *pair = json_string_value(given);
        if (is_pause(pair))
            continue;
        if (!g_regex_match_simple("^(explore=true|contention=[1-9]?\\d|pin=(true|false)|nice=1?\\d|"
                                  "(freeze|clock_date)=[1-9]\\d{0,9}|clock_speed=[1-9]\\d?)$",
                                  pair, 0, 0))
            return error_set(err, ERR_USAGE,
                             "--host: expected pause=PLACE,HOLD, contention=N, pin=true, nice=N, "
                             "freeze=SEED, clock_speed=N or clock_date=SEED, found '%s'",
                             pair);
        json_object_setn_new(ensure_object(spec, &spec->test.host), pair, strcspn(pair, "="),
                             json_loads(strchr(pair, '=') + 1, JSON_DECODE_ANY, NULL));
    }
    return 0;
}

static int read_pass_codes(struct hunt_spec *spec, const struct cli *cli, struct error *err)
{
    JSON_EACH (given, json_object_get(cli->options, "pass-code")) {
        guint64 code;
        if (!g_ascii_string_to_unsigned(json_string_value(given), 10, 0, UINT8_MAX, &code, NULL))
            return error_set(err, ERR_USAGE, "--pass-code: expected 0 to 255, found '%s'",
                             json_string_value(given));
        if (given_index == 0)
            spec->test.pass_codes = hunt_spec_keep(spec, json_array());
        json_array_append_new(spec->test.pass_codes, json_integer((json_int_t)code));
    }
    return 0;
}

/* An option's value if it was given, or else the fallback. */
static const char *text_or(const struct cli *cli, const char *option, const char *fallback)
{
    const char *given = cli_text(cli, option);
    return given ? given : fallback;
}

/* The same for an option that repeats. The spec keeps the copy. */
static json_t *list_or(struct hunt_spec *spec, const struct cli *cli, const char *option, json_t *fallback)
{
    const json_t *given = json_object_get(cli->options, option);
    return given ? hunt_spec_keep(spec, json_deep_copy(given)) : fallback;
}

/* NULL for NULL. */
static json_t *shell_words(struct hunt_spec *spec, const char *line)
{
    return line ? hunt_spec_keep(spec, json_pack("[s,s,o]", "sh", "-c", json_text(line))) : NULL;
}

static void add_host_platform(json_t *env)
{
    struct platform host = platform_host();
    char *name = platform_name(&host);
    json_object_update_missing_new(env, commands_platform_variables(name));
    g_free(name);
}

/* The test is a list of words, but people often type it as if it were a shell line. */
static int check_program(const char *program, struct error *err)
{
    if (g_file_test(program, G_FILE_TEST_EXISTS))
        return 0;
    if (g_regex_match_simple("^\\w+=", program, G_REGEX_RAW, 0))
        return error_set(err, ERR_USAGE, "'%s' is not a program: set a variable with --env, before --",
                         program);
    if (g_regex_match_simple("^\\w[\\w.-]* ", program, G_REGEX_RAW, 0))
        return error_set(err, ERR_USAGE,
                         "'%s' is not a program: leave out the quotes, or put sh -c before them", program);
    return 0;
}

static int read_commands(struct hunt_spec *spec, const struct cli *cli, struct error *err)
{
    struct job_source *source = &spec->source;
    struct job_build *build = &spec->build;
    struct job_test *test = &spec->test;
    double timeout_s = 0;
    if (cli->test)
        test->argv = hunt_spec_keep(spec, json_from_strv((const char *const *)cli->test));
    if (!test->argv)
        return error_set(err, ERR_USAGE, "expected the test command, after --");
    if ((cli->test && check_program(cli->test[0], err) < 0) ||
        read_variables(ensure_object(spec, &build->env), cli, "build-env", err) < 0 ||
        read_variables(ensure_object(spec, &test->env), cli, "env", err) < 0 ||
        read_pauses(spec, cli, err) < 0 || read_pressure(spec, cli, err) < 0 ||
        read_pass_codes(spec, cli, err) < 0 || cli_duration(&timeout_s, cli, "timeout", err) < 0)
        return -1;
    if (timeout_s > 0) {
        test->timeout_s = timeout_s;
        test->learns_timeout = false;
    }
    add_host_platform(build->env);
    add_host_platform(test->env);
    /* Outputs are for sending a build to another machine. */
    build->outputs = NULL;
    build->command = text_or(cli, "build", build->command);
    test->collect = list_or(spec, cli, "collect", test->collect);
    source->folder = text_or(cli, "folder", source->folder);
    source->carry = list_or(spec, cli, "carry", source->carry);
    source->patch_file = text_or(cli, "patch", source->patch_file);
    spec->persists = cli_text(cli, "stress") && cli_text(cli, "budget");
    spec->match = cli_text(cli, "match");
    spec->test_name = cli_text(cli, "test-name");
    spec->job_name = cli_text(cli, "job-name");
    spec->neighbours = shell_words(spec, cli_text(cli, "neighbours"));
    test->list = shell_words(spec, cli_text(cli, "list-tests"));
    test->tests = list_or(spec, cli, "select", test->tests);
    if (test->list && !spec->neighbours)
        return error_set(err, ERR_USAGE, "--list-tests needs --neighbours, to run the tests that it lists");
    spec->adds_stress = !cli_text(cli, "stress");

    json_t *profile;
    if (!cli_text(cli, "stress"))
        profile = profile_plain();
    else if (config_load_profile(&profile, cli_text(cli, "stress"), NULL, err) < 0)
        return error_wrap(err, "--stress");
    spec->profile = profile_decode(hunt_spec_keep(spec, profile));
    return 0;
}

/* The top of the user's tree, or of a bare repository, without links. Free with free(). */
static char *top_of(git_repository *repo)
{
    return realpath(git_repository_is_bare(repo) ? git_repository_path(repo) : git_repository_workdir(repo),
                    NULL);
}

/* Sets source.folder to a clean path from top: the one asked for, or else the current folder. */
static int settle_folder(struct hunt_spec *spec, const char *top, struct error *err)
{
    const char *asked = spec->source.folder;
    char *here = asked ? g_canonicalize_filename(asked, top) : realpath(".", NULL);
    const char *inside = here ? path_inside(here, top) : NULL;
    int rc = 0;
    if (inside)
        spec->source.folder = hunt_spec_copy(spec, inside + (*inside == '/'));
    else
        rc = error_set(err, ERR_USAGE, "'%s' is outside the repository", asked ? asked : ".");
    g_free(here);
    return rc;
}

static int pin(json_t *ids, git_repository *repo, const char *rev, struct error *err)
{
    char *id;
    if (repo_resolve(&id, repo, rev, err) < 0)
        return -1;
    json_array_append_new(ids, json_string(id));
    g_free(id);
    return 0;
}

static void mention_uncommitted(git_repository *repo)
{
    git_status_options options = {.version = GIT_STATUS_OPTIONS_VERSION,
                                  .flags = GIT_STATUS_OPT_EXCLUDE_SUBMODULES};
    git_status_list *changes = NULL;
    if (git_status_list_new(&changes, repo, &options) == 0 && git_status_list_entrycount(changes))
        print_to(
            stderr, INK_YELLOW,
            "only commits are tested, not your uncommitted changes; --carry or --patch brings them in\n");
    git_status_list_free(changes);
}

static int use_checkouts(struct hunt_spec *spec, struct cli *cli, const struct ends *ends, struct error *err)
{
    git_repository *repo;
    struct app *app;
    if (cli_app(&app, cli, err) < 0 || repo_open(&repo, ".", err) < 0)
        return -1;
    json_t *new = hunt_spec_keep(spec, json_array());
    int rc = pin(new, repo, ends->new, err);
    spec->new = json_string_value(json_array_get(new, 0));
    spec->old = hunt_spec_keep(spec, json_array());
    JSON_EACH (rev, ends->old)
        if (rc == 0)
            rc = pin(spec->old, repo, json_string_value(rev), err);
    if (strcmp(ends->new, "HEAD") == 0 && !spec->source.carry && !spec->source.patch_file)
        mention_uncommitted(repo);

    char *top = top_of(repo);
    struct config *config = app_config(app);
    spec->source.repository = hunt_spec_copy(spec, top);
    if (rc < 0 || settle_folder(spec, top, err) < 0 || carry_load(spec, top, err) < 0 ||
        ranges_from_cli(spec, cli, top, err) < 0 || isolation_leave_tree(spec, top, config->cache, err) < 0)
        rc = -1;
    config_unref(config);
    free(top);
    repo_close(repo);
    return rc;
}

/* A recipe's folder is from the top of the repository; the user's own command runs where it was typed. */
static int use_working_tree(struct hunt_spec *spec, const struct cli *cli, struct error *err)
{
    git_repository *repo = NULL;
    struct error no_repository;
    if (cli_text(cli, "patch") || json_object_get(cli->options, "carry") ||
        json_object_get(cli->options, "companion"))
        return error_set(
            err, ERR_USAGE,
            "--carry, --patch and --companion change a checkout of heisen's own: add --commit HEAD");
    char *top = repo_open(&repo, ".", &no_repository) == 0 ? top_of(repo) : realpath(".", NULL);
    int rc = top ? settle_folder(spec, top, err) : error_from_errno(err, "cannot find the current folder");
    spec->source.in_place = hunt_spec_copy(spec, top);
    spec->source.carry = spec->source.companions = spec->source.pins = NULL;
    spec->source.patch_file = NULL;
    free(top);
    repo_close(repo);
    return rc;
}

int spec_from_cli(struct hunt_spec *spec, struct cli *cli, const json_t *recipe, const struct ends *ends,
                  struct error *err)
{
    /* A recipe's members have the same names in a spec. */
    *spec = hunt_spec_decode(cli->test ? NULL : json_deep_copy(recipe));
    spec->isolation = hunt_spec_keep(spec, isolation_for_any_run());
    if (read_commands(spec, cli, err) < 0 ||
        (ends->new ? use_checkouts(spec, cli, ends, err) : use_working_tree(spec, cli, err)) < 0)
        return -1;
    char *digest = environment_digest(spec);
    spec->environment = hunt_spec_copy(spec, digest);
    g_free(digest);
    return 0;
}
