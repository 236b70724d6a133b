#include "daemon/triage/news.h"

#include <string.h>

#include "core/issue/body.h"
#include "daemon/common/app/clock.h"
#include "daemon/triage/follow.h"
#include "daemon/triage/ledger.h"

#define UNSENT_ROWS                                                                                              \
    "SELECT row.id, row.cluster_id, row.number, row.url, row.state, row.problem, row.retry_at, n.id AS news_id," \
    " n.key, n.text, n.action, n.sent_at FROM issue_news n INDEXED BY issue_news_unsent"                         \
    " JOIN (" LEDGER_ROWS                                                                                        \
    " AND i.state <> 'gone') row ON row.id = n.issue_id WHERE n.text IS NOT NULL ORDER BY n.id"

static int take_action(struct round *round, const json_t *row, struct error *err)
{
    const char *action = json_get_text(row, "action", NULL);
    if (!action)
        return 0;
    if (tracker_set_open(round->tracker, json_get_int(row, "number", 0), strcmp(action, "reopen") == 0, err) <
        0)
        return -1;
    round_note(round, action, row, NULL);
    struct db *db = store_write(round->app->store);
    db_exec(db, "UPDATE issue_news SET action = NULL WHERE id = ?", json_get_int(row, "news_id", 0));
    db_exec(db, "UPDATE issues SET heard = NULL WHERE id = ?", json_get_int(row, "id", 0));
    return store_end(round->app->store, db, 0, err);
}

static int look_for(bool *found, struct round *round, const json_t *row, const char *marker,
                    struct error *err)
{
    json_t *comments;
    if (tracker_comments(&comments, round->tracker, json_get_int(row, "number", 0),
                         json_get_int(row, "sent_at", 0) - SECONDS_PER_DAY, err) < 0)
        return -1;
    JSON_EACH (comment, comments)
        *found |= strstr(json_get_text(comment, "body", ""), marker) != NULL;
    json_decref(comments);
    return 0;
}

static int post(struct round *round, const json_t *row, const char *marker, struct error *err)
{
    int64_t id = json_get_int(row, "news_id", 0);
    if (round_exec(round, err, "UPDATE issue_news SET sent_at = unixepoch() WHERE id = ?", id) < 0)
        return -1;
    char *body = g_strconcat(json_get_text(row, "text", ""), "\n", marker, NULL);
    int rc = tracker_comment(round->tracker, json_get_int(row, "number", 0), body, err);
    g_free(body);
    struct error ignored;
    if (rc < 0)
        round_exec(round, &ignored, "UPDATE issue_news SET sent_at = iif(?, unixepoch(), NULL) WHERE id = ?",
                   tracker_in_doubt(round->tracker), id);
    else
        round_note(round, "comment", row, json_pack("{s:O}", "body", json_object_get(row, "text")));
    return rc;
}

static int send_one(struct round *round, const json_t *row, void *unused, struct error *err)
{
    int64_t sent_at = json_get_int(row, "sent_at", 0);
    char *marker = body_news_marker(json_get_text(row, "key", ""));
    bool there = false;
    int rc = take_action(round, row, err);
    if (rc == 0 && sent_at)
        rc = look_for(&there, round, row, marker, err);
    if (rc == 0 && !there && ledger_may_send(round, sent_at)) {
        rc = post(round, row, marker, err);
        there = true;
    }
    if (rc == 0 && there)
        rc = round_exec(round, err, "UPDATE issue_news SET text = NULL WHERE id = ?",
                        json_get_int(row, "news_id", 0));
    g_free(marker);
    return rc < 0 && err->code == ERR_NOT_FOUND ? follow_missing(round, row, err) : rc;
}

int news_send(struct round *round, struct error *err)
{
    json_t *rows;
    if (round_rows(&rows, round, err, UNSENT_ROWS, round->project_id, round->address) < 0)
        return -1;
    return ledger_each(round, rows, send_one, NULL, err);
}

void news_preview(struct round *round, struct db *db)
{
    json_t *rows = db_rows(db, UNSENT_ROWS, round->project_id, round->address);
    JSON_EACH (row, rows) {
        if (json_get_text(row, "action", NULL))
            round_note(round, json_get_text(row, "action", NULL), row, NULL);
        round_note(round, "comment", row, json_pack("{s:O}", "body", json_object_get(row, "text")));
    }
    json_decref(rows);
}
