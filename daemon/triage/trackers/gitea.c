/* Gitea, and Forgejo, which keeps its API. */
#include <inttypes.h>

#include "daemon/common/remote/timestamp.h"
#include "daemon/triage/trackers/rest.h"

#define API_PATH "/api/v1"
#define NEW_LABEL_COLOUR "#d4a72c"

enum {
    PAGE_ITEMS = 50,
    MAX_PAGES = 1000,
    /* Gitea does not record what closed an issue, but closes it this soon after the push or the merge. */
    PUSH_TO_CLOSING_S = 5,
    MERGE_TO_CLOSING_S = 60,
};

static char *api_url(const char *url)
{
    return url ? g_strconcat(url, g_str_has_suffix(url, API_PATH) ? "" : API_PATH, NULL) : NULL;
}

static int list(struct tracker *tracker, const struct tracker_filter *filter, tracker_visitor *visit,
                void *context, struct error *err)
{
    json_t *query = json_pack("{s:i,s:s}", "limit", PAGE_ITEMS, "type", "issues");
    return rest_list(tracker, query, filter, visit, context, err);
}

static int set_open(struct tracker *tracker, int64_t number, bool open, struct error *err)
{
    return rest_patch(tracker, number, json_pack("{s:s}", "state", open ? "open" : "closed"), err);
}

/* Labels and timelines come with no Link header, a timeline's X-Total-Count counts only its page, and a page may be
 * short. So this goes on to a page that is empty, or that repeats the last because the server does not page. */
static int visit_pages(struct tracker *tracker, const char *path, remote_visitor *visit, void *context,
                       struct error *err)
{
    json_t *last = NULL;
    int rc = 0;
    for (int number = 1; rc == 0 && (number == 1 || json_array_size(last)); number++) {
        json_t *page = NULL;
        rc = number > MAX_PAGES
                 ? error_set(err, ERR_TOO_LARGE, "the tracker lists more than %d pages", MAX_PAGES)
                 : remote_get(&page, tracker->remote, path,
                              json_pack("{s:i,s:i}", "limit", PAGE_ITEMS, "page", number), err);
        if (rc == 0 && !json_is_array(page) && !json_is_null(page))
            rc = error_set(err, ERR_TRANSIENT, "the tracker did not answer with a list");
        if (json_equal(page, last))
            json_array_clear(page);
        JSON_EACH (item, page)
            rc = rc == 0 ? visit(context, item, err) : rc;
        json_decref(last);
        last = page;
    }
    json_decref(last);
    return rc;
}

static int note_label(void *ids, const json_t *label, struct error *err)
{
    json_object_set(ids, json_get_text(label, "name", ""), json_object_get(label, "id"));
    return 0;
}

static int list_labels(json_t *ids, struct tracker *tracker, const char *kind, const char *name,
                       struct error *err)
{
    char *path = g_strdup_printf("/%s/%s/labels", kind, name);
    int rc = visit_pages(tracker, path, note_label, ids, err);
    g_free(path);
    return rc;
}

/* The owner may be a user, or the token may not read organisations. */
static int list_owners_labels(json_t *ids, struct tracker *tracker, struct error *err)
{
    char *owner = g_path_get_dirname(tracker->repository);
    int rc = list_labels(ids, tracker, "orgs", owner, err);
    g_free(owner);
    return rc < 0 && err->code == ERR_TRANSIENT ? -1 : 0;
}

static int create_label(json_t *ids, struct tracker *tracker, const char *name, struct error *err)
{
    json_t *label, *body = json_pack("{s:s,s:s}", "name", name, "color", NEW_LABEL_COLOUR);
    if (remote_write(&label, tracker->remote, "POST", body, err, "/repos/%s/labels", tracker->repository) < 0)
        /* A user who may not create labels may still file issues. */
        return err->code == ERR_FORBIDDEN ? 0 : -1;
    note_label(ids, label, err);
    json_decref(label);
    return 0;
}

/* Gitea takes the ids of labels, and does not create the missing ones itself. */
static int resolve_labels(json_t **out, struct tracker *tracker, json_t *names, struct error *err)
{
    json_t *ids = json_object(), *chosen = json_array();
    int rc = json_array_size(names) ? list_labels(ids, tracker, "repos", tracker->repository, err) : 0;
    JSON_EACH (item, names) {
        const char *name = json_string_value(item);
        if (rc == 0 && !json_object_get(ids, name))
            rc = list_owners_labels(ids, tracker, err);
        if (rc == 0 && !json_object_get(ids, name))
            rc = create_label(ids, tracker, name, err);
        json_array_append(chosen, json_object_get(ids, name));
    }
    if (rc == 0)
        *out = json_incref(chosen);
    json_decref(chosen);
    json_decref(ids);
    return rc;
}

static int find_merge_commit(struct tracker_closing *closing, struct tracker *tracker, const json_t *pull,
                             struct error *err)
{
    char *path = g_strdup_printf("/repos/%s/pulls/%" PRId64,
                                 json_get_text(json_object_get(pull, "repository"), "full_name", ""),
                                 json_get_int(pull, "number", 0));
    json_t *whole = NULL;
    int rc = remote_get(&whole, tracker->remote, path, NULL, err);
    closing->commit = g_strdup(json_get_text(whole, "merge_commit_sha", NULL));
    json_decref(whole);
    g_free(path);
    return rc;
}

/* An item of an issue's timeline. */
struct gitea_event {
    enum { EVENT_OTHER, EVENT_CLOSE, EVENT_COMMIT_REF } type;
    const char *ref_action, *ref_commit_sha;
    const json_t *user, *ref_issue;
};

static const char *const event_type_names[] = {"", "close", "commit_ref", NULL};

static const struct field event_fields[] =
    FIELDS(struct gitea_event, ENUM(type, event_type_names), ref_action, ref_commit_sha, user, ref_issue);

static int read_closing(struct tracker_closing *closing, struct tracker *tracker,
                        const struct tracker_issue *issue, struct error *err)
{
    char *path = g_strdup_printf("/repos/%s/issues/%" PRId64 "/timeline", tracker->repository, issue->number);
    json_t *events = json_array();
    int rc = visit_pages(tracker, path, remote_collect, events, err);
    const json_t *pull = NULL;
    const char *by = NULL, *pushed = NULL;
    JSON_EACH (raw, events) {
        struct gitea_event event = {0};
        record_decode(&event, event_fields, raw);
        int64_t merged_at = timestamp_of(json_object_get(event.ref_issue, "pull_request"), "merged_at");
        if (event.type == EVENT_CLOSE)
            by = json_get_text(event.user, "login", NULL);
        else if (event.type == EVENT_COMMIT_REF &&
                 ABS(issue->closed_at - timestamp_of(raw, "created_at")) <= PUSH_TO_CLOSING_S)
            pushed = event.ref_commit_sha;
        else if (g_strcmp0(event.ref_action, "closes") == 0 &&
                 ABS(issue->closed_at - merged_at) <= MERGE_TO_CLOSING_S)
            pull = event.ref_issue;
    }
    closing->by = closing->by ? closing->by : g_strdup(by);
    if (rc == 0 && pull)
        rc = find_merge_commit(closing, tracker, pull, err);
    else
        closing->commit = g_strdup(pushed);
    json_decref(events);
    g_free(path);
    return rc;
}

/* Gitea answers with status 500, which looks like a passing fault, if an edit names anyone else. */
static int check_assignable(struct tracker *tracker, const char *login, struct error *err)
{
    char *path = g_strdup_printf("/repos/%s/assignees", tracker->repository);
    json_t *users = NULL;
    int rc = remote_get(&users, tracker->remote, path, NULL, err);
    bool listed = false;
    JSON_EACH (user, users)
        listed |= g_ascii_strcasecmp(json_get_text(user, "login", ""), login) == 0;
    json_decref(users);
    g_free(path);
    return rc == 0 && !listed ? error_set(err, ERR_INPUT, "'%s' cannot be assigned", login) : rc;
}

/* Gitea can only replace the whole list. */
static int assign(struct tracker *tracker, int64_t number, const char *login, struct error *err)
{
    struct tracker_issue issue;
    if (check_assignable(tracker, login, err) < 0 || rest_read(&issue, tracker, number, err) < 0)
        return -1;
    json_t *logins = json_array();
    JSON_EACH (user, json_object_get(issue.storage, "assignees"))
        json_array_append(logins, json_object_get(user, "login"));
    json_array_append_new(logins, json_string(login));
    tracker_issue_clear(&issue);
    return rest_patch(tracker, number, json_pack("{s:o}", "assignees", logins), err);
}

static int read_author(char **login, struct tracker *tracker, const char *commit, struct error *err)
{
    return rest_author(
        login, tracker,
        json_pack("{s:s,s:i,s:s,s:s}", "sha", commit, "limit", 1, "stat", "false", "files", "false"), err);
}

const struct tracker_ops tracker_gitea = {
    .auth = REMOTE_TOKEN,
    .lag_s = 2 * 60,
    .api_url = api_url,
    .list = list,
    .read = rest_read,
    .comments = rest_comments,
    .closing = read_closing,
    .resolve_labels = resolve_labels,
    .create = rest_create,
    .edit = rest_edit,
    .set_open = set_open,
    .comment = rest_comment,
    .edit_comment = rest_edit_comment,
    .add_labels = rest_add_labels,
    .remove_label = rest_remove_label,
    .assign = assign,
    .may_write = rest_may_write,
    .author = read_author,
};
