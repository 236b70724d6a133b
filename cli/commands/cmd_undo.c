#include "cli/commands/decision.h"

static int run(struct cli *cli, struct error *err)
{
    return decision_post(cli, "/api/v1/decisions/%s/undo", NULL, err);
}

const struct command command_undo = {
    .name = "undo",
    .usage = "DECISION",
    .summary = "Take back a merge, split or mute",
    .examples = "heisen undo 42",
    .least_arguments = 1,
    .most_arguments = 1,
    .run = run,
};
