#include "worker/arguments.h"

#include <stdlib.h>
#include <string.h>

#include "base/duration.h"
#include "base/platform.h"
#include "worker/linux/machine.h"

enum { MAX_SLOTS = 1024 };

static const double LARGEST_CACHE_BYTES = 1e18;

static int read_flags(struct arguments *out, int argc, char **argv, struct error *err)
{
    const GOptionEntry entries[] = {
        {"server", 0, 0, G_OPTION_ARG_FILENAME, &out->server, "The daemon (or HEISEN_SERVER)", "URL"},
        {"token-file", 0, 0, G_OPTION_ARG_FILENAME, &out->token_file,
         "Holds a worker token (or HEISEN_TOKEN)", "FILE"},
        {"ca-file", 0, 0, G_OPTION_ARG_FILENAME, &out->ca_file, "Certificates to trust (or HEISEN_CA_FILE)",
         "FILE"},
        {"name", 0, 0, G_OPTION_ARG_FILENAME, &out->name, "A name that no other running worker has", "NAME"},
        {"host", 0, 0, G_OPTION_ARG_FILENAME, &out->host, "The machine that runs the tests (this one)",
         "NAME"},
        {"slots", 0, 0, G_OPTION_ARG_INT, &out->worker.slots, "Jobs at a time (1)", "N"},
        {"platform", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &out->platforms, "A platform to serve (this host's)",
         "P"},
        {"emulated", 0, 0, G_OPTION_ARG_NONE, &out->emulated, "This machine is emulated"},
        {"launchers", 0, 0, G_OPTION_ARG_FILENAME, &out->launchers_file, "How to serve other platforms",
         "FILE"},
        {"label", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &out->labels, "A label that projects can require", "L"},
        {"cache", 0, 0, G_OPTION_ARG_FILENAME, &out->cache_dir, "For clones and builds (~/.cache/heisen)",
         "DIR"},
        {"cache-size", 0, 0, G_OPTION_ARG_FILENAME, &out->cache_size, "Disk for builds (20G)", "SIZE"},
        {"cache-builds", 0, 0, G_OPTION_ARG_INT, &out->worker.cache_builds, "Builds to keep (32)", "N"},
        {"idle-exit", 0, 0, G_OPTION_ARG_FILENAME, &out->idle_exit, "Exit after this long with no job", "5m"},
        {"no-build", 0, 0, G_OPTION_ARG_NONE, &out->no_build, "Only run what other workers have built"},
        {"require-sandbox", 0, 0, G_OPTION_ARG_NONE, &out->needs_sandbox, "Exit if there can be no sandbox"},
        {"version", 0, 0, G_OPTION_ARG_NONE, &out->version, "Print the version"},
        {0},
    };
    GOptionContext *context = g_option_context_new(NULL);
    g_option_context_set_summary(context, "Builds commits and reruns tests for a heisen daemon.");
    g_option_context_add_main_entries(context, entries, NULL);
    GError *cause = NULL;
    g_option_context_parse(context, &argc, &argv, &cause);
    g_option_context_free(context);
    if (cause)
        return error_from_glib(err, ERR_USAGE, cause);
    if (argc > 1)
        return error_set(err, ERR_USAGE, "unexpected argument '%s'", argv[1]);
    if (out->worker.slots < 1 || out->worker.slots > MAX_SLOTS)
        return error_set(err, ERR_USAGE, "--slots takes a number from 1 to %d", MAX_SLOTS);
    return out->worker.cache_builds < 0 ? error_set(err, ERR_USAGE, "--cache-builds cannot be negative") : 0;
}

static void default_to_variable(char **value, const char *name)
{
    const char *found = g_getenv(name);
    if (!*value && found && *found)
        *value = g_strdup(found);
}

static int read_token(struct arguments *out, struct error *err)
{
    GError *cause = NULL;
    if (out->token_file && !g_file_get_contents(out->token_file, &out->token, NULL, &cause))
        return error_from_glib(err, ERR_USAGE, cause);
    default_to_variable(&out->token, "HEISEN_TOKEN");
    /* /proc/PID/environ would show it to every test, even after unsetenv(). */
    char *variable = getenv("HEISEN_TOKEN");
    if (variable)
        explicit_bzero(variable, strlen(variable));
    if (!out->token || !*g_strstrip(out->token))
        return error_set(
            err, ERR_USAGE,
            "no token: set HEISEN_TOKEN or --token-file to one from 'heisen token create --role worker'");
    return 0;
}

static int parse_size(int64_t *bytes, const char *text, struct error *err)
{
    static const char UNITS[] = "KMGT";
    char *unit;
    double amount = g_ascii_strtod(text, &unit);
    if (!g_regex_match_simple("^ ?[KMGT](i?B)?$", unit, G_REGEX_CASELESS, 0))
        amount = 0;
    else
        amount *=
            (double)((int64_t)1 << 10 * (strchr(UNITS, g_ascii_toupper(unit[*unit == ' '])) - UNITS + 1));
    if (!(amount >= 1 && amount < LARGEST_CACHE_BYTES))
        return error_set(err, ERR_USAGE, "--cache-size: expected a size such as 500M or 20G, found '%s'",
                         text);
    *bytes = (int64_t)amount;
    return 0;
}

static int normalise_platforms(char **names, struct error *err)
{
    for (; names && *names; names++) {
        struct platform platform;
        if (platform_parse(&platform, *names, err) < 0)
            return -1;
        g_free(*names);
        *names = platform_name(&platform);
    }
    return 0;
}

int arguments_parse(struct arguments *out, int argc, char **argv, struct error *err)
{
    *out = (struct arguments){.worker.slots = 1};
    struct worker_options *worker = &out->worker;
    if (read_flags(out, argc, argv, err) < 0)
        return -1;
    if (out->version)
        return 0;
    default_to_variable(&out->server, "HEISEN_SERVER");
    default_to_variable(&out->ca_file, "HEISEN_CA_FILE");
    if (!out->server)
        return error_set(err, ERR_USAGE, "no daemon: give --server URL or set HEISEN_SERVER");
    if (read_token(out, err) < 0 || normalise_platforms(out->platforms, err) < 0 ||
        (out->cache_size && parse_size(&worker->cache_bytes, out->cache_size, err) < 0) ||
        (out->idle_exit && duration_parse(&worker->idle_exit_s, out->idle_exit, err) < 0) ||
        (out->launchers_file && launcher_load(&out->launchers, out->launchers_file, err) < 0))
        return -1;
    out->remote = (struct api_remote){out->server, out->token, out->ca_file};
    worker->name = out->name;
    worker->host = out->host;
    worker->cache_dir = out->cache_dir;
    worker->platforms = (const char *const *)out->platforms;
    worker->emulated = out->emulated || machine_is_emulated();
    worker->launchers = out->launchers;
    worker->labels = (const char *const *)out->labels;
    worker->hidden_list = g_getenv("HEISEN_PRIVATE_FILES");
    worker->token_file = out->token_file;
    worker->needs_sandbox = out->needs_sandbox;
    worker->no_build = out->no_build;
    return 0;
}

void arguments_clear(struct arguments *arguments)
{
    char *texts[] = {arguments->server,        arguments->token,      arguments->token_file,
                     arguments->ca_file,       arguments->name,       arguments->host,
                     arguments->cache_dir,     arguments->cache_size, arguments->idle_exit,
                     arguments->launchers_file};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_strfreev(arguments->platforms);
    g_strfreev(arguments->labels);
    launcher_free(arguments->launchers);
}
