/* Asks the fleet for a hunt. With no daemon on the database, this process stands in for it. */
#pragma once

#include "cli/options/command.h"

/* Posts query, which it takes, to path (as in cli_call()), then follows the hunt unless --detach was given. */
int fleet_hunt_run(json_t **hunt, struct cli *cli, const char *path, const char *id, json_t *query,
                   struct error *err);
/* Whether the cluster's hunt is for the fleet: the user typed no commands, and a daemon or a configuration
 * has some. */
int fleet_hunt_wanted(bool *out, struct cli *cli, struct error *err);
