#include "cli/commands/cluster_listing.h"

static int run(struct cli *cli, struct error *err)
{
    return cluster_listing_run(cli, NULL, err);
}

const struct command command_list = {
    .name = "list",
    .summary = "List clusters, those that hurt most now first",
    .examples = "heisen list --state open --since 7d\n"
                "heisen list --arch arm64 --branch main --test socket\n"
                "heisen list --csv > flakes.csv",
    .options = {cluster_filter_options, listing_options},
    .run = run,
};
