#include <inttypes.h>
#include <string.h>

#include "daemon/triage/steps.h"
#include "daemon/upkeep/decisions.h"

enum { LINE_BYTES = 160 };

int64_t merges_join(int64_t *decision, struct db *db, const struct sync *sync, const char *cluster_id,
                    enum issue_origin origin, int64_t number, const char *url)
{
    int64_t id = issue_find(db, sync->project_id, sync->address, number);
    if (!id)
        return issue_adopt(db, sync->address, cluster_id, origin, number, url);
    char by[LINE_BYTES];
    g_snprintf(by, sizeof by, "issue #%" PRId64, number);
    struct issue row;
    struct error already_one;
    if (issue_read(&row, db, id))
        cluster_merge(decision, db, cluster_id, row.cluster_id, by, &already_one);
    db_result_free(row.storage);
    return id;
}

/* The same thing can happen to an issue twice, so the key includes the latest event. */
static void add_repeatable_news(struct db *db, int64_t id, const char *what, const char *text,
                                enum news_action action)
{
    char key[LINE_BYTES];
    g_snprintf(key, sizeof key, "%s-%" PRId64, what, db_int(db, "SELECT max(id) FROM events"));
    news_add(db, id, key, text, action);
}

/* Points the row's issue at the one that is kept, and closes it if heisen filed it. */
static void supersede(struct db *db, const struct issue *row, int64_t kept_id)
{
    bool own = row->origin == ISSUE_FILED;
    char text[LINE_BYTES];
    g_snprintf(text, sizeof text,
               "%s #%" PRId64 "\n\nThey are now one cluster, which heisen follows there.\n",
               own ? "Duplicate of" : "See", db_int(db, "SELECT number FROM issues WHERE id = ?", kept_id));
    issue_set_kept(db, row->id, kept_id, row->decision_id);
    if (own) {
        issue_set_state(db, row->id, ISSUE_DUPLICATE, time(NULL));
        issue_append_event(db, row->id, "issue-closed", json_pack("{s:s}", "reason", "duplicate"));
    }
    add_repeatable_news(db, row->id, "merged", text, own ? NEWS_CLOSE : NEWS_ONLY);
}

static void restore(struct db *db, const struct issue *row)
{
    issue_set_kept(db, row->id, 0, 0);
    if (row->state != ISSUE_DUPLICATE)
        return;
    issue_set_state(db, row->id, ISSUE_OPEN, 0);
    issue_append_event(db, row->id, "issue-reopened", json_pack("{s:s}", "by", "heisen"));
    add_repeatable_news(db, row->id, "parted",
                        "Its cluster was parted from the one that it had been merged with.\n", NEWS_REOPEN);
}

int merges_reconcile(struct sync *sync, struct error *err)
{
    struct db_result *rows;
    int rc = sync_query(&rows, sync, err,
                        SELECT_ISSUES
                        " AND iif(i.kept_id IS NULL, i.state = 'open' AND NOT " ISSUE_IS_CURRENT ","
                        " c.current_id <> (SELECT other.current_id FROM issues kept"
                        "  JOIN clusters other ON other.id = kept.cluster_id WHERE kept.id = i.kept_id))",
                        sync->project_id, sync->address);
    if (rc == 0 && db_result_size(rows)) {
        struct db *db = store_write(sync->store);
        for (struct issue row; db_next(rows, ISSUE_MEMBERS(row));) {
            int64_t current =
                db_int(db, "SELECT id FROM cluster_issues WHERE cluster_id = ?", row.cluster_id);
            if (row.kept_id)
                restore(db, &row);
            else if (current != row.id)
                supersede(db, &row, current);
        }
        rc = store_end(sync->store, db, 0, err);
    }
    db_result_free(rows);
    return rc;
}

static int read_named(struct tracker_issue *issue, struct sync *sync, const char *name, struct error *err)
{
    bool is_url = g_uri_peek_scheme(name);
    char *plain = is_url ? g_strndup(name, strcspn(name, "?#")) : g_strdup(name + (*name == '#'));
    char *digits = is_url ? g_path_get_basename(plain) : g_strdup(plain);
    gint64 number;
    int rc = 0;
    if (!g_ascii_string_to_signed(digits, 10, 1, INT32_MAX, &number, NULL))
        rc = error_set(err, ERR_USAGE, "expected an issue's number or URL, found '%s'", name);
    else if (tracker_read(issue, sync->tracker, number, err) < 0)
        rc = error_wrap(err, "issue #%" PRId64, (int64_t)number);
    else if (is_url && g_ascii_strncasecmp(plain, issue->url, strlen(issue->url)) != 0)
        rc = error_set(err, ERR_INPUT, "that is not in the project's repository, whose #%" PRId64 " is %s",
                       issue->number, issue->url);
    g_free(digits);
    g_free(plain);
    return rc;
}

/* Of the cluster's earlier issues, an open one that heisen filed is closed as a duplicate; others are forgotten. */
static void replace(struct issue *out, struct db *db, struct sync *sync, const char *cluster_id,
                    const struct tracker_issue *issue)
{
    struct db_result *earlier = db_query(db, SELECT_ISSUES " AND c.current_id = ?3 AND i.number <> ?4",
                                         sync->project_id, sync->address, cluster_id, issue->number);
    int64_t decision,
        id = merges_join(&decision, db, sync, cluster_id, ISSUE_LINKED, issue->number, issue->url);
    issue_read(out, db, id);
    out->kept_id = 0;
    issue_set_kept(db, id, 0, out->decision_id);
    issues_delete_elsewhere(db, sync->address, cluster_id);
    for (struct issue row; db_next(earlier, ISSUE_MEMBERS(row));)
        if (row.state == ISSUE_OPEN && row.origin == ISSUE_FILED)
            supersede(db, &row, id);
        else if (row.state != ISSUE_DUPLICATE)
            issue_delete(db, row.id);
    db_result_free(earlier);
}

int merges_link(struct sync *sync, const char *cluster_id, const char *name, struct error *err)
{
    struct tracker_issue issue = {0};
    struct issue row = {0};
    int rc = read_named(&issue, sync, name, err);
    if (rc == 0) {
        struct db *db = store_write(sync->store);
        replace(&row, db, sync, cluster_id, &issue);
        rc = store_end(sync->store, db, 0, err);
    }
    if (rc == 0) {
        sync_report(sync, &row, (struct action){ACTION_LINK});
        rc = follow_update(sync, &row, &issue, err);
    }
    db_result_free(row.storage);
    tracker_issue_clear(&issue);
    return rc;
}
