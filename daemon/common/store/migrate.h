#pragma once

#include "daemon/common/store/db.h"

/* Applies the files of schema/migrations that the database lacks, all or none. Refuses a database that is
 * another program's, or a newer release's. */
int migrate(struct db *db, const char *path, struct error *err);
/* Refuses the same, and changes nothing. */
int migrate_read_version(int64_t *version, struct db *db, const char *path, struct error *err);
