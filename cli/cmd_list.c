#include "cli/connection.h"
#include "cli/output.h"
#include "cli/table.h"

static const struct option_spec options[] = {
    {"project", "NAME", "Only this project"},
    {0},
};

static const struct column columns[] = {
    {"id", "CLUSTER"},
    {"failures", "FAILURES", CELL_NUMBER},
    {"last_seen", "LAST SEEN", CELL_AGE},
    {"signature", "SIGNATURE"},
    {0},
};

static int run(struct cli *cli, struct error *err)
{
    json_t *reply;
    if (cli_call(&reply, cli, "GET", "/api/v1/clusters", NULL, cli_query(cli, options), err) < 0)
        return -1;
    if (cli->json)
        print_json(reply);
    else if (json_array_size(json_object_get(reply, "clusters")))
        table_print(json_object_get(reply, "clusters"), columns);
    else
        print("No clusters yet: `heisen ingest FILE` adds a log's failures.\n");
    json_decref(reply);
    return 0;
}

const struct command command_list = {
    .name = "list",
    .summary = "List clusters",
    .options = {options},
    .run = run,
};
