/* Nights, and how each differs from an earlier one. */
#pragma once

#include "daemon/common/store/db.h"

/* Those before the night with this id, newest first, without their cells. project may be NULL. */
json_t *night_list(struct db *db, const char *project, int64_t before, int64_t limit);
/* Adds its cells to a night of that list. */
void night_add_cells(json_t *night, struct db *db);
/* A night with its cells, and with its changes against another. If that is 0, it is the latest earlier night that ran
 * anything on its branch. scope is the one project that may be shown, or NULL. */
int night_view(json_t **out, struct db *db, const char *scope, int64_t id, int64_t against,
               struct error *err);
