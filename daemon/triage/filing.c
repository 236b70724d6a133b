#include <string.h>

#include "base/text_tree.h"
#include "core/issue/body.h"
#include "daemon/common/app/clock.h"
#include "daemon/common/app/events.h"
#include "daemon/triage/draft.h"
#include "daemon/triage/steps.h"
#include "daemon/triage/text.h"

enum { CLOCK_SKEW_S = SECONDS_PER_DAY, RESURVEY_S = 3600 };

#define SELECT_PENDING SELECT_ISSUES " AND i.state = 'pending'"

/* It changes whenever the candidates may have. Free with g_free(). */
static char *survey_digest(struct db *db, const struct sync *sync)
{
    json_t *parts =
        db_row(db,
               "SELECT (SELECT max(id) FROM failures) AS failure, (SELECT max(id) FROM events) AS event,"
               " (SELECT max(id) FROM reports) AS report, ? AS settings, ? AS branches, ? AS hour",
               sync->settings->written, sync->branches, sync->now / RESURVEY_S);
    char *digest = parts ? json_digest(parts) : NULL;
    json_decref(parts);
    return digest;
}

static void record_capped(struct sync *sync, struct db *db, const char *cluster_id)
{
    sync_report(sync, NULL, (struct action){ACTION_CAPPED, .cluster = cluster_id});
    if (!db_int(db, "SELECT 1 FROM events WHERE cluster_id = ? AND kind = 'issue-capped'", cluster_id))
        events_append(db, sync->project_id, cluster_id, "issue-capped",
                      json_pack("{s:i}", "daily_cap", sync->settings->daily_cap));
}

static int record_candidates(struct sync *sync, struct error *err)
{
    struct db *db = store_read(sync->store);
    char *digest = survey_digest(db, sync);
    bool changed = sync->by_hand || g_strcmp0(digest, sync->progress.surveyed) != 0;
    GArray *candidates = changed ? candidates_find(db, sync) : NULL;
    g_free(sync->progress.surveyed);
    sync->progress.surveyed = digest;
    int rc = store_end(sync->store, db, 0, err);
    if (rc == 0 && changed) {
        db = store_write(sync->store);
        ARRAY_EACH (const struct issue_candidate, candidate, candidates)
            if (candidate->capped)
                record_capped(sync, db, candidate->cluster_id);
            else
                issue_add_pending(db, sync->address, candidate->cluster_id);
        sync_save(db, sync);
        rc = store_end(sync->store, db, 0, err);
    }
    g_clear_pointer(&candidates, g_array_unref);
    return rc;
}

/* A search of the tracker for issues that bear a cluster's marker. */
struct marker_search {
    GTree *oldest;   /* struct marked_issue by cluster */
    int64_t back_to; /* it stops at an issue that was created before this */
    int64_t listed;
};

struct marked_issue {
    int64_t number;
    char url[];
};

static int note_marker(void *data, const struct tracker_issue *issue, struct error *err)
{
    struct marker_search *search = data;
    search->listed++;
    if (issue->created_at < search->back_to)
        return 1;
    char *cluster_id = body_marked_cluster(issue->body);
    struct marked_issue *marked = cluster_id ? g_tree_lookup(search->oldest, cluster_id) : NULL;
    if (cluster_id && (!marked || issue->number < marked->number)) {
        marked = g_malloc(sizeof *marked + strlen(issue->url) + 1);
        marked->number = issue->number;
        g_stpcpy(marked->url, issue->url);
        g_tree_replace(search->oldest, g_steal_pointer(&cluster_id), marked);
    }
    g_free(cluster_id);
    return 0;
}

/* Trackers have been known to answer with empty lists, so an issue that should exist is asked for by number. */
static int confirm_no_issues(struct sync *sync, struct error *err)
{
    struct db *db = store_read(sync->store);
    int64_t number =
        db_int(db, "SELECT i.number" FROM_ISSUES " AND i.number IS NOT NULL ORDER BY i.id DESC LIMIT 1",
               sync->project_id, sync->address);
    int rc = store_end(sync->store, db, 0, err);
    if (rc < 0 || !number)
        return rc;
    struct tracker_issue issue;
    if (tracker_read(&issue, sync->tracker, number, err) < 0)
        return err->code == ERR_NOT_FOUND ? 0 : -1;
    tracker_issue_clear(&issue);
    return error_set(err, ERR_TRANSIENT, "the tracker lists no issue, though it has some");
}

/* Searches by label, for issues that another database filed; and by age, for requests whose replies were lost. */
static int search_markers(GTree *oldest, struct sync *sync, struct error *err)
{
    struct db_result *pending;
    int64_t first_sent = INT64_MAX;
    bool any_new = false;
    int rc = sync_query(&pending, sync, err, SELECT_PENDING, sync->project_id, sync->address);
    for (struct issue row; db_next(pending, ISSUE_MEMBERS(row));)
        if (row.sent_at)
            first_sent = MIN(first_sent, row.sent_at);
        else
            any_new |= sync_is_due(sync, &row);
    db_result_free(pending);
    /* The second stands for the first on the issue of a failure that shows every time. */
    const char *labels[] = {json_string_value(json_array_get(sync->settings->labels, 0)),
                            sync->settings->steady_label};
    for (size_t i = 0; rc == 0 && any_new && labels[0] && i < G_N_ELEMENTS(labels); i++)
        rc = tracker_list(sync->tracker, &(struct tracker_filter){labels[i]}, note_marker,
                          &(struct marker_search){oldest}, err);
    if (rc < 0 || first_sent == INT64_MAX)
        return rc;
    struct marker_search by_age = {oldest, first_sent - CLOCK_SKEW_S};
    if (tracker_list(sync->tracker, &(struct tracker_filter){0}, note_marker, &by_age, err) < 0)
        return -1;
    return by_age.listed ? 0 : confirm_no_issues(sync, err);
}

/* An issue that bears the marker of the cluster or of one merged into it, and that has no row yet; or NULL. */
static const struct marked_issue *find_marked(GTree *oldest, struct db *db, const struct sync *sync,
                                              const char *cluster_id)
{
    struct db_result *aliases = db_query(db, "SELECT id FROM clusters WHERE current_id = ?", cluster_id);
    const struct marked_issue *found = NULL;
    for (const char *alias; !found && db_next(aliases, &alias);) {
        const struct marked_issue *marked = g_tree_lookup(oldest, alias);
        if (marked && !issue_find(db, sync->project_id, sync->address, marked->number))
            found = marked;
    }
    db_result_free(aliases);
    return found;
}

static void report_draft(struct sync *sync, struct action action, const struct draft *draft)
{
    action.title = draft->title;
    action.body = draft->body;
    action.labels = draft->routing.labels;
    action.assignees = draft->routing.assignees;
    sync_report(sync, NULL, action);
}

/* action has the issue's number and URL. */
static int record_filed(struct sync *sync, const struct issue *row, struct action action,
                        const struct draft *draft, struct error *err)
{
    action.cluster = row->cluster_id;
    report_draft(sync, action, draft);
    struct db *db = store_write(sync->store);
    issue_set_filed(db, row->id, action.number, action.url);
    json_t *routed = record_encode(&draft->routing, routing_fields);
    issue_set_routed(db, row->id, routed);
    json_decref(routed);
    ARRAY_EACH (const struct news, news, draft->news)
        news_add(db, row->id, news->key, NULL, NEWS_ONLY);
    issue_append_event(db, row->id, "issue-filed", json_pack("{s:s}", "title", draft->title));
    return store_end(sync->store, db, 0, err);
}

static int create(struct sync *sync, const struct issue *row, const struct draft *draft, struct error *err)
{
    struct tracker_issue issue = {0};
    json_t *labels;
    if (sync->tracker->ops->resolve_labels(&labels, sync->tracker, draft->routing.labels, err) < 0)
        return -1;
    struct tracker_new_issue request = {draft->title, draft->body, labels, draft->routing.labels,
                                        draft->routing.assignees};
    struct db *db = store_write(sync->store);
    issue_set_sending(db, row->id, draft->section);
    int rc = store_end(sync->store, db, 0, err);
    if (rc == 0 && (rc = tracker_create(&issue, sync->tracker, request, err)) < 0) {
        /* If this write is lost, the request stays in doubt, which is safe. */
        db = store_write(sync->store);
        issue_set_send_failed(db, row->id, remote_in_doubt(sync->tracker->remote));
        store_end(sync->store, db, 0, &(struct error){0});
    }
    if (rc == 0)
        rc = record_filed(sync, row, (struct action){ACTION_FILE, .number = issue.number, .url = issue.url},
                          draft, err);
    tracker_issue_clear(&issue);
    json_decref(labels);
    return rc;
}

static int file_one(struct sync *sync, const struct issue *row, void *oldest, struct error *err)
{
    struct draft draft = {0};
    sync_read_checkout(sync);
    struct db *db = store_read(sync->store);
    const struct marked_issue *found = find_marked(oldest, db, sync, row->cluster_id);
    bool waits = !found && !sync_may_send(sync, row->sent_at);
    bool wanted = db_int(db,
                         "SELECT NOT muted AND ?2 = (SELECT id FROM cluster_issues WHERE cluster_id = ?1)"
                         " FROM clusters WHERE id = ?1",
                         row->cluster_id, row->id);
    if (found || (wanted && !waits))
        draft_issue(&draft, db, sync, row->cluster_id);
    int rc = store_end(sync->store, db, 0, err);
    if (rc == 0 && found) {
        rc =
            record_filed(sync, row, (struct action){ACTION_FOUND, .number = found->number, .url = found->url},
                         &draft, err);
    } else if (rc == 0 && waits) {
        sync_report(sync, row, (struct action){ACTION_WAITING});
    } else if (rc == 0 && wanted) {
        rc = create(sync, row, &draft, err);
    } else if (rc == 0) {
        db = store_write(sync->store);
        issue_delete(db, row->id);
        rc = store_end(sync->store, db, 0, err);
    }
    draft_clear(&draft);
    return rc;
}

int filing_run(struct sync *sync, struct error *err)
{
    GTree *oldest = text_tree_new(g_free, g_free);
    int rc = record_candidates(sync, err) < 0 ? -1 : search_markers(oldest, sync, err);
    if (rc == 0)
        rc = sync_each(sync, file_one, oldest, err, SELECT_PENDING " ORDER BY i.id", sync->project_id,
                       sync->address);
    g_tree_unref(oldest);
    return rc;
}

static void preview_draft(struct sync *sync, struct db *db, const char *cluster_id)
{
    struct draft draft;
    draft_issue(&draft, db, sync, cluster_id);
    report_draft(sync, (struct action){ACTION_FILE, .cluster = cluster_id}, &draft);
    draft_clear(&draft);
}

void filing_preview(struct sync *sync, struct db *db)
{
    struct db_result *pending = db_query(db, SELECT_PENDING " AND NOT today.muted AND " ISSUE_IS_CURRENT,
                                         sync->project_id, sync->address);
    for (struct issue row; db_next(pending, ISSUE_MEMBERS(row));)
        if (row.sent_at)
            sync_report(sync, &row, (struct action){ACTION_WAITING});
        else
            preview_draft(sync, db, row.cluster_id);
    GArray *candidates = candidates_find(db, sync);
    ARRAY_EACH (const struct issue_candidate, candidate, candidates)
        if (candidate->capped)
            sync_report(sync, NULL, (struct action){ACTION_CAPPED, .cluster = candidate->cluster_id});
        else
            preview_draft(sync, db, candidate->cluster_id);
    g_array_unref(candidates);
    db_result_free(pending);
}
