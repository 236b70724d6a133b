/* What a local hunt's results depend on besides its commands and the commit. */
#pragma once

#include "base/json.h"

/* A digest of the environment, less what differs from one terminal to the next, and of the programs and files
 * outside the repository that the spec's commands name. When it changes, nothing measured or built before is
 * used. */
json_t *surroundings_digest(const json_t *spec);
