#include "cli/commands/triage_actions.h"

static int run(struct cli *cli, struct error *err)
{
    return triage_call(cli, "POST", "/api/v1/clusters/%s/issue", cli->arguments[0],
                       json_pack("{s:o}", "issue", json_text(cli->arguments[1])), err);
}

const struct command command_link = {
    .name = "link",
    .usage = "ID ISSUE",
    .summary = "Make an existing issue a cluster's own\n"
               "If another cluster has that issue, the two are merged.",
    .examples = "heisen link 3f2a 1234\n"
                "heisen link 3f2a https://github.com/OWNER/NAME/issues/1234",
    .least_arguments = 2,
    .most_arguments = 2,
    .run = run,
};
