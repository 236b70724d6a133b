#include "cli/commands/decision.h"

static const struct option_spec options[] = {
    {"off", NULL, "Unmute it"},
    {0},
};

static int run(struct cli *cli, struct error *err)
{
    return decision_post(cli, "/api/v1/clusters/%s/mute", json_pack("{s:b}", "muted", !cli_flag(cli, "off")),
                         err);
}

const struct command command_mute = {
    .name = "mute",
    .usage = "ID",
    .summary = "Keep counting a cluster, but neither hunt nor file it",
    .examples = "heisen mute 3f2a\nheisen mute --off 3f2a",
    .options = {options},
    .least_arguments = 1,
    .most_arguments = 1,
    .run = run,
};
