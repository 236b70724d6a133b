#include "cli/client/connection.h"
#include "cli/output/print.h"

static const struct option_spec options[] = {
    {"role", "ROLE", "What the session may do: read or admin (admin)"},
    {"project", "NAME", "Limit the session to one project"},
    {0},
};

static int run(struct cli *cli, struct error *err)
{
    json_t *reply;
    if (cli_call(&reply, cli, "POST", "/api/v1/sign-in-links", NULL, cli_query(cli, options), err) < 0)
        return -1;
    if (cli->json)
        print_json(reply);
    else
        print("%s\n", json_get_text(reply, "url", ""));
    json_decref(reply);
    return 0;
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
