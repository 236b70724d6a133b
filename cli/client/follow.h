/* Watches a hunt to its end, with progress on standard error. */
#pragma once

#include "cli/options/command.h"
#include "daemon/serve/engine.h"

/* engine is what runs the hunt in this process, or NULL if a daemon does. Ctrl-C and a failed hunt are
 * errors. */
int follow_hunt(json_t **hunt, struct cli *cli, struct engine *engine, int64_t id, struct error *err);
/* Call before starting an engine, so that a signal stops it cleanly. */
void follow_catch_signals(void);
bool follow_interrupted(void);
/* A GET that rides out a restart of the daemon. The id takes the place of "%s" in the path. */
int follow_get(json_t **reply, struct cli *cli, const char *path, int64_t id, struct error *err);
