#include "daemon/triage/issue_table.h"

#include "daemon/common/app/events.h"

const char *const issue_state_names[] = {"pending",     "open", "fixed", "duplicate",
                                         "not-planned", "gone", NULL};
const char *const issue_origin_names[] = {"filed", "linked", "known", NULL};
const char *const news_action_names[] = {"", "reopen", "close", NULL};

bool issue_read(struct issue *out, struct db *db, int64_t id)
{
    *out = (struct issue){0};
    out->storage = db_query(
        db, "SELECT " ISSUE_COLUMNS " FROM issues i JOIN clusters c ON c.id = i.cluster_id WHERE i.id = ?",
        id);
    return db_next(out->storage, ISSUE_MEMBERS(*out));
}

int64_t issue_find(struct db *db, int64_t project_id, const char *tracker, int64_t number)
{
    return db_int(db, "SELECT i.id" FROM_ISSUES " AND i.number = ?3", project_id, tracker, number);
}

void issue_append_event(struct db *db, int64_t id, const char *kind, json_t *detail)
{
    struct issue issue;
    issue_read(&issue, db, id);
    json_t *whole = json_pack("{s:I,s:s?}", "number", (json_int_t)issue.number, "url", issue.url);
    json_object_update_new(whole, detail);
    events_append(db, issue.project_id, issue.cluster_id, kind, whole);
    db_result_free(issue.storage);
}

void issue_add_pending(struct db *db, const char *tracker, const char *cluster_id)
{
    /* If the cluster is split later, the issue goes with its commonest signature. */
    db_exec(db,
            "INSERT INTO issues (cluster_id, tracker, origin, state) SELECT home_id, ?2, 'filed', 'pending'"
            " FROM signatures WHERE cluster_id = ?1 ORDER BY failures DESC, line LIMIT 1",
            cluster_id, tracker);
}

int64_t issue_adopt(struct db *db, const char *tracker, const char *cluster_id, enum issue_origin origin,
                    int64_t number, const char *url)
{
    int64_t id = db_insert(
        db,
        "INSERT INTO issues (cluster_id, tracker, origin, state, number, url) VALUES (?, ?, ?, 'open', ?, ?)",
        cluster_id, tracker, issue_origin_names[origin], number, url);
    issue_append_event(db, id, "issue-linked", json_pack("{s:s}", "origin", issue_origin_names[origin]));
    return id;
}

void issue_delete(struct db *db, int64_t id)
{
    db_exec(db, "DELETE FROM issues WHERE id = ?", id);
}

void issues_delete_elsewhere(struct db *db, const char *tracker, const char *cluster_id)
{
    db_exec(
        db,
        "DELETE FROM issues WHERE tracker <> ? AND cluster_id IN (SELECT id FROM clusters WHERE current_id = ?)",
        tracker, cluster_id);
}

void issues_delete_unsent_elsewhere(struct db *db, const char *tracker, int64_t project_id)
{
    db_exec(db,
            "DELETE FROM issues WHERE number IS NULL AND sent_at IS NULL AND tracker <> ?"
            " AND (SELECT project_id FROM clusters WHERE id = cluster_id) = ?",
            tracker, project_id);
}

void issue_set_sending(struct db *db, int64_t id, const char *section)
{
    db_exec(db, "UPDATE issues SET sent_at = unixepoch(), created_at = unixepoch(), written = ? WHERE id = ?",
            section, id);
}

void issue_set_send_failed(struct db *db, int64_t id, bool in_doubt)
{
    db_exec(db, "UPDATE issues SET sent_at = iif(?, unixepoch(), NULL) WHERE id = ?", in_doubt, id);
}

void issue_set_filed(struct db *db, int64_t id, int64_t number, const char *url)
{
    db_exec(db, "UPDATE issues SET state = 'open', number = ?, url = ? WHERE id = ?", number, url, id);
}

void issue_set_state(struct db *db, int64_t id, enum issue_state state, int64_t closed_at)
{
    db_exec(db,
            "UPDATE issues SET state = ?, closed_at = nullif(?, 0), fix_commit = NULL, verify_hunt_id = NULL,"
            " verified_at = NULL, reviewed_event_id = 0 WHERE id = ?",
            issue_state_names[state], closed_at, id);
}

void issue_set_heard(struct db *db, int64_t id, const char *digest, const char *url,
                     const char *closing_commit)
{
    db_exec(db, "UPDATE issues SET heard = ?, url = ?, closing_commit = ? WHERE id = ?", digest, url,
            closing_commit, id);
}

void issues_mark_changed(struct db *db, const char *tracker, const json_t *digests)
{
    db_exec(db,
            "UPDATE issues SET heard = NULL FROM json_each(?) WHERE tracker = ? AND number = value ->> 0"
            " AND heard <> value ->> 1",
            digests, tracker);
    db_exec(
        db,
        "UPDATE issues SET comments_listed = value ->> 2, comments_unread = 1 FROM json_each(?) WHERE tracker = ?"
        " AND number = value ->> 0 AND value ->> 2 <> coalesce(comments_listed, '')",
        digests, tracker);
}

void issue_set_problem(struct db *db, int64_t id, const char *problem, int64_t retry_at)
{
    db_exec(db, "UPDATE issues SET problem = ?, retry_at = ? WHERE id = ?", problem, retry_at, id);
}

void issue_set_kept(struct db *db, int64_t id, int64_t kept_id, int64_t decision_id)
{
    db_exec(db, "UPDATE issues SET kept_id = nullif(?, 0), decision_id = nullif(?, 0) WHERE id = ?", kept_id,
            decision_id, id);
}

void issue_set_reviewed(struct db *db, int64_t id, const char *section, int64_t now, int64_t failures,
                        int64_t event_id)
{
    db_exec(db,
            "UPDATE issues SET written = coalesce(?, written), reviewed_at = ?, reviewed_failures = ?,"
            " reviewed_event_id = ? WHERE id = ?",
            section, now, failures, event_id, id);
}

void issue_set_fix(struct db *db, int64_t id, const char *commit, int64_t verify_hunt_id)
{
    db_exec(
        db,
        "UPDATE issues SET fix_commit = ?, verify_hunt_id = nullif(?, 0), judged_failure_id = 0 WHERE id = ?",
        commit, verify_hunt_id, id);
}

void issue_set_routed(struct db *db, int64_t id, const json_t *routed)
{
    db_exec(db, "UPDATE issues SET routed = coalesce(?, routed) WHERE id = ?", routed, id);
}

void issue_set_comments_read(struct db *db, int64_t id, int64_t last_comment_id, bool all)
{
    db_exec(db, "UPDATE issues SET last_comment_id = ?, comments_unread = NOT ? WHERE id = ?",
            last_comment_id, all, id);
}

void issue_set_judged(struct db *db, int64_t id, int64_t failure_id)
{
    db_exec(db, "UPDATE issues SET judged_failure_id = ? WHERE id = ?", failure_id, id);
}

void issue_set_verified(struct db *db, int64_t id)
{
    db_exec(db, "UPDATE issues SET verified_at = unixepoch() WHERE id = ?", id);
}

void issue_set_scrubbed(struct db *db, int64_t id)
{
    db_exec(db, "DELETE FROM unscrubbed_issues WHERE issue_id = ?", id);
}

void news_add(struct db *db, int64_t issue_id, const char *key, const char *text, enum news_action action)
{
    db_exec(db,
            "INSERT OR IGNORE INTO issue_news (issue_id, key, text, action) VALUES (?, ?, ?, nullif(?, ''))",
            issue_id, key, text, news_action_names[action]);
}

void news_set_acted(struct db *db, int64_t id)
{
    db_exec(db, "UPDATE issue_news SET action = NULL WHERE id = ?", id);
    db_exec(db, "UPDATE issues SET heard = NULL WHERE id = (SELECT issue_id FROM issue_news WHERE id = ?)",
            id);
}

void news_set_sent(struct db *db, int64_t id, bool sent)
{
    db_exec(db, "UPDATE issue_news SET sent_at = iif(?, unixepoch(), NULL) WHERE id = ?", sent, id);
}

void news_set_posted(struct db *db, int64_t id)
{
    db_exec(db, "UPDATE issue_news SET text = NULL WHERE id = ?", id);
}
