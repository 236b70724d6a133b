#include "daemon/intake/sources/queue.h"

#include "daemon/common/app/clock.h"
#include "daemon/intake/sources/reading.h"

/* The waits double, so the last try comes some four hours after the first. */
enum { MAX_TRIES = 9, FIRST_RETRY_S = 60 };
/* Longer than any listing looks back. */
enum { DETAILS_KEPT_S = 35 * SECONDS_PER_DAY };

void queue_add(struct db *db, const struct source *source, const json_t *runs)
{
    JSON_EACH (run, runs) {
        int64_t finished_at = json_get_int(run, "finished_at", 0);
        if (finished_at < source->since ||
            !source_wants(source->settings->pipelines, json_get_text(run, "pipeline", "")) ||
            (json_get_bool(run, "passed") && !source_wants_passes(source, run)))
            continue;
        db_exec(
            db,
            "INSERT INTO source_runs (source_id, key, version, finished_at, run) VALUES (?1, ?2, ?3, ?4, ?5)"
            " ON CONFLICT DO UPDATE SET version = ?3, finished_at = ?4, run = ?5, waiting = 1, tries = 0,"
            " retry_at = 0 WHERE version < ?3",
            source->id, json_get_text(run, "key", ""), json_get_int(run, "version", 0), finished_at, run);
    }
}

/* A rate limit, an outage or our own stopping is not the run's fault, and costs it no try. */
static int settle(const struct reading *reading, int64_t tries, const struct error *trouble,
                  struct error *err)
{
    const struct source *source = reading->source;
    if (trouble && (*source->client.cancel || client_is_resting(&source->client))) {
        *err = *trouble;
        return -1;
    }
    struct db *db = store_write(source->app->store);
    if (trouble)
        db_exec(
            db,
            "UPDATE source_runs SET tries = tries + 1, retry_at = unixepoch() + ?, error = ? WHERE id = ?",
            FIRST_RETRY_S << MIN(tries, MAX_TRIES), trouble->message, reading->run_id);
    else
        db_exec(db, "UPDATE source_runs SET waiting = 0, error = NULL WHERE id = ?", reading->run_id);
    return store_end(source->app->store, db, 0, err);
}

int queue_read_next(struct source *source, struct error *err)
{
    struct db *db = store_read(source->app->store);
    json_t *row =
        db_row(db,
               "SELECT id, tries, run AS \"run:json\" FROM source_runs WHERE source_id = ? AND waiting"
               " AND retry_at <= unixepoch() AND finished_at >= ? ORDER BY tries, finished_at DESC LIMIT 1",
               source->id, source->client.scarce ? source->configured_at : 0);
    int rc = store_end(source->app->store, db, 0, err);
    if (rc == 0 && row) {
        int64_t tries = json_get_int(row, "tries", 0);
        struct reading reading = {source, json_object_get(row, "run"), json_get_int(row, "id", 0),
                                  .last_try = tries + 1 >= MAX_TRIES};
        struct error trouble;
        bool failed = reading_perform(&reading, &trouble) < 0;
        rc = settle(&reading, tries, failed ? &trouble : NULL, err) < 0 ? -1 : 1;
    }
    json_decref(row);
    return rc;
}

void queue_hurry(struct db *db, int64_t source_id)
{
    db_exec(db, "UPDATE source_runs SET retry_at = 0 WHERE source_id = ? AND waiting AND tries > 0",
            source_id);
}

void queue_retry_skipped(struct db *db, int64_t source_id, int64_t since)
{
    db_exec(
        db,
        "UPDATE source_runs SET waiting = 1, tries = 0, retry_at = 0 WHERE source_id = ? AND finished_at >= ?"
        " AND id IN (SELECT run_id FROM source_files WHERE skipped IS NOT NULL)",
        source_id, since);
    db_exec(db,
            "DELETE FROM source_files WHERE skipped IS NOT NULL"
            " AND run_id IN (SELECT id FROM source_runs WHERE source_id = ? AND finished_at >= ?)",
            source_id, since);
}

void queue_shrink(struct db *db, int64_t source_id)
{
    json_t *old =
        db_column(db,
                  "UPDATE source_runs SET run = '{}' WHERE source_id = ? AND NOT waiting AND run <> '{}'"
                  " AND finished_at < unixepoch() - ? RETURNING id",
                  source_id, DETAILS_KEPT_S);
    /* With no version, a run is read again when a backfill lists it. What it did store then keeps its failures
     * from counting twice. */
    db_exec(db,
            "UPDATE source_runs SET version = 0 WHERE id IN (SELECT run_id FROM source_files"
            " WHERE skipped IS NOT NULL AND run_id IN (SELECT value FROM json_each(?)))",
            old);
    db_exec(db,
            "DELETE FROM source_files WHERE run_id IN (SELECT value FROM json_each(?))"
            " AND (skipped IS NOT NULL OR (SELECT version FROM source_runs WHERE id = run_id) > 0)",
            old);
    json_decref(old);
}
