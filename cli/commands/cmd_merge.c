#include "cli/commands/decision.h"

static int run(struct cli *cli, struct error *err)
{
    return decision_post(cli, "/api/v1/clusters/%s/merge",
                         json_pack("{s:o}", "into", json_text(cli->arguments[1])), err);
}

const struct command command_merge = {
    .name = "merge",
    .usage = "ID INTO",
    .summary = "Make two clusters one; the first id stays as an alias",
    .examples = "heisen merge 3f2a 9c1e",
    .least_arguments = 2,
    .most_arguments = 2,
    .run = run,
};
