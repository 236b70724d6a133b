#pragma once

#include "cli/options/command.h"

/* Posts query, which it takes, to path for the first argument, and says what was decided and how to undo it. */
int decision_post(struct cli *cli, const char *path, json_t *query, struct error *err);
