#include "cli/options/command.h"

#include <inttypes.h>
#include <string.h>

#include "base/duration.h"
#include "core/suggest.h"

const struct command *const commands[] = {
#define ENTRY(name) &command_##name,
#include "generated/commands.h"
#undef ENTRY
    NULL,
};

const struct option_spec common_options[] = {
    {"json", NULL, "Print JSON only"},
    {"db", "FILE", "Work on this database (HEISEN_DB; by default under $XDG_STATE_HOME)"},
    {"server", "URL", "Ask this daemon instead (HEISEN_SERVER)"},
    {"token", "TOKEN", "The daemon's token; HEISEN_TOKEN keeps it from other users"},
    {"ca-file", "FILE", "Trust this certificate for the daemon (HEISEN_CA_FILE)"},
    {"config", "FILE", "The configuration (HEISEN_CONFIG)"},
    {"help", NULL, "Print this help"},
    {0},
};

int command_find(const struct command **out, const char *name, struct error *err)
{
    GPtrArray *names = g_ptr_array_new_null_terminated(0, NULL, TRUE);
    *out = NULL;
    for (const struct command *const *command = commands; *command; command++) {
        g_ptr_array_add(names, (void *)(*command)->name);
        if (strcmp((*command)->name, name) == 0)
            *out = *command;
    }
    const char *closest = suggest_closest(name, (const char *const *)names->pdata);
    g_ptr_array_unref(names);
    if (*out)
        return 0;
    if (*name == '-')
        return error_set(err, ERR_USAGE, "%s must come after the command; `heisen --help` lists them", name);
    return closest ? error_set(err, ERR_USAGE, "there is no command '%s'; did you mean '%s'?", name, closest)
                   : error_set(err, ERR_USAGE, "there is no command '%s'; `heisen --help` lists them", name);
}

/* Where GOption puts one option. Values are taken as bytes, whatever the locale. */
struct landing {
    const struct option_spec *spec;
    gboolean flag;
    char **values;
};

GPtrArray *command_options(const struct command *command)
{
    GPtrArray *options = g_ptr_array_new();
    for (size_t i = 0; i <= COMMAND_MAX_OPTION_TABLES; i++) {
        const struct option_spec *spec = i < COMMAND_MAX_OPTION_TABLES ? command->options[i] : common_options;
        for (; spec && spec->name; spec++)
            g_ptr_array_add(options, (void *)spec);
    }
    return options;
}

static GArray *list_options(const struct command *command)
{
    GArray *landings = g_array_new(FALSE, TRUE, sizeof(struct landing));
    GPtrArray *options = command_options(command);
    for (guint i = 0; i < options->len; i++)
        g_array_append_val(landings, (struct landing){options->pdata[i]});
    g_ptr_array_unref(options);
    return landings;
}

/* Another spelling of an option that is taken too, or NULL. */
static const char *other_spelling(const char *name)
{
    static const char *const spellings[][2] = {{"minimise", "minimize"}, {"neighbours", "neighbors"}};
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++)
        if (strcmp(spellings[i][0], name) == 0)
            return spellings[i][1];
    return NULL;
}

static GOptionContext *make_context(const struct command *command, GArray *landings)
{
    GOptionContext *context = g_option_context_new(command->usage);
    g_option_context_set_help_enabled(context, FALSE);
    g_option_context_set_summary(context, command->summary);
    for (guint i = 0; i < landings->len; i++) {
        struct landing *landing = &g_array_index(landings, struct landing, i);
        const struct option_spec *spec = landing->spec;
        GOptionEntry entries[3] = {{spec->name, strcmp(spec->name, "help") == 0 ? 'h' : 0, 0,
                                    spec->value ? G_OPTION_ARG_FILENAME_ARRAY : G_OPTION_ARG_NONE,
                                    spec->value ? (void *)&landing->values : &landing->flag, spec->help,
                                    spec->value}};
        entries[1] = entries[0];
        entries[1].long_name = other_spelling(spec->name);
        entries[1].flags = G_OPTION_FLAG_HIDDEN;
        g_option_context_add_main_entries(context, entries, NULL);
    }
    return context;
}

static char *make_help(const struct command *command, GOptionContext *context)
{
    char *options = g_option_context_get_help(context, TRUE, NULL);
    const char *body = strstr(options, "\n\n");
    GString *help = g_string_new(NULL);
    g_string_printf(help, "Usage: heisen %s [OPTION...] %s%s", command->name,
                    command->usage ? command->usage : "", body);
    g_string_replace(help, "Application Options:", "Options:", 1);
    if (command->examples) {
        GString *examples = g_string_new(command->examples);
        g_string_replace(examples, "\n", "\n  ", 0);
        g_string_append_printf(help, "Examples:\n  %s\n", examples->str);
        g_string_free(examples, TRUE);
    }
    g_free(options);
    return g_string_free(help, FALSE);
}

/* Frees what landed. The last of an option that does not repeat wins. */
static json_t *collect_options(GArray *landings)
{
    json_t *options = json_object();
    for (guint i = 0; i < landings->len; i++) {
        const struct landing *landing = &g_array_index(landings, struct landing, i);
        const char *name = landing->spec->name;
        if (landing->flag)
            json_object_set_new(options, name, json_true());
        if (landing->values && landing->spec->repeats)
            json_object_set_new(options, name, json_from_strv((const char *const *)landing->values));
        else if (landing->values)
            json_object_set_new(options, name,
                                json_string_nocheck(landing->values[g_strv_length(landing->values) - 1]));
        g_strfreev(landing->values);
    }
    return options;
}

/* lacks_test: the command takes a test, and none was given, so the option may have been the test's. */
static int explain_mistake(GError *cause, GArray *landings, bool lacks_test, struct error *err)
{
    bool unknown = cause->code == G_OPTION_ERROR_UNKNOWN_OPTION;
    const char *dashes = strstr(cause->message, "--");
    const char **names = g_new0(const char *, landings->len + 1);
    for (guint i = 0; i < landings->len; i++)
        names[i] = g_array_index(landings, struct landing, i).spec->name;
    const char *closest = dashes && unknown ? suggest_closest(dashes + 2, names) : NULL;
    if (closest)
        error_format(err, ERR_USAGE, "%s; did you mean --%s?", cause->message, closest);
    else
        error_format(err, ERR_USAGE, "%s%s", cause->message,
                     unknown && lacks_test ? COMMAND_TEST_ADVICE : "");
    g_free(names);
    g_error_free(cause);
    return -1;
}

static int check_arguments(const struct cli *cli, struct error *err)
{
    const struct command *command = cli->command;
    int count = (int)g_strv_length(cli->arguments);
    if (count < command->least_arguments)
        return error_set(err, ERR_USAGE, "expected %s; `heisen %s --help` has examples", command->usage,
                         command->name);
    if (command->most_arguments != COMMAND_ANY_NUMBER && count > command->most_arguments)
        return error_set(err, ERR_USAGE, "did not expect '%s'%s", cli->arguments[command->most_arguments],
                         command->takes_test ? COMMAND_TEST_ADVICE : "");
    if (cli_text(cli, "db") && cli_text(cli, "server"))
        return error_set(err, ERR_USAGE, "give --db or --server, not both");
    return 0;
}

int cli_parse(struct cli *out, char **help, const struct command *command, char **words, struct error *err)
{
    /* words[0], the command's name, stands where GOption expects the program's. */
    char **before = g_new0(char *, g_strv_length(words) + 1);
    size_t count = 0;
    for (; words[count] && strcmp(words[count], "--") != 0; count++)
        before[count] = g_strdup(words[count]);
    char **after = words[count] ? words + count + 1 : words + count;

    GArray *landings = list_options(command);
    GOptionContext *context = make_context(command, landings);
    GError *cause = NULL;
    int rc = g_option_context_parse_strv(context, &before, &cause)
                 ? 0
                 : explain_mistake(cause, landings, command->takes_test && !*after, err);
    GStrvBuilder *arguments = g_strv_builder_new();
    g_strv_builder_addv(arguments, (const char **)before + 1);
    if (!command->takes_test)
        g_strv_builder_addv(arguments, (const char **)after);
    *out = (struct cli){command, collect_options(landings), g_strv_builder_end(arguments),
                        command->takes_test && *after ? g_strdupv(after) : NULL};
    out->json = cli_flag(out, "json");
    if (rc == 0 && cli_flag(out, "help"))
        *help = make_help(command, context);
    else if (rc == 0)
        rc = check_arguments(out, err);
    g_strv_builder_unref(arguments);
    g_option_context_free(context);
    g_array_unref(landings);
    g_strfreev(before);
    return rc;
}

void cli_clear(struct cli *cli)
{
    if (cli->client)
        cli->client->destroy(cli->client);
    app_close(cli->app);
    json_decref(cli->options);
    g_strfreev(cli->arguments);
    g_strfreev(cli->test);
}

const char *cli_text(const struct cli *cli, const char *name)
{
    return json_get_text(cli->options, name, NULL);
}

bool cli_flag(const struct cli *cli, const char *name)
{
    return json_get_bool(cli->options, name);
}

int cli_int(int64_t *out, const struct cli *cli, const char *name, int64_t least, int64_t most,
            struct error *err)
{
    const char *text = cli_text(cli, name);
    if (text && !g_ascii_string_to_signed(text, 10, least, most, out, NULL))
        return error_set(err, ERR_USAGE,
                         "--%s: expected a whole number from %" PRId64 " to %" PRId64 ", found '%s'", name,
                         least, most, text);
    return 0;
}

int cli_duration(double *seconds, const struct cli *cli, const char *name, struct error *err)
{
    const char *text = cli_text(cli, name);
    if (!text || duration_parse(seconds, text, err) == 0)
        return 0;
    err->code = ERR_USAGE;
    return error_wrap(err, "--%s", name);
}

json_t *cli_query(const struct cli *cli, const struct option_spec *table)
{
    json_t *query = json_object();
    for (; table->name; table++) {
        char *name = g_strdelimit(g_strdup(table->name), "-", '_');
        if (cli_text(cli, table->name))
            json_object_set_new(query, name, json_text(cli_text(cli, table->name)));
        else if (cli_flag(cli, table->name))
            json_object_set_new(query, name, json_true());
        g_free(name);
    }
    return query;
}
