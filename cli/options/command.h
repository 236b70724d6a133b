/* A subcommand. Each cli/commands/cmd_NAME.c defines command_NAME; its help comes from the same table as its parsing. */
#pragma once

#include "base/api_client.h"
#include "daemon/common/app/app.h"

struct option_spec {
    const char *name;
    const char *value; /* what its value is called; NULL for a flag */
    const char *help;
    bool repeats;
};

struct cli;

enum { COMMAND_MAX_OPTION_TABLES = 4, COMMAND_ANY_NUMBER = -1 };

struct command {
    const char *name;
    const char *usage; /* what follows the options */
    const char *summary;
    const char *examples;                                         /* a line each */
    const struct option_spec *options[COMMAND_MAX_OPTION_TABLES]; /* each ended by an entry with no name */
    int least_arguments, most_arguments;
    bool takes_test; /* what follows "--" is a command to run */
    /* Negative for an error, which is reported; otherwise the exit status. */
    int (*run)(struct cli *cli, struct error *err);
};

#define ENTRY(name) extern const struct command command_##name;
#include "generated/commands.h"
#undef ENTRY

/* Sorted by name, and ended by NULL. */
extern const struct command *const commands[];
/* What every command takes. */
extern const struct option_spec common_options[];

#define COMMAND_OVERVIEW "Clusters flaky CI failures, reproduces them, and finds the commit that caused each"
#define COMMAND_TEST_ADVICE "; the test command goes after --"

int command_find(const struct command **out, const char *name, struct error *err);
/* Its own struct option_spec, then the common ones. Free with g_ptr_array_unref(). */
GPtrArray *command_options(const struct command *command);

/* One invocation. */
struct cli {
    const struct command *command;
    json_t *options; /* those that were given: a string, true, or an array of strings */
    char **arguments;
    char **test; /* NULL if there is none */
    bool json;
    struct app *app;           /* read through cli_app() */
    struct api_client *client; /* read through cli_call() */
};

/* *help, if set, is text to print instead of running; free it with g_free(). */
int cli_parse(struct cli *out, char **help, const struct command *command, char **words, struct error *err);
void cli_clear(struct cli *cli);

/* NULL if the option was not given. */
const char *cli_text(const struct cli *cli, const char *name);
bool cli_flag(const struct cli *cli, const char *name);
/* These leave *out alone if the option was not given. */
int cli_int(int64_t *out, const struct cli *cli, const char *name, int64_t least, int64_t most,
            struct error *err);
int cli_duration(double *seconds, const struct cli *cli, const char *name, struct error *err);
/* The given options of one table, as a query: dashes in names become underscores. */
json_t *cli_query(const struct cli *cli, const struct option_spec *table);
