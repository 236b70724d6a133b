#include <inttypes.h>

#include "daemon/intake/known/known_table.h"
#include "daemon/triage/steps.h"
#include "daemon/upkeep/decisions.h"

enum { LEAST_OVERLAP_S = 60 };

/* A closed issue's digest covers its comments, since a later one may tell why it was closed. Free with g_free(). */
static char *digest_of(const struct tracker_issue *issue)
{
    const char *state = issue_state_names[issue->state];
    if (issue->state == ISSUE_OPEN)
        return g_strdup(state);
    json_t *parts = json_pack("[s,I,I]", state, (json_int_t)issue->closed_at, (json_int_t)issue->comments);
    char *digest = json_digest(parts);
    json_decref(parts);
    return digest;
}

static bool was_replaced(const struct issue *row)
{
    return row->kept_id && row->state == ISSUE_DUPLICATE;
}

/* Undoes the merge that closing the issue caused, if that can still be done. */
static void undo_merge(struct db *db, const struct issue *row)
{
    int64_t undoing;
    struct error too_late;
    if (row->decision_id &&
        decision_undo(&undoing, db, row->decision_id, NULL, "the reopening of its issue", &too_late) == 0)
        issue_set_kept(db, row->id, 0, 0);
}

static void record_state(struct db *db, const struct issue *row, enum issue_state state, int64_t closed_at)
{
    if (state == ISSUE_OPEN && row->state != ISSUE_OPEN) {
        issue_set_state(db, row->id, state, 0);
        undo_merge(db, row);
        issue_append_event(db, row->id, "issue-reopened", json_pack("{s:s}", "by", "a person"));
    }
    /* A replaced issue stays a duplicate, since a tracker with no reasons for closing shows it as fixed. */
    if (state != ISSUE_OPEN && !was_replaced(row) && (state != row->state || closed_at != row->closed_at)) {
        issue_set_state(db, row->id, state, closed_at);
        issue_append_event(db, row->id, "issue-closed",
                           json_pack("{s:s}", "reason", issue_state_names[state]));
    }
}

/* *original stays empty unless the issue is closed as a duplicate of one that can be read. */
static int read_closing(struct tracker_closing *closing, struct tracker_issue *original, struct sync *sync,
                        const struct tracker_issue *issue, struct error *err)
{
    if (issue->state == ISSUE_OPEN)
        return 0;
    if (tracker_read_closing(closing, sync->tracker, issue, err) < 0)
        return -1;
    if (!closing->original || tracker_read(original, sync->tracker, closing->original, err) == 0)
        return 0;
    return err->code == ERR_NOT_FOUND || err->code == ERR_INPUT ? 0 : -1;
}

int follow_update(struct sync *sync, const struct issue *row, const struct tracker_issue *issue,
                  struct error *err)
{
    char *digest = digest_of(issue);
    struct tracker_closing closing = {0};
    struct tracker_issue original = {0};
    int rc = 0;
    if (g_strcmp0(digest, row->heard) != 0 &&
        (rc = read_closing(&closing, &original, sync, issue, err)) == 0) {
        struct db *db = store_write(sync->store);
        record_state(db, row, original.number ? ISSUE_DUPLICATE : issue->state, issue->closed_at);
        /* The clusters are merged only once, so that what people have decided since then stands. */
        if (original.number && !was_replaced(row)) {
            int64_t decision = 0;
            int64_t kept_id = merges_join(&decision, db, sync, row->cluster_id, ISSUE_LINKED, original.number,
                                          original.url);
            issue_set_kept(db, row->id, kept_id, decision);
        }
        issue_set_heard(db, row->id, digest, issue->url, closing.commit);
        rc = store_end(sync->store, db, 0, err);
    }
    tracker_issue_clear(&original);
    g_free(closing.by);
    g_free(closing.commit);
    g_free(digest);
    return rc;
}

/* The sync began with a list that worked, so "not found" means this issue, and not the whole repository. */
static int record_gone(struct sync *sync, const struct issue *row, struct error *err)
{
    struct db *db = store_write(sync->store);
    record_state(db, row, ISSUE_GONE, sync->now);
    issue_set_heard(db, row->id, issue_state_names[ISSUE_GONE], row->url, row->closing_commit);
    /* No list will show it again, and its rule would go on hiding new failures. */
    known_issue_delete(db, sync->project_id, row->number);
    return store_end(sync->store, db, 0, err);
}

int follow_issue(struct tracker_issue *out, struct sync *sync, const struct issue *row, struct error *err)
{
    *out = (struct tracker_issue){0};
    if (tracker_read(out, sync->tracker, row->number, err) == 0)
        return follow_update(sync, row, out, err);
    return err->code == ERR_NOT_FOUND ? record_gone(sync, row, err) : -1;
}

int follow_missing(struct sync *sync, const struct issue *row, struct error *err)
{
    struct tracker_issue issue = {0};
    struct error why;
    bool gone = tracker_read(&issue, sync->tracker, row->number, &why) < 0 && why.code == ERR_NOT_FOUND;
    tracker_issue_clear(&issue);
    return gone ? record_gone(sync, row, err) : -1;
}

/* Following an earlier issue may have merged this one's cluster, so its row is read again. */
static int follow_row(struct sync *sync, const struct issue *stale, void *unused, struct error *err)
{
    struct issue row;
    struct tracker_issue issue = {0};
    struct db *db = store_read(sync->store);
    bool exists = issue_read(&row, db, stale->id);
    int rc = store_end(sync->store, db, 0, err);
    if (rc == 0 && exists)
        rc = follow_issue(&issue, sync, &row, err);
    tracker_issue_clear(&issue);
    db_result_free(row.storage);
    return rc;
}

struct changed_issues {
    struct sync *sync;
    json_t *digests; /* for issues_mark_changed() */
};

static int note_change(void *data, const struct tracker_issue *issue, struct error *err)
{
    struct changed_issues *changed = data;
    char *digest = digest_of(issue);
    json_t *comments =
        issue->comments ? json_sprintf("%" PRId64 " %" PRId64, issue->comments, issue->updated_at) : NULL;
    json_array_append_new(changed->digests,
                          json_pack("[I,s,o?]", (json_int_t)issue->number, digest, comments));
    g_free(digest);
    return changed->sync->progress.imported ? known_import_one(&(struct error){0}, changed->sync, issue, err)
                                            : 0;
}

/* A list may be out of date, so it only decides which issues are read. */
static int mark_changes(struct sync *sync, struct error *err)
{
    struct changed_issues changed = {sync, json_array()};
    int64_t until = sync->progress.followed_until,
            overlap_s = (int64_t)MAX(sync->tracker->lag_s, LEAST_OVERLAP_S);
    struct tracker_filter filter = {.updated_since = until - overlap_s, .latest = &until};
    int rc = tracker_list(sync->tracker, &filter, note_change, &changed, err);
    if (rc == 0) {
        struct db *db = store_write(sync->store);
        issues_mark_changed(db, sync->address, changed.digests);
        sync->progress.followed_until = until;
        sync_save(db, sync);
        /* The settings may have named another tracker before. What was never sent there is filed here, and the
         * numbers of its Known Issues mean other issues here. */
        issues_delete_unsent_elsewhere(db, sync->address, sync->project_id);
        known_issues_delete_other_trackers(db, sync->project_id, sync->address);
        sync_reset_others(db, sync);
        rc = store_end(sync->store, db, 0, err);
    }
    json_decref(changed.digests);
    return rc;
}

int follow_changes(struct sync *sync, struct error *err)
{
    if (mark_changes(sync, err) < 0)
        return -1;
    return sync_each(sync, follow_row, NULL, err,
                     SELECT_ISSUES
                     " AND i.number IS NOT NULL AND i.heard IS NULL AND " ISSUE_AWAITS_NO_ACTION,
                     sync->project_id, sync->address);
}
