/* Where a command's calls go: to a daemon, or to the same handlers on a database of its own. */
#pragma once

#include "cli/options/command.h"

/* The daemon's URL, or NULL if the command works on a database. */
const char *cli_server(const struct cli *cli);
/* The database's path, or NULL for the configuration's. */
const char *cli_database(const struct cli *cli);
/* The configuration's path, or NULL. */
const char *cli_config_path(const struct cli *cli);
/* The database, even if there is a daemon as well. It belongs to cli. */
int cli_app(struct app **out, struct cli *cli, struct error *err);
int cli_send(json_t **reply, struct cli *cli, const struct api_call *call, struct error *err);
/* Takes query, which may be NULL. The "%s" in path, if it has one, stands for id, which is escaped. */
int cli_call(json_t **reply, struct cli *cli, const char *method, const char *path, const char *id,
             json_t *query, struct error *err);
/* The same, but prints the reply: as JSON under --json, and otherwise with show. */
int cli_show(void (*show)(const json_t *reply), struct cli *cli, const char *method, const char *path,
             const char *id, json_t *query, struct error *err);
