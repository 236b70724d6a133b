/* Nightly stress runs. A night pins one commit, then runs its cells until all have ended or its time is up. A cell is
 * a hunt that measures one test under one scenario on one platform, whatever may fail. */
#pragma once

#include <stdatomic.h>

#include "daemon/common/app/app.h"

enum { NIGHTS_INTERVAL_MS = 500 };

/* revision may be NULL; a budget of 0 is the configured one. ERR_CONFLICT if the project's last night still runs. */
int night_create(int64_t *id, struct db *db, const struct config *config, const char *project,
                 const char *revision, double budget_seconds, struct error *err);
/* Moves every running night along; a ticker_round, given the app. */
int nights_advance(void *data, const atomic_bool *stopping, struct error *err);
/* Deletes some cells of a night that has ended, and the night with the last of them. */
void night_delete_some(struct db *db, int64_t id);
/* Passes the stored notes through a filter. */
void nights_scrub(struct db *db, const struct db_filter *note);
