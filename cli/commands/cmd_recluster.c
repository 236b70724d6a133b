#include "cli/client/connection.h"
#include "cli/output/print.h"
#include "cli/output/table.h"

static const struct option_spec options[] = {
    {"project", "NAME", "Only this project"},
    {0},
};

static const struct column columns[] = {
    {"cluster", "CLUSTER"},     {"kind", "CHANGE"},
    {"into", "INTO"},           {"failures", "FAILURES", CELL_NUMBER},
    {"signature", "SIGNATURE"}, {0},
};

/* Each call does a few seconds' work. */
static int recluster_all(json_t *changes, struct cli *cli, struct error *err)
{
    json_int_t cursor = 0;
    do {
        json_t *query = cli_query(cli, options), *reply;
        json_object_set_new(query, "cursor", json_integer(cursor));
        if (cli_call(&reply, cli, "POST", "/api/v1/recluster", NULL, query, err) < 0)
            return -1;
        json_array_extend(changes, json_object_get(reply, "changes"));
        cursor = json_get_int(reply, "next", 0);
        json_decref(reply);
    } while (cursor);
    return 0;
}

static int run(struct cli *cli, struct error *err)
{
    json_t *answer = json_pack("{s:[]}", "changes");
    json_t *changes = json_object_get(answer, "changes");
    int rc = recluster_all(changes, cli, err);
    if (rc == 0 && cli->json)
        print_json(answer);
    else if (json_array_size(changes))
        table_print(changes, columns);
    else if (rc == 0)
        print("No signature has changed.\n");
    json_decref(answer);
    return rc;
}

const struct command command_recluster = {
    .name = "recluster",
    .summary = "Read the stored evidence again, after the signature rules have changed\n"
               "Cluster ids, issues and decisions stay.",
    .examples = "heisen recluster --config heisen.yaml",
    .options = {options},
    .run = run,
};
