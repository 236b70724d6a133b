/* The words for the pauses of a hunt's answer. Free each result with g_free(). */
#pragma once

#include "daemon/hunts/view.h"

/* "fails 100% of runs when a thread is held for 1 ms at cache.c:41 in load, against 0 of 3,000 without".
 * append_name writes the names that come from the program; with NULL they stay as they are. */
char *wording_on_demand(const struct hunt_view *view, void (*append_name)(GString *out, const char *name));
/* A line for each pause whose source is known; empty if there is none. */
char *wording_source_lines(const json_t *pauses);
