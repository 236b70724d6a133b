#include "cli/client/connection.h"
#include "cli/output/cluster.h"
#include "cli/output/print.h"

static int run(struct cli *cli, struct error *err)
{
    json_t *cluster;
    if (cli_call(&cluster, cli, "GET", "/api/v1/clusters/%s", cli->arguments[0], NULL, err) < 0)
        return -1;
    if (cli->json)
        print_json(cluster);
    else
        print_cluster(cluster);
    json_decref(cluster);
    return 0;
}

const struct command command_show = {
    .name = "show",
    .usage = "ID",
    .summary = "Show a cluster: its rates, its culprit, and how to reproduce it",
    .examples = "heisen show 3f2a",
    .least_arguments = 1,
    .most_arguments = 1,
    .run = run,
};
