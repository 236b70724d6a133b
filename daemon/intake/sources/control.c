#include "daemon/intake/sources/control.h"

#include "daemon/common/app/clock.h"
#include "daemon/intake/sources/queue.h"

enum { LEAST_GAP_S = 15 };

void source_ask_poll(struct db *db, const struct source *source)
{
    int64_t id = source_intern(db, source);
    db_exec(db, "UPDATE sources SET asked = asked + 1, due_at = 0 WHERE id = ?", id);
    queue_hurry(db, id);
}

void source_ask_backfill(struct db *db, const struct source *source, int64_t since)
{
    int64_t id = source_intern(db, source);
    /* A run that finished just after that time began before it. */
    int64_t from = MAX(since - MIN(source->adapter->lookback_s, SECONDS_PER_DAY), 0);
    db_exec(
        db,
        "UPDATE sources SET since = min(since, ?), sweep_from = iif(sweep_to IS NULL, ?2, min(sweep_from, ?2)),"
        " sweep_to = unixepoch() WHERE id = ?",
        since, from, id);
    queue_retry_skipped(db, id, since);
    source_ask_poll(db, source);
}

void source_wake(struct db *db, const struct source *source)
{
    db_exec(db, "UPDATE sources SET due_at = min(due_at, coalesce(listed_at, 0) + ?) WHERE id = ?",
            LEAST_GAP_S, source_intern(db, source));
}
