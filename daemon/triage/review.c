#include "daemon/triage/review.h"

#include <string.h>

#include "core/issue/body.h"
#include "daemon/triage/facts.h"
#include "daemon/triage/follow.h"
#include "daemon/triage/ledger.h"
#include "daemon/triage/text.h"

/* Edits of counts alone in one automatic round. At a round a minute, that stays within GitHub's 500 writes an hour,
 * and leaves time for what matters more. */
enum { MAX_REFRESHES = 5 };

/* An event may be news, which does not wait; more failures wait for the next refresh. */
static json_t *due_rows(struct db *db, const struct round *round)
{
    double refresh_s = round->by_hand ? 0 : json_get_real(round->settings, "refresh", 0);
    return db_rows(
        db,
        "SELECT * FROM (SELECT *, (SELECT sum(failures + rerun_failures) FROM signatures"
        "  WHERE cluster_id = row.cluster_id) AS failures, (SELECT max(e.id) FROM clusters alias"
        "  JOIN events e ON e.cluster_id = alias.id WHERE alias.current_id = row.cluster_id) AS event_id"
        " FROM (" LEDGER_ROWS " AND i.state = 'open' AND NOT today.muted AND " LEDGER_IS_KEPT
        " AND " LEDGER_HAS_NO_ACTION ") row)"
        " WHERE event_id > reviewed_event_id OR failures <> reviewed_failures AND reviewed_at <= ?3"
        " ORDER BY reviewed_at",
        round->project_id, round->address, round->now - (int64_t)refresh_s);
}

/* {section, news}: the section if it has changed, and the news that was not told. The body of a Known Issue is
 * left to its own tools. */
static json_t *changes_of(struct db *db, const struct round *round, const json_t *row)
{
    json_t *facts = facts_gather(db, round, json_get_text(row, "cluster_id", "")), *news = text_news(facts);
    for (size_t i = json_array_size(news); i-- > 0;)
        if (db_int(db, "SELECT 1 FROM issue_news WHERE issue_id = ? AND key = ?", json_get_int(row, "id", 0),
                   json_get_text(json_array_get(news, i), "key", "")))
            json_array_remove(news, i);
    char *section = text_section(facts);
    bool differs = strcmp(json_get_text(row, "origin", ""), "known") != 0 &&
                   strcmp(section, json_get_text(row, "written", "")) != 0;
    json_t *changes = json_pack("{s:s*,s:o}", "section", differs ? section : NULL, "news", news);
    g_free(section);
    json_decref(facts);
    return changes;
}

/* The body is read just before it is written, since trackers have no way to say "unless it has changed". */
static int write_section(bool *open, struct round *round, const json_t *row, const char *section,
                         struct error *err)
{
    json_t *issue;
    if (follow_issue(&issue, round, row, err) < 0)
        return -1;
    *open = strcmp(json_get_text(issue, "state", ""), "open") == 0;
    char *body = *open ? body_with_section(json_get_text(issue, "body", ""), section,
                                           json_get_text(row, "written", NULL))
                       : NULL;
    int rc = body ? tracker_set_text(round->tracker, json_get_int(row, "number", 0), NULL, body, err) : 0;
    if (rc == 0 && body)
        round_note(round, "update", row, json_pack("{s:s}", "body", section));
    g_free(body);
    json_decref(issue);
    return rc;
}

static int record_review(struct round *round, const json_t *row, const json_t *changes, struct error *err)
{
    int64_t id = json_get_int(row, "id", 0);
    struct db *db = store_write(round->app->store);
    JSON_EACH (news, json_object_get(changes, "news"))
        ledger_tell(db, id, json_get_text(news, "key", ""),
                    news_index ? NULL : json_get_text(news, "text", ""), NULL);
    db_exec(db,
            "UPDATE issues SET written = coalesce(?, written), reviewed_at = ?, reviewed_failures = ?,"
            " reviewed_event_id = ? WHERE id = ?",
            json_get_text(changes, "section", NULL), round->now, json_get_int(row, "failures", 0),
            json_get_int(row, "event_id", 0), id);
    return store_end(round->app->store, db, 0, err);
}

static int review_one(struct round *round, const json_t *row, void *context, struct error *err)
{
    int *refreshes = context;
    bool only_counts = json_get_int(row, "event_id", 0) <= json_get_int(row, "reviewed_event_id", 0);
    if (only_counts && !round->by_hand && *refreshes >= MAX_REFRESHES)
        return 0;
    struct db *db = store_read(round->app->store);
    json_t *changes = changes_of(db, round, row);
    const char *section = json_get_text(changes, "section", NULL);
    bool open = true;
    *refreshes += only_counts && section;
    int rc = store_end(round->app->store, db, 0, err);
    if (rc == 0 && section)
        rc = write_section(&open, round, row, section, err);
    if (rc == 0 && open)
        rc = record_review(round, row, changes, err);
    json_decref(changes);
    return rc;
}

int review_run(struct round *round, struct error *err)
{
    struct db *db = store_read(round->app->store);
    json_t *rows = due_rows(db, round);
    int rc = store_end(round->app->store, db, 0, err);
    if (rc == 0)
        rc = ledger_each(round, json_incref(rows), review_one, &(int){0}, err);
    json_decref(rows);
    return rc;
}

void review_preview(struct round *round, struct db *db)
{
    json_t *rows = due_rows(db, round);
    JSON_EACH (row, rows) {
        json_t *changes = changes_of(db, round, row);
        json_t *section = json_object_get(changes, "section"),
               *news = json_array_get(json_object_get(changes, "news"), 0);
        if (section)
            round_note(round, "update", row, json_pack("{s:O}", "body", section));
        if (news)
            round_note(round, "comment", row, json_pack("{s:O}", "body", json_object_get(news, "text")));
        json_decref(changes);
    }
    json_decref(rows);
}
