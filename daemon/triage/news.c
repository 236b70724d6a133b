#include <string.h>

#include "core/issue/body.h"
#include "daemon/common/app/clock.h"
#include "daemon/triage/steps.h"

/* A row of `issue_news` that is not on the tracker yet, with its issue. */
struct unsent_news {
    struct issue issue;
    int64_t id, sent_at;
    const char *key, *text;
    enum news_action action;
};

static struct db_result *query_unsent(struct db *db, const struct sync *sync)
{
    return db_query(db,
                    "SELECT row.*, n.id, n.sent_at, n.key, n.text, coalesce(n.action, '')"
                    " FROM issue_news n INDEXED BY issue_news_unsent JOIN (" SELECT_ISSUES
                    " AND i.state <> 'gone') row"
                    " ON row.id = n.issue_id WHERE n.text IS NOT NULL ORDER BY n.id",
                    sync->project_id, sync->address);
}

static bool next_unsent(struct unsent_news *news, struct db_result *rows)
{
    return db_next(rows, ISSUE_MEMBERS(news->issue), &news->id, &news->sent_at, &news->key, &news->text,
                   DB_ENUM(&news->action, news_action_names));
}

static void report_action(struct sync *sync, const struct unsent_news *news)
{
    sync_report(sync, &news->issue,
                (struct action){news->action == NEWS_REOPEN ? ACTION_REOPEN : ACTION_CLOSE});
}

static int take_action(struct sync *sync, const struct unsent_news *news, struct error *err)
{
    if (sync->tracker->ops->set_open(sync->tracker, news->issue.number, news->action == NEWS_REOPEN, err) < 0)
        return -1;
    report_action(sync, news);
    struct db *db = store_write(sync->store);
    news_set_acted(db, news->id);
    return store_end(sync->store, db, 0, err);
}

static int look_for(bool *found, struct tracker *tracker, const struct unsent_news *news, const char *marker,
                    struct error *err)
{
    GArray *comments;
    if (tracker->ops->comments(&comments, tracker, news->issue.number, news->sent_at - SECONDS_PER_DAY, err) <
        0)
        return -1;
    ARRAY_EACH (const struct tracker_comment, comment, comments)
        *found |= strstr(comment->body, marker) != NULL;
    g_array_unref(comments);
    return 0;
}

static int record_sent(struct sync *sync, const struct unsent_news *news, bool sent, struct error *err)
{
    struct db *db = store_write(sync->store);
    news_set_sent(db, news->id, sent);
    return store_end(sync->store, db, 0, err);
}

static int post(struct sync *sync, const struct unsent_news *news, const char *marker, struct error *err)
{
    if (record_sent(sync, news, true, err) < 0)
        return -1;
    char *body = g_strconcat(news->text, "\n", marker, NULL);
    int rc = sync->tracker->ops->comment(sync->tracker, news->issue.number, body, err);
    g_free(body);
    if (rc < 0)
        record_sent(sync, news, remote_in_doubt(sync->tracker->remote), &(struct error){0});
    else
        sync_report(sync, &news->issue, (struct action){ACTION_COMMENT, .body = news->text});
    return rc;
}

static int send_one(struct sync *sync, const struct issue *row, void *context, struct error *err)
{
    const struct unsent_news *news = context;
    char *marker = body_news_marker(news->key);
    bool posted = false;
    int rc = news->action == NEWS_ONLY ? 0 : take_action(sync, news, err);
    if (rc == 0 && news->sent_at)
        rc = look_for(&posted, sync->tracker, news, marker, err);
    if (rc == 0 && !posted && sync_may_send(sync, news->sent_at))
        posted = (rc = post(sync, news, marker, err)) == 0;
    if (posted) {
        struct db *db = store_write(sync->store);
        news_set_posted(db, news->id);
        rc = store_end(sync->store, db, 0, err);
    }
    g_free(marker);
    return rc < 0 && err->code == ERR_NOT_FOUND ? follow_missing(sync, row, err) : rc;
}

int news_send(struct sync *sync, struct error *err)
{
    struct db *db = store_read(sync->store);
    struct db_result *rows = query_unsent(db, sync);
    int rc = store_end(sync->store, db, 0, err);
    for (struct unsent_news news; rc == 0 && next_unsent(&news, rows);)
        rc = sync_try(sync, &news.issue, send_one, &news, err);
    db_result_free(rows);
    return rc;
}

void news_preview(struct sync *sync, struct db *db)
{
    struct db_result *rows = query_unsent(db, sync);
    for (struct unsent_news news; next_unsent(&news, rows);) {
        if (news.action != NEWS_ONLY)
            report_action(sync, &news);
        sync_report(sync, &news.issue, (struct action){ACTION_COMMENT, .body = news.text});
    }
    db_result_free(rows);
}
