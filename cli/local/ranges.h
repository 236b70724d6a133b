/* What a local hunt can vary besides the project's commit: companion repositories, and the value of a variable. */
#pragma once

#include "cli/options/command.h"
#include "daemon/hunts/spec.h"

/* Reads --companion and --values. top is that of the user's tree. */
int ranges_from_cli(struct hunt_spec *spec, const struct cli *cli, const char *top, struct error *err);
