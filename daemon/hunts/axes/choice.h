/* Which axis a hunt moves along. */
#pragma once

#include "daemon/hunts/axes/commits.h"

/* The arguments are those of commit_axis_open(). */
int axis_open(struct axis **out, struct app *app, const struct config *config, const struct hunt *hunt,
              struct hunt_spec *spec, const json_t *reverts, const atomic_bool *cancel, struct error *err);
