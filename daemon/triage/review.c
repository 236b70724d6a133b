#include <inttypes.h>

#include "core/issue/body.h"
#include "daemon/triage/routing.h"
#include "daemon/triage/steps.h"
#include "daemon/triage/text.h"

/* Edits of counts alone in one automatic sync. At a sync a minute, that stays within GitHub's 500 writes an hour,
 * and leaves time for what matters more. */
enum { MAX_REFRESHES = 5 };

struct review {
    int64_t failures, event_id; /* the cluster's count and its latest event */
    int refreshes;              /* so far in this sync */
};

/* An event may be news, so it is reviewed at once. More failures wait for the next refresh. */
static struct db_result *query_due(struct db *db, const struct sync *sync)
{
    return db_query(
        db,
        "SELECT " ISSUE_COLUMNS ", (SELECT sum(failures + rerun_failures) FROM signatures"
        "  WHERE cluster_id = c.current_id) AS failures_now, (SELECT max(e.id) FROM clusters alias"
        "  JOIN events e ON e.cluster_id = alias.id WHERE alias.current_id = c.current_id) AS event_id" FROM_ISSUES
        " AND i.state = 'open' AND NOT today.muted AND " ISSUE_IS_CURRENT " AND " ISSUE_AWAITS_NO_ACTION
        " AND (event_id > reviewed_event_id OR failures_now <> reviewed_failures AND reviewed_at <= ?3)"
        " ORDER BY reviewed_at",
        sync->project_id, sync->address,
        sync->now - (sync->by_hand ? 0 : (int64_t)sync->settings->refresh_s));
}

/* The struct news that the issue has not had. *section is NULL unless it has changed; free it with g_free(). The body
 * of a Known Issue is left to its own tools. */
static GArray *find_changes(char **section, struct db *db, const struct facts *facts, const struct issue *row)
{
    GArray *news = text_news(facts);
    for (guint i = news->len; i-- > 0;)
        if (db_int(db, "SELECT 1 FROM issue_news WHERE issue_id = ? AND key = ?", row->id,
                   g_array_index(news, struct news, i).key))
            g_array_remove_index(news, i);
    *section = text_section(facts);
    if (row->origin == ISSUE_KNOWN || g_strcmp0(*section, row->written) == 0)
        g_clear_pointer(section, g_free);
    return news;
}

/* The body is read just before it is written, since trackers have no way to say "unless it has changed". */
static int write_section(bool *open, struct sync *sync, const struct issue *row, const char *section,
                         struct error *err)
{
    struct tracker_issue issue;
    int rc = follow_issue(&issue, sync, row, err);
    *open = rc == 0 && issue.state == ISSUE_OPEN;
    char *body = *open ? body_with_section(issue.body, section, row->written) : NULL;
    if (body && (rc = tracker_edit(sync->tracker, row->number, NULL, body, err)) == 0)
        sync_report(sync, row, (struct action){ACTION_UPDATE, .body = section});
    g_free(body);
    tracker_issue_clear(&issue);
    return rc;
}

/* One comment has the first of the news, which includes the rest, and the mentions. */
static void queue_comment(struct db *db, const struct issue *row, const GArray *news, const char *mentions,
                          int64_t event_id)
{
    const struct news *first = news->len ? &g_array_index(news, struct news, 0) : NULL;
    char *key = first ? g_strdup(first->key) : g_strdup_printf("mentions-%" PRId64, event_id);
    char *text = g_strchug(g_strconcat(first ? first->text : "", mentions, NULL));
    if (*text)
        news_add(db, row->id, key, text, NEWS_ONLY);
    ARRAY_EACH (const struct news, item, news)
        news_add(db, row->id, item->key, NULL, NEWS_ONLY);
    g_free(text);
    g_free(key);
}

static int review_one(struct sync *sync, const struct issue *row, void *context, struct error *err)
{
    struct review *review = context;
    bool only_counts = review->event_id <= row->reviewed_event_id, open = true;
    if (only_counts && !sync->by_hand && review->refreshes >= MAX_REFRESHES)
        return 0;
    char *section;
    struct db *db = store_read(sync->store);
    struct facts facts;
    facts_gather(&facts, db, sync, row->cluster_id);
    GArray *news = find_changes(&section, db, &facts, row);
    review->refreshes += only_counts && section;
    int rc = store_end(sync->store, db, 0, err);
    if (rc == 0 && section)
        rc = write_section(&open, sync, row, section, err);
    json_t *routed = NULL;
    GString *mentions = g_string_new(NULL);
    if (rc == 0 && open && !only_counts)
        rc = routing_update(&routed, mentions, sync, row, &facts, news->len, err);
    if (rc == 0 && open) {
        db = store_write(sync->store);
        queue_comment(db, row, news, mentions->str, review->event_id);
        issue_set_routed(db, row->id, routed);
        issue_set_reviewed(db, row->id, section, sync->now, review->failures, review->event_id);
        rc = store_end(sync->store, db, 0, err);
    }
    g_string_free(mentions, TRUE);
    json_decref(routed);
    g_array_unref(news);
    facts_clear(&facts);
    g_free(section);
    return rc;
}

int review_run(struct sync *sync, struct error *err)
{
    struct review review = {0};
    struct db *db = store_read(sync->store);
    struct db_result *rows = query_due(db, sync);
    int rc = store_end(sync->store, db, 0, err);
    for (struct issue row; rc == 0 && db_next(rows, ISSUE_MEMBERS(row), &review.failures, &review.event_id);)
        rc = sync_try(sync, &row, review_one, &review, err);
    db_result_free(rows);
    return rc;
}

void review_preview(struct sync *sync, struct db *db)
{
    struct review review;
    struct db_result *rows = query_due(db, sync);
    for (struct issue row; db_next(rows, ISSUE_MEMBERS(row), &review.failures, &review.event_id);) {
        char *section;
        struct facts facts;
        facts_gather(&facts, db, sync, row.cluster_id);
        GArray *news = find_changes(&section, db, &facts, &row);
        facts_clear(&facts);
        if (section)
            sync_report(sync, &row, (struct action){ACTION_UPDATE, .body = section});
        if (news->len)
            sync_report(sync, &row,
                        (struct action){ACTION_COMMENT, .body = g_array_index(news, struct news, 0).text});
        g_array_unref(news);
        g_free(section);
    }
    db_result_free(rows);
}
