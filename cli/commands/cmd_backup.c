#include "cli/client/connection.h"
#include "cli/output/print.h"
#include "daemon/common/store/backup.h"

/* Not through the API: that would upgrade the database first, or let a token write files on the daemon's machine. */
static int run(struct cli *cli, struct error *err)
{
    if (cli_text(cli, "server") || (cli_server(cli) && !cli_text(cli, "config")))
        return error_set(err, ERR_USAGE, "run backup on the daemon's machine, with --db or --config");
    struct config *config = NULL;
    const char *database = cli_database(cli), *path = cli->arguments[0];
    if (!database && config_load(&config, cli_config_path(cli), err) < 0)
        return -1;
    if (config)
        database = config->database;
    int rc = backup_write(database, path, err);
    if (rc == 0 && cli->json) {
        json_t *reply = json_pack("{s:o,s:o}", "database", json_text(database), "file", json_text(path));
        print_json(reply);
        json_decref(reply);
    } else if (rc == 0) {
        print_to(stdout, INK_PLAIN, "Backed up %s to %s\n", database, path);
    }
    config_unref(config);
    return rc;
}

const struct command command_backup = {
    .name = "backup",
    .usage = "FILE",
    .summary = "Copy the database to a new file, even while the daemon runs",
    .examples = "heisen backup --config heisen.yaml heisen-$(date +%F).db",
    .least_arguments = 1,
    .most_arguments = 1,
    .run = run,
};
