#pragma once

#include "daemon/intake/sources/source.h"

/* The source's place and its troubles, as `heisen sources --json` prints them. */
json_t *source_view(struct db *db, const struct source *source);
