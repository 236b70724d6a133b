#pragma once

#include "base/error.h"

/* Writes a compact snapshot of a database that may be in use, for the owner alone. The copy appears whole or
 * not at all, and never in place of another file. The database is neither created nor upgraded. */
int backup_write(const char *database, const char *path, struct error *err);
