/* The pauses of a hunt's answer, for display. */
#pragma once

#include "daemon/common/store/db.h"
#include "daemon/hunts/view.h"

/* If the answer has pauses, adds "pauses", "unpaused", "on_demand" and "source_lines" to hunt. commit is where it was reproduced. */
void pauses_describe(json_t *hunt, struct db *db, const struct hunt_view *view, const char *commit);
