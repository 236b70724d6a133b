#pragma once

#include "daemon/common/store/db.h"

/* In Prometheus's text format. project may be NULL; with one, what is shared among projects is left out. */
GBytes *metrics_text(struct db *db, const char *project);
