#include "cli/commands/decision.h"

static int run(struct cli *cli, struct error *err)
{
    return decision_post(cli, "/api/v1/clusters/%s/split",
                         json_pack("{s:o}", "signature", json_text(cli->arguments[1])), err);
}

const struct command command_split = {
    .name = "split",
    .usage = "ID SIGNATURE",
    .summary = "Take a signature out of a cluster\n"
               "SIGNATURE is the start of its key, as `heisen show` lists them, or of the id that it had.",
    .examples = "heisen split 9c1e 3f2a",
    .least_arguments = 2,
    .most_arguments = 2,
    .run = run,
};
