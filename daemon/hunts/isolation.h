/* A pass counts only if the test really ran, on the code of that commit. Toolchains have ways to defeat that. */
#pragma once

#include "daemon/hunts/spec.h"

/* Variables for any run. */
json_t *isolation_for_any_run(void);
/* Points a spec whose commands were typed in the user's tree, at top, to heisen's checkouts instead: its arguments,
 * search paths and Python's editable installs. Refuses a shell line that names the user's tree. */
int isolation_leave_tree(struct hunt_spec *spec, const char *top, const char *cache_dir, struct error *err);
