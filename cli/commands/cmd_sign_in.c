#include "cli/client/connection.h"
#include "cli/output/print.h"

static const struct option_spec options[] = {
    {"role", "ROLE", "What the session may do: read or admin (admin)"},
    {"project", "NAME", "Limit the session to one project"},
    {0},
};

static void print_link(const json_t *reply)
{
    print("%s\n", json_get_text(reply, "url", ""));
}

static int run(struct cli *cli, struct error *err)
{
    return cli_show(print_link, cli, "POST", "/api/v1/sign-in-links", NULL, cli_query(cli, options), err);
}

const struct command command_sign_in = {
    .name = "sign-in",
    .summary = "Print a link that signs one browser in to the web pages\n"
               "It works once, within 15 minutes.",
    .examples = "heisen sign-in\n"
                "heisen sign-in --role read --project runtime",
    .options = {options},
    .run = run,
};
