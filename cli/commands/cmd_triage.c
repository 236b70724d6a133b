#include "cli/commands/triage_actions.h"

static const struct option_spec options[] = {
    {"project", "NAME", "Only this project"},
    {"dry-run", NULL, "Print what would be posted; this needs no tracker, and changes nothing"},
    {0},
};

static int run(struct cli *cli, struct error *err)
{
    return triage_call(cli, cli_flag(cli, "dry-run") ? "GET" : "POST", "/api/v1/triage", NULL,
                       json_pack("{s:s*}", "project", cli_text(cli, "project")), err);
}

const struct command command_triage = {
    .name = "triage",
    .summary = "File and update issues now, as the daemon does by itself",
    .examples = "heisen triage --dry-run\n"
                "heisen triage --config heisen.yaml --project runtime",
    .options = {options},
    .run = run,
};
