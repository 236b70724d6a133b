#include "daemon/triage/follow.h"

#include <string.h>

#include "daemon/triage/closing.h"
#include "daemon/triage/known_import.h"
#include "daemon/triage/ledger.h"
#include "daemon/triage/merges.h"

enum { LEAST_OVERLAP_S = 60 };

/* Of a closed issue, a later label or comment may tell why it was closed. Free with g_free(). */
static char *digest_of(const json_t *issue)
{
    const char *state = json_get_text(issue, "state", "");
    if (strcmp(state, "open") == 0)
        return g_strdup(state);
    json_t *parts =
        json_pack("[s,O,O]", state, json_object_get(issue, "closed_at"), json_object_get(issue, "comments"));
    char *digest = json_digest(parts);
    json_decref(parts);
    return digest;
}

static void record_state(struct db *db, const json_t *row, const char *state, int64_t closed_at)
{
    int64_t id = json_get_int(row, "id", 0);
    bool open = strcmp(state, "open") == 0;
    /* A tracker with no reasons for closing cannot show that heisen closed it as a duplicate. */
    if (!open && json_get_bool(row, "kept_id") && strcmp(json_get_text(row, "state", ""), "duplicate") == 0)
        return;
    if (strcmp(state, json_get_text(row, "state", "")) == 0 &&
        (open || closed_at == json_get_int(row, "closed_at", 0)))
        return;
    ledger_set_state(db, id, state, open ? 0 : closed_at);
    if (open)
        merges_take_back(db, row);
    ledger_event(db, id, open ? "issue-reopened" : "issue-closed",
                 open ? json_pack("{s:s}", "by", "a person") : json_pack("{s:s}", "reason", state));
}

/* *original stays NULL unless the issue is closed as a duplicate of one that can be read. */
static int read_closing(struct closing *closing, json_t **original, struct round *round, const json_t *issue,
                        struct error *err)
{
    if (strcmp(json_get_text(issue, "state", ""), "open") == 0)
        return 0;
    if (closing_read(closing, round->tracker, issue, err) < 0)
        return -1;
    if (!closing->original || tracker_read(original, round->tracker, closing->original, err) == 0)
        return 0;
    return err->code == ERR_NOT_FOUND || err->code == ERR_INPUT ? 0 : -1;
}

int follow_hear(struct round *round, const json_t *row, const json_t *issue, struct error *err)
{
    char *digest = digest_of(issue);
    struct closing closing = {0};
    json_t *original = NULL;
    bool changed = strcmp(digest, json_get_text(row, "heard", "")) != 0;
    int rc = changed ? read_closing(&closing, &original, round, issue, err) : 0;
    if (rc == 0 && changed) {
        struct db *db = store_write(round->app->store);
        record_state(db, row, original ? "duplicate" : json_get_text(issue, "state", ""),
                     json_get_int(issue, "closed_at", 0));
        if (original)
            merges_give_way(db, round, row, original);
        db_exec(db, "UPDATE issues SET heard = ?, url = ?, closing_commit = ? WHERE id = ?", digest,
                json_get_text(issue, "url", ""), closing.commit, json_get_int(row, "id", 0));
        rc = store_end(round->app->store, db, 0, err);
    }
    closing_clear(&closing);
    json_decref(original);
    g_free(digest);
    return rc;
}

/* The round began with a list, so it is not the whole repository that is hidden. */
static int record_gone(struct round *round, const json_t *row, struct error *err)
{
    struct db *db = store_write(round->app->store);
    record_state(db, row, "gone", round->now);
    db_exec(db, "UPDATE issues SET heard = 'gone' WHERE id = ?", json_get_int(row, "id", 0));
    /* No list will show it again, and its rule would go on hiding new failures. */
    db_exec(db, "DELETE FROM known_issues WHERE project_id = ? AND number = ?", round->project_id,
            json_get_int(row, "number", 0));
    return store_end(round->app->store, db, 0, err);
}

int follow_issue(json_t **issue, struct round *round, const json_t *row, struct error *err)
{
    json_t *read;
    if (tracker_read(&read, round->tracker, json_get_int(row, "number", 0), err) == 0) {
        int rc = follow_hear(round, row, read, err);
        *issue = rc == 0 ? json_incref(read) : NULL;
        json_decref(read);
        return rc;
    }
    *issue = NULL;
    return err->code == ERR_NOT_FOUND ? record_gone(round, row, err) : -1;
}

int follow_missing(struct round *round, const json_t *row, struct error *err)
{
    json_t *issue = NULL;
    struct error why;
    bool gone = tracker_read(&issue, round->tracker, json_get_int(row, "number", 0), &why) < 0 &&
                why.code == ERR_NOT_FOUND;
    json_decref(issue);
    return gone ? record_gone(round, row, err) : -1;
}

/* An earlier step may have merged the row's cluster, so the row is read again. */
static int follow_row(struct round *round, const json_t *stale, void *unused, struct error *err)
{
    json_t *rows, *issue = NULL;
    if (round_rows(&rows, round, err, LEDGER_ROWS " AND i.id = ?3", round->project_id, round->address,
                   json_get_int(stale, "id", 0)) < 0)
        return -1;
    int rc = json_array_size(rows) ? follow_issue(&issue, round, json_array_get(rows, 0), err) : 0;
    json_decref(issue);
    json_decref(rows);
    return rc;
}

struct changes {
    struct round *round;
    bool imported;
    json_t *digests; /* [[number, digest]] */
};

static int note_change(void *data, const json_t *issue, struct error *err)
{
    struct changes *changes = data;
    char *digest = digest_of(issue);
    json_array_append_new(changes->digests, json_pack("[O,s]", json_object_get(issue, "number"), digest));
    g_free(digest);
    return changes->imported ? known_import_one(changes->round, issue, err) : 0;
}

/* For when the settings have changed. What was never sent there is filed here, and the numbers of that tracker's
 * Known Issues mean other issues here. */
static void leave_other_trackers(struct db *db, const struct round *round)
{
    db_exec(db,
            "DELETE FROM issues WHERE number IS NULL AND sent_at IS NULL AND tracker <> ?2"
            " AND (SELECT project_id FROM clusters WHERE id = cluster_id) = ?1",
            round->project_id, round->address);
    db_exec(db, "DELETE FROM known_issues WHERE project_id = ? AND tracker <> ?", round->project_id,
            round->address);
    db_exec(db,
            "UPDATE trackers SET imported = 0, surveyed = NULL WHERE project_id = ? AND tracker <> ?"
            " AND (imported OR surveyed IS NOT NULL)",
            round->project_id, round->address);
}

/* A list may be behind, so it only says which issues to read: those that differ lose their `heard`. */
static int mark_changes(struct round *round, const json_t *tracker, struct error *err)
{
    int64_t until = json_get_int(tracker, "followed_until", 0);
    struct changes changes = {round, json_get_bool(tracker, "imported"), json_array()};
    int64_t overlap_s = (int64_t)MAX(tracker_lag_s(round->tracker), LEAST_OVERLAP_S);
    struct tracker_filter filter = {.updated_since = until - overlap_s, .latest = &until};
    int rc = tracker_list(round->tracker, &filter, note_change, &changes, err);
    if (rc == 0) {
        struct db *db = store_write(round->app->store);
        db_exec(db,
                "UPDATE issues SET heard = NULL FROM json_each(?) WHERE tracker = ? AND number = value ->> 0"
                " AND heard <> value ->> 1",
                changes.digests, round->address);
        db_exec(
            db,
            "UPDATE trackers SET followed_until = ?1 WHERE project_id = ? AND tracker = ? AND followed_until < ?1",
            until, round->project_id, round->address);
        leave_other_trackers(db, round);
        rc = store_end(round->app->store, db, 0, err);
    }
    json_decref(changes.digests);
    return rc;
}

int follow_changes(struct round *round, struct error *err)
{
    json_t *rows;
    if (round_rows(&rows, round, err, "SELECT * FROM trackers WHERE project_id = ? AND tracker = ?",
                   round->project_id, round->address) < 0)
        return -1;
    int rc = mark_changes(round, json_array_get(rows, 0), err);
    json_decref(rows);
    if (rc == 0)
        rc = round_rows(&rows, round, err,
                        LEDGER_ROWS " AND i.number IS NOT NULL AND i.heard IS NULL AND " LEDGER_HAS_NO_ACTION,
                        round->project_id, round->address);
    return rc < 0 ? -1 : ledger_each(round, rows, follow_row, NULL, err);
}
