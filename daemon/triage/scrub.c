#include "daemon/triage/scrub.h"

#include <string.h>

#include "core/issue/body.h"
#include "core/signature/redact.h"
#include "daemon/triage/follow.h"
#include "daemon/triage/ledger.h"

/* In one automatic round, so that new failures are not kept waiting. */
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

static int scrub_text(struct round *round, const json_t *row, const json_t *issue, char *const *known,
                      struct error *err)
{
    const char *body = json_get_text(issue, "body", ""), *title = json_get_text(issue, "title", "");
    char *marked = body_marked_cluster(body), *new_body = body_redact_own(body, known);
    bool changed = strcmp(body, new_body) != 0;
    bool filed = marked || strcmp(json_get_text(row, "origin", ""), "filed") == 0;
    char *new_title = filed ? clean_title(title, changed, known) : g_strdup(title);
    bool retitled = strcmp(title, new_title) != 0;
    int rc = changed || retitled
                 ? tracker_set_text(round->tracker, json_get_int(row, "number", 0),
                                    retitled ? new_title : NULL, changed ? new_body : NULL, err)
                 : 0;
    if (rc == 0 && (changed || retitled))
        round_note(round, "update", row, json_pack("{s:s}", "body", new_body));
    g_free(new_title);
    g_free(new_body);
    g_free(marked);
    return rc;
}

static int scrub_comments(struct round *round, int64_t number, char *const *known, struct error *err)
{
    json_t *comments = NULL;
    int rc = tracker_comments(&comments, round->tracker, number, 0, err);
    JSON_EACH (comment, comments) {
        const char *text = json_get_text(comment, "body", "");
        char *clean = body_redact(text, known);
        if (rc == 0 && body_is_news(text) && strcmp(text, clean) != 0)
            rc = tracker_set_comment(round->tracker, json_get_int(comment, "id", 0), clean, err);
        g_free(clean);
    }
    json_decref(comments);
    return rc;
}

static int scrub_one(struct round *round, const json_t *row, void *unused, struct error *err)
{
    char *const *known = secrets_known(&round->config->command_secrets);
    json_t *issue;
    int rc = follow_issue(&issue, round, row, err);
    if (rc == 0 && issue)
        rc = scrub_text(round, row, issue, known, err);
    if (rc == 0 && json_get_int(issue, "comments", 0))
        rc = scrub_comments(round, json_get_int(row, "number", 0), known, err);
    json_decref(issue);
    return rc < 0 ? -1
                  : round_exec(round, err, "DELETE FROM unscrubbed_issues WHERE issue_id = ?",
                               json_get_int(row, "id", 0));
}

int scrub_issues(struct round *round, struct error *err)
{
    json_t *rows;
    if (round_rows(&rows, round, err,
                   LEDGER_ROWS
                   " AND i.id IN (SELECT issue_id FROM unscrubbed_issues) AND i.number IS NOT NULL"
                   " AND i.state <> 'gone' ORDER BY i.retry_at, i.id DESC LIMIT ?3",
                   round->project_id, round->address, round->by_hand ? -1 : MAX_ISSUES) < 0)
        return -1;
    return ledger_each(round, rows, scrub_one, NULL, err);
}
