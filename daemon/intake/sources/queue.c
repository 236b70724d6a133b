#include "daemon/intake/sources/queue.h"

#include "daemon/common/app/clock.h"

/* The waits double, so the last try comes some four hours after the first. */
enum { MAX_TRIES = 9, FIRST_RETRY_S = 60 };
/* Longer than any listing looks back. */
enum { DETAILS_KEPT_S = 35 * SECONDS_PER_DAY };

static const struct field run_fields[] =
    FIELDS(struct polled_run, key, version, finished_at, pipeline, id, commit, branch, url, pull_request);

void listing_add(struct run_listing *listing, const struct polled_run *run)
{
    const struct source *source = listing->source;
    if (run->finished_at < source->state.since ||
        !pattern_allows(source->settings->pipelines, run->pipeline) ||
        (run->passed && !source_wants_passes(source, run)))
        return;
    json_t *encoded = record_encode(run, run_fields);
    json_object_update_new(encoded, record_encode(run, source->adapter->run_fields));
    json_array_append_new(listing->runs, encoded);
}

void queue_add(struct db *db, const struct run_listing *listing)
{
    JSON_EACH (run, listing->runs)
        db_exec(
            db,
            "INSERT INTO source_runs (source_id, key, version, finished_at, run)"
            " VALUES (?1, ?2 ->> 'key', ?2 ->> 'version', ?2 ->> 'finished_at', ?2)"
            " ON CONFLICT DO UPDATE SET version = excluded.version, finished_at = excluded.finished_at, run = ?2,"
            " waiting = 1, tries = 0, retry_at = 0 WHERE version < excluded.version",
            listing->source->state.id, run);
}

bool queue_next(struct queue_entry *out, struct db *db, const struct source *source)
{
    *out = (struct queue_entry){.run = {.pipeline = "", .id = "", .location = ""}};
    const json_t *encoded = NULL;
    out->row =
        db_query(db,
                 "SELECT id, tries, run FROM source_runs WHERE source_id = ? AND waiting"
                 " AND retry_at <= unixepoch() AND finished_at >= ? ORDER BY tries, finished_at DESC LIMIT 1",
                 source->state.id, source->client.scarce ? source->state.configured_at : 0);
    bool found = db_next(out->row, &out->id, &out->tries, &encoded);
    record_decode(&out->run, run_fields, encoded);
    record_decode(&out->run, source->adapter->run_fields, encoded);
    out->is_last_try = out->tries + 1 >= MAX_TRIES;
    return found;
}

void queue_end_try(struct db *db, const struct queue_entry *entry, const char *trouble)
{
    if (trouble)
        db_exec(
            db,
            "UPDATE source_runs SET tries = tries + 1, retry_at = unixepoch() + ?, error = ? WHERE id = ?",
            FIRST_RETRY_S << MIN(entry->tries, MAX_TRIES), trouble, entry->id);
    else
        db_exec(db, "UPDATE source_runs SET waiting = 0, error = NULL WHERE id = ?", entry->id);
}

bool queue_has_file(struct db *db, int64_t run_id, const char *key)
{
    return db_int(db, "SELECT 1 FROM source_files WHERE run_id = ? AND key = ?", run_id, key);
}

static const char *failed_job_key(const struct source_file *file)
{
    return file->job.failed ? file->job.key : NULL;
}

void queue_note_file(struct db *db, int64_t run_id, const struct source_file *file, int64_t report_id,
                     const char *why_skipped)
{
    db_exec(db, "INSERT OR IGNORE INTO source_files VALUES (?, ?, ?, ?, ?, ?, nullif(?, 0), ?)", run_id,
            file->key, file->name, file->kind == FILE_LOG, failed_job_key(file), file->job.attempt, report_id,
            why_skipped);
}

json_t *queue_related_reports(struct db *db, int64_t run_id, const struct source_file *file)
{
    return db_column(db,
                     "SELECT report_id FROM source_files WHERE run_id = ?1 AND report_id AND (key = ?2 OR"
                     "  is_log <> ?3 AND coalesce(failed_job = ?4, attempt = ?5))",
                     run_id, file->repeats, file->kind == FILE_LOG, failed_job_key(file), file->job.attempt);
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
    /* A run with skipped files loses its version, so that it is read again when a backfill lists it. It keeps the
     * rows of its stored files, so that their failures do not count twice. */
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

void queue_scrub(struct db *db, const struct db_filter *text)
{
    db_filter_column(db, "source_runs", "error", text);
    db_filter_column(db, "source_files", "skipped", text);
}
