#include <string.h>

#include "core/issue/body.h"
#include "core/signature/redact.h"
#include "daemon/triage/steps.h"

/* An automatic sync scrubs no more than this, so that new failures are not kept waiting. */
enum { MAX_ISSUES = 20 };

/* A title that was cut short may end in too little of a secret to recognise. */
static char *clean_title(const char *title, bool body_had_secret, char *const *known)
{
    char *clean = redact_with_known(title, known), *last = strrchr(clean, ' ');
    if (!body_had_secret || !last || !g_str_has_suffix(clean, "…"))
        return clean;
    char *shorter = g_strdup_printf("%.*s…", (int)(last + 1 - clean), clean);
    g_free(clean);
    return shorter;
}

static int scrub_text(struct sync *sync, const struct issue *row, const struct tracker_issue *issue,
                      char *const *known, struct error *err)
{
    char *marked = body_marked_cluster(issue->body), *body = body_redact_own(issue->body, known);
    bool changed = strcmp(issue->body, body) != 0;
    char *title = marked || row->origin == ISSUE_FILED ? clean_title(issue->title, changed, known) : NULL;
    bool retitled = title && strcmp(issue->title, title) != 0;
    int rc = 0;
    if ((changed || retitled) && (rc = tracker_edit(sync->tracker, row->number, retitled ? title : NULL,
                                                    changed ? body : NULL, err)) == 0)
        sync_report(sync, row, (struct action){ACTION_UPDATE, .body = body});
    g_free(title);
    g_free(body);
    g_free(marked);
    return rc;
}

static int scrub_comments(struct tracker *tracker, int64_t number, char *const *known, struct error *err)
{
    GArray *comments;
    if (tracker->ops->comments(&comments, tracker, number, 0, err) < 0)
        return -1;
    int rc = 0;
    ARRAY_EACH (const struct tracker_comment, comment, comments) {
        char *clean = body_redact(comment->body, known);
        if (rc == 0 && body_is_news(comment->body) && strcmp(comment->body, clean) != 0)
            rc = tracker->ops->edit_comment(tracker, comment->id, clean, err);
        g_free(clean);
    }
    g_array_unref(comments);
    return rc;
}

static int scrub_one(struct sync *sync, const struct issue *row, void *unused, struct error *err)
{
    char *const *known = secrets_known(&sync->config->command_secrets);
    struct tracker_issue issue;
    int rc = follow_issue(&issue, sync, row, err);
    if (rc == 0 && issue.number)
        rc = scrub_text(sync, row, &issue, known, err);
    if (rc == 0 && issue.comments)
        rc = scrub_comments(sync->tracker, row->number, known, err);
    tracker_issue_clear(&issue);
    if (rc < 0)
        return -1;
    struct db *db = store_write(sync->store);
    issue_set_scrubbed(db, row->id);
    return store_end(sync->store, db, 0, err);
}

int scrub_issues(struct sync *sync, struct error *err)
{
    return sync_each(sync, scrub_one, NULL, err,
                     SELECT_ISSUES
                     " AND i.id IN (SELECT issue_id FROM unscrubbed_issues) AND i.number IS NOT NULL"
                     " AND i.state <> 'gone' ORDER BY i.retry_at, i.id DESC LIMIT ?3",
                     sync->project_id, sync->address, sync->by_hand ? -1 : MAX_ISSUES);
}
