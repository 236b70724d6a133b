#include "daemon/triage/ledger.h"

#include "base/log.h"
#include "daemon/common/app/events.h"

enum { RETRY_REFUSED_AFTER_S = 3600 };

json_t *ledger_find(struct db *db, const struct round *round, int64_t number)
{
    return db_row(db, LEDGER_ROWS " AND i.number = ?3", round->project_id, round->address, number);
}

int64_t ledger_adopt(struct db *db, const struct round *round, const char *cluster_id, const char *origin,
                     const json_t *issue)
{
    int64_t id = db_insert(
        db,
        "INSERT INTO issues (cluster_id, tracker, origin, state, number, url) VALUES (?, ?, ?, 'open', ?, ?)",
        cluster_id, round->address, origin, json_get_int(issue, "number", 0),
        json_get_text(issue, "url", ""));
    ledger_event(db, id, "issue-linked", json_pack("{s:s}", "origin", origin));
    return id;
}

void ledger_event(struct db *db, int64_t id, const char *kind, json_t *detail)
{
    json_t *row = db_row(db,
                         "SELECT c.project_id, c.current_id, i.number, i.url FROM issues i"
                         " JOIN clusters c ON c.id = i.cluster_id WHERE i.id = ?",
                         id);
    json_t *whole = json_pack("{s:O?,s:O?}", "number", json_object_get(row, "number"), "url",
                              json_object_get(row, "url"));
    json_object_update_new(whole, detail);
    events_append(db, json_get_int(row, "project_id", 0), json_get_text(row, "current_id", NULL), kind,
                  whole);
    json_decref(row);
}

void ledger_tell(struct db *db, int64_t id, const char *key, const char *text, const char *action)
{
    db_exec(db, "INSERT OR IGNORE INTO issue_news (issue_id, key, text, action) VALUES (?, ?, ?, ?)", id, key,
            text, action);
}

void ledger_set_state(struct db *db, int64_t id, const char *state, int64_t closed_at)
{
    db_exec(db,
            "UPDATE issues SET state = ?, closed_at = nullif(?, 0), fix_commit = NULL, verify_hunt_id = NULL,"
            " verified_at = NULL, reviewed_event_id = 0 WHERE id = ?",
            state, closed_at, id);
}

bool ledger_may_send(const struct round *round, int64_t sent_at)
{
    return !sent_at || (double)(round->now - sent_at) > tracker_lag_s(round->tracker);
}

static bool concerns_one_issue(const struct error *err)
{
    return err->code == ERR_INPUT || err->code == ERR_FORBIDDEN || err->code == ERR_NOT_FOUND ||
           err->code == ERR_TOO_LARGE;
}

static int take_step(struct round *round, const json_t *row, ledger_step *step, void *context,
                     struct error *err)
{
    int64_t id = json_get_int(row, "id", 0);
    if (step(round, row, context, err) == 0)
        return json_get_text(row, "problem", NULL)
                   ? round_exec(round, err, "UPDATE issues SET problem = NULL, retry_at = 0 WHERE id = ?", id)
                   : 0;
    if (!concerns_one_issue(err))
        return -1;
    struct error refusal = *err;
    round_note(round, "refused", row, json_pack("{s:s}", "problem", refusal.message));
    if (!round->by_hand)
        log_line(LOG_WARNING, "triage: the issue of %s: %s", json_get_text(row, "cluster_id", ""),
                 refusal.message);
    return round_exec(round, err, "UPDATE issues SET problem = ?, retry_at = ? WHERE id = ?", refusal.message,
                      round->now + RETRY_REFUSED_AFTER_S, id);
}

int ledger_each(struct round *round, json_t *rows, ledger_step *step, void *context, struct error *err)
{
    int rc = 0;
    JSON_EACH (row, rows)
        if (rc == 0 && round->cancel && *round->cancel)
            rc = error_set(err, ERR_TRANSIENT, "stopped");
        else if (rc == 0 && (round->by_hand || json_get_int(row, "retry_at", 0) <= round->now))
            rc = take_step(round, row, step, context, err);
    json_decref(rows);
    return rc;
}
