/* How others bring a source's next poll forward. db is the writer; the poller sees the change at its next round. */
#pragma once

#include "daemon/intake/sources/source.h"

/* For a person, who waits until the source's view no longer says "polling". */
void source_ask_poll(struct db *db, const struct source *source);
void source_ask_backfill(struct db *db, const struct source *source, int64_t since);
/* For a webhook: soon, but not so often that a busy repository's deliveries spend the rate limit. */
void source_wake(struct db *db, const struct source *source);
