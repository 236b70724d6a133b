/* Commands whose reply is what the triage bot did, or would do. */
#pragma once

#include "cli/options/command.h"

/* Arguments as for cli_call(). Prints the reply, and gives the exit status. A GET is a dry run. */
int triage_call(struct cli *cli, const char *method, const char *path, const char *id, json_t *query,
                struct error *err);
