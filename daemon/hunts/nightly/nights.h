/* Nightly stress runs. A night pins one commit, then runs its cells until all have ended or its time is up. */
#pragma once

#include <stdatomic.h>

#include "daemon/common/app/app.h"

enum { NIGHTS_INTERVAL_MS = 500 };

/* revision may be NULL; a budget of 0 is the configured one. ERR_CONFLICT if the project's last night still runs. */
int night_create(int64_t *id, struct db *db, const struct config *config, const char *project,
                 const char *revision, double budget_seconds, struct error *err);
/* Moves every running night along; a ticker_round, given the app. */
int nights_advance(void *data, const atomic_bool *stopping, struct error *err);
/* The newest first, with their cells. project may be NULL, and id 0. */
json_t *nights_view(struct db *db, const char *project, int64_t id, int64_t limit);
