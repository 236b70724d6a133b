#include "cli/commands/triage_actions.h"

static const struct option_spec options[] = {
    {"project", "NAME", "Only this project"},
    {0},
};

static int run(struct cli *cli, struct error *err)
{
    return triage_call(cli, "POST", "/api/v1/known-issues/import", NULL, cli_query(cli, options), err);
}

const struct command command_known_issues = {
    .name = "known-issues",
    .summary = "Import the tracker's .NET Known Issues as rules\n"
               "A cluster that matches one gets that issue, and none of its own. Nothing is posted.",
    .examples = "heisen known-issues --project runtime",
    .options = {options},
    .run = run,
};
