#include <string.h>

#include "cli/client/connection.h"
#include "cli/output/print.h"
#include "cli/output/table.h"

static const struct option_spec options[] = {
    {"role", "ROLE", "What a new token may do: report, worker, read or admin"},
    {"project", "NAME", "Limit a new token to one project"},
    {"name", "TEXT", "Say what a new token is for"},
    {0},
};

static const struct column columns[] = {
    {"id", "ID", CELL_NUMBER},
    {"role", "ROLE"},
    {"project", "PROJECT"},
    {"created_at", "CREATED", CELL_AGE},
    {"revoked_at", "REVOKED", CELL_AGE},
    {"name", "NAME"},
    {0},
};

static int run(struct cli *cli, struct error *err)
{
    const char *action = cli->arguments[0], *id = cli->arguments[1];
    json_t *reply;
    int rc;
    if (strcmp(action, "create") == 0 && !id)
        rc = cli_call(&reply, cli, "POST", "/api/v1/tokens", NULL, cli_query(cli, options), err);
    else if (strcmp(action, "list") == 0 && !id)
        rc = cli_call(&reply, cli, "GET", "/api/v1/tokens", NULL, NULL, err);
    else if (strcmp(action, "revoke") == 0 && id)
        rc = cli_call(&reply, cli, "DELETE", "/api/v1/tokens/%s", id, NULL, err);
    else
        return error_set(err, ERR_USAGE, "expected %s", command_token.usage);
    if (rc < 0)
        return -1;

    if (cli->json)
        print_json(reply);
    else if (json_object_get(reply, "token"))
        puts(json_get_text(reply, "token", ""));
    else if (json_object_get(reply, "tokens"))
        table_print(json_object_get(reply, "tokens"), columns);
    json_decref(reply);
    return 0;
}

const struct command command_token = {
    .name = "token",
    .usage = "create | list | revoke ID",
    .summary = "Create, list and revoke the daemon's tokens",
    .examples = "heisen token create --role report --project runtime --name ci\n"
                "heisen token revoke 3",
    .options = {options},
    .least_arguments = 1,
    .most_arguments = 2,
    .run = run,
};
