#include "base/log.h"
#include "cli/client/connection.h"
#include "daemon/serve/serve.h"

static const struct option_spec options[] = {
    {"listen", "HOST:PORT", "Where to listen (127.0.0.1:7337); port 0 picks a free one"},
    {0},
};

static int run(struct cli *cli, struct error *err)
{
    struct app *app;
    if (cli_text(cli, "server"))
        return error_set(err, ERR_USAGE, "serve takes --db, not --server");
    if (!cli_config_path(cli))
        log_line(LOG_NOTICE,
                 "with no --config, failures are clustered but not hunted; `heisen init` writes one");
    return cli_app(&app, cli, err) < 0 ? -1 : serve(app, cli_text(cli, "listen"), err);
}

const struct command command_serve = {
    .name = "serve",
    .summary = "Run the daemon",
    .examples = "heisen serve --config heisen.yaml",
    .options = {options},
    .run = run,
};
