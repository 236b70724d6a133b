#include "cli/client/connection.h"
#include "cli/output/cluster.h"

static int run(struct cli *cli, struct error *err)
{
    return cli_show(print_cluster, cli, "GET", "/api/v1/clusters/%s", cli->arguments[0], NULL, err);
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
