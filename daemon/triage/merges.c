#include <inttypes.h>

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

void merges_supersede(struct db *db, const struct issue *row, int64_t kept_id)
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
                merges_supersede(db, &row, current);
        }
        rc = store_end(sync->store, db, 0, err);
    }
    db_result_free(rows);
    return rc;
}
