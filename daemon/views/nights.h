#pragma once

#include "daemon/common/store/db.h"

/* The newest first, with their cells. project may be NULL, and id 0. */
json_t *nights_view(struct db *db, const char *project, int64_t id, int64_t limit);
