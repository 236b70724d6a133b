#include "cli/client/connection.h"
#include "cli/output/print.h"

static int run(struct cli *cli, struct error *err)
{
    json_t *reply;
    if (!cli->json && terminal_width(stdout))
        return error_set(err, ERR_USAGE, "the file may be binary: redirect the output");
    if (cli_call(&reply, cli, "GET", "/api/v1/files/%s", cli->arguments[0], NULL, err) < 0)
        return -1;
    size_t size;
    unsigned char *content = g_base64_decode(json_get_text(reply, "base64", ""), &size);
    if (cli->json)
        print_json(reply);
    else
        fwrite(content, 1, size, stdout);
    g_free(content);
    json_decref(reply);
    return 0;
}

const struct command command_fetch = {
    .name = "fetch",
    .usage = "FILE-ID",
    .summary = "Print a dump or result file that a rerun left",
    .examples = "heisen fetch 7 > core",
    .least_arguments = 1,
    .most_arguments = 1,
    .run = run,
};
