/* A command is carried out in the transaction that queues its answer and moves the issue's last comment past it. So it
 * runs once, and news.c posts its answer once. */
#include <inttypes.h>
#include <string.h>

#include "base/duration.h"
#include "core/issue/body.h"
#include "core/issue/codeowners.h"
#include "core/issue/markdown.h"
#include "daemon/clusters/quarantines.h"
#include "daemon/common/app/clock.h"
#include "daemon/hunts/request.h"
#include "daemon/triage/steps.h"
#include "daemon/triage/text.h"
#include "daemon/upkeep/decisions.h"
#include "daemon/views/hunt.h"

enum {
    KEY_BYTES = 64,
    OLDEST_S = 7 * SECONDS_PER_DAY, /* an older comment is history */
    MAX_REFUSALS = 10, /* on one issue, so that strangers cannot spend the tracker's rate limit */
};

#define USAGE "hunt [COMMIT] | verify [COMMIT] | quarantine [DURATION] REASON | unquarantine | mute | unmute"

struct order {
    struct db *db;
    const struct sync *sync;
    const struct issue *row;
    const char *by;
    const char *words; /* after the verb */
    GString *answer;
};

static int start_hunt(const struct order *order, enum plan_goal goal, struct error *err)
{
    const char *commit = *order->words ? order->words : NULL;
    struct hunt_request request = {order->row->cluster_id, goal, ORIGIN_PERSON, .new = commit,
                                   .pull_request = commit &&goal == GOAL_CULPRIT};
    int64_t id;
    if (hunt_request(&id, order->db, order->sync->config, &request, err) < 0)
        return -1;
    char key[KEY_BYTES];
    g_snprintf(key, sizeof key, "asked-%" PRId64, id);
    news_add(order->db, order->row->id, key, NULL, NEWS_ONLY);
    g_string_append_printf(order->answer, "Hunt %" PRId64 " is under way. Its answer will follow here.\n",
                           id);
    return 0;
}

static int hunt(const struct order *order, struct error *err)
{
    return start_hunt(order, GOAL_CULPRIT, err);
}

static int verify(const struct order *order, struct error *err)
{
    return start_hunt(order, GOAL_VERIFY, err);
}

static int quarantine(const struct order *order, struct error *err)
{
    const struct sync *sync = order->sync;
    struct quarantine_order wanted = {{sync->project_id, order->row->cluster_id},
                                      order->words,
                                      order->by,
                                      sync->project->quarantine.duration_s};
    /* A bare number is the start of a reason, as in "3 jobs were blocked". */
    char *first = g_strndup(order->words, strcspn(order->words, " \t"));
    double seconds;
    if (first[strspn(first, "0123456789.")] && duration_parse(&seconds, first, &(struct error){0}) == 0) {
        wanted.seconds = seconds;
        wanted.reason += strlen(first);
    }
    g_free(first);
    char fallback[KEY_BYTES];
    g_snprintf(fallback, sizeof fallback, "see issue #%" PRId64, order->row->number);
    wanted.reason = *wanted.reason ? wanted.reason : fallback;
    int64_t id;
    if (quarantine_begin(&id, order->db, &wanted, err) < 0)
        return -1;
    json_t *view = quarantine_view(order->db, id);
    g_string_append_printf(
        order->answer,
        "**Quarantined** until %s, or until its fix is verified. `heisen check` excuses it meanwhile.\n",
        quarantine_decode(view).until);
    json_decref(view);
    return 0;
}

static int unquarantine(const struct order *order, struct error *err)
{
    g_string_append(order->answer, "The quarantine is lifted.\n");
    return quarantine_lift(order->db,
                           &(struct quarantine_subject){order->sync->project_id, order->row->cluster_id},
                           order->by, err);
}

static int mute(const struct order *order, struct error *err)
{
    int64_t decision;
    g_string_append(order->answer,
                    "**Muted.** It is still counted, but is not hunted, and this issue is not updated.\n");
    return cluster_mute(&decision, order->db, order->row->cluster_id, true, order->by, err);
}

static int unmute(const struct order *order, struct error *err)
{
    int64_t decision;
    g_string_append(order->answer, "It is unmuted.\n");
    return cluster_mute(&decision, order->db, order->row->cluster_id, false, order->by, err);
}

static const struct {
    const char *name;
    int (*run)(const struct order *order, struct error *err);
} verbs[] = {{"hunt", hunt}, {"verify", verify}, {"quarantine", quarantine}, {"unquarantine", unquarantine},
             {"mute", mute}, {"unmute", unmute}};

static int carry_out(struct order order, const char *line, struct error *err)
{
    size_t length = strcspn(line, " \t");
    order.words = line + length + strspn(line + length, " \t");
    for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++)
        if (strlen(verbs[i].name) == length && g_str_has_prefix(line, verbs[i].name))
            return verbs[i].run(&order, err);
    return error_set(err, ERR_USAGE, "expected /heisen " USAGE);
}

/* *why is filled if the author may not command. */
static int check_access(struct error *why, struct sync *sync, const char *login, struct error *err)
{
    bool may = false;
    struct error cause;
    if (codeowners_is_login(login) && sync->tracker->ops->may_write(&may, sync->tracker, login, &cause) < 0) {
        if (cause.code == ERR_TRANSIENT) {
            *err = cause;
            return -1;
        }
        error_format(why, ERR_FORBIDDEN, "the tracker does not let heisen's token ask who has write access");
    } else if (!may) {
        error_format(why, ERR_FORBIDDEN, "only people with write access can give commands");
    }
    return 0;
}

static void name_answer(char key[KEY_BYTES], bool refused, int64_t comment_id)
{
    g_snprintf(key, KEY_BYTES, "%s-%" PRId64, refused ? "refusal" : "answer", comment_id);
}

static int obey(struct sync *sync, const struct issue *row, const struct tracker_comment *comment,
                const char *line, struct error *err)
{
    struct error why = {0};
    if (check_access(&why, sync, comment->author, err) < 0)
        return -1;
    bool refused = why.code;
    struct db *db = store_write(sync->store);
    struct order order = {db, sync, row, comment->author, .answer = g_string_new(NULL)};
    if (refused || carry_out(order, line, &why) < 0) {
        markdown_span(g_string_assign(order.answer, "That was not done: "), why.message);
        g_string_append_c(order.answer, '\n');
    }
    if (codeowners_is_login(comment->author))
        g_string_prepend_c(g_string_prepend(g_string_prepend_c(order.answer, ' '), comment->author), '@');
    char key[KEY_BYTES],
        *answer = body_redact(order.answer->str, secrets_known(&sync->config->command_secrets));
    name_answer(key, refused, comment->id);
    if (!refused || db_int(db, "SELECT count(*) FROM issue_news WHERE issue_id = ? AND key GLOB 'refusal-*'",
                           row->id) < MAX_REFUSALS)
        news_add(db, row->id, key, answer, NEWS_ONLY);
    issue_set_comments_read(db, row->id, comment->id, false);
    g_free(answer);
    g_string_free(order.answer, TRUE);
    int rc = store_end(sync->store, db, 0, err);
    waker_signal(&sync->app->hunts_changed, NULL);
    return rc;
}

/* By a heisen with another database. */
static bool was_answered(const GArray *comments, int64_t id)
{
    bool found = false;
    for (int refused = 0; refused <= 1; refused++) {
        char key[KEY_BYTES];
        name_answer(key, refused, id);
        char *marker = body_news_marker(key);
        ARRAY_EACH (const struct tracker_comment, comment, comments)
            found |= comment->id > id && strstr(comment->body, marker);
        g_free(marker);
    }
    return found;
}

static int read_comments(struct sync *sync, const struct issue *row, void *unused, struct error *err)
{
    struct db *db = store_read(sync->store);
    int64_t last_id = db_int(db, "SELECT last_comment_id FROM issues WHERE id = ?", row->id);
    GArray *comments;
    if (store_end(sync->store, db, 0, err) < 0)
        return -1;
    if (sync->tracker->ops->comments(&comments, sync->tracker, row->number, sync->now - OLDEST_S, err) < 0)
        return err->code == ERR_NOT_FOUND ? follow_missing(sync, row, err) : -1;
    int rc = 0;
    ARRAY_EACH (const struct tracker_comment, comment, comments) {
        bool is_new = rc == 0 && comment->id > last_id && comment->created_at >= sync->now - OLDEST_S;
        char *line = is_new ? body_command(comment->body) : NULL;
        if (line && !was_answered(comments, comment->id))
            rc = obey(sync, row, comment, line, err);
        last_id = MAX(last_id, comment->id);
        g_free(line);
    }
    g_array_unref(comments);
    if (rc < 0)
        return -1;
    issue_set_comments_read(db = store_write(sync->store), row->id, last_id, true);
    return store_end(sync->store, db, 0, err);
}

/* The review of an open issue tells of a new culprit too, at greater length. */
static int tell_endings(struct sync *sync, struct error *err)
{
    struct db_result *rows;
    int rc = sync_query(
        &rows, sync, err,
        "SELECT row.id, h.id FROM (SELECT i.id" FROM_ISSUES " AND i.last_comment_id) row"
        " CROSS JOIN issue_news n ON n.issue_id = row.id AND n.key GLOB 'asked-*'"
        " CROSS JOIN hunts h ON h.id = CAST(substr(n.key, length('asked-') + 1) AS INTEGER)"
        " WHERE h.state <> 'running'"
        " AND NOT EXISTS (SELECT 1 FROM issue_news WHERE issue_id = row.id AND key = 'ended-' || h.id)",
        sync->project_id, sync->address);
    for (int64_t issue_id, hunt_id; rc == 0 && db_next(rows, &issue_id, &hunt_id);) {
        struct db *db = store_write(sync->store);
        json_t *view = hunt_view(db, hunt_id, NULL);
        struct hunt_view ended = hunt_view_decode(view);
        char key[KEY_BYTES], *text = text_hunt_ended(&ended);
        g_snprintf(key, sizeof key, "ended-%" PRId64, hunt_id);
        news_add(db, issue_id, key, text, NEWS_ONLY);
        g_free(text);
        json_decref(view);
        rc = store_end(sync->store, db, 0, err);
    }
    db_result_free(rows);
    return rc;
}

int commands_run(struct sync *sync, struct error *err)
{
    if (sync->settings->commands && sync_each(sync, read_comments, NULL, err,
                                              SELECT_ISSUES " AND i.comments_unread AND i.state <> 'gone'",
                                              sync->project_id, sync->address) < 0)
        return -1;
    return tell_endings(sync, err);
}
