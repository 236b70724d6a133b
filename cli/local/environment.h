/* What a local hunt's results depend on besides its commands and the commit. */
#pragma once

#include "daemon/hunts/spec.h"

/* A digest of the environment, less what differs from one terminal to the next, and of the programs and files
 * outside the repository that the spec's commands name. When it changes, nothing measured or built before is
 * used. Free with g_free(). */
char *environment_digest(const struct hunt_spec *spec);
