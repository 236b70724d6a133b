#include "daemon/triage/trackers/rest.h"

#include <inttypes.h>

#include "daemon/common/remote/timestamp.h"

#define ISSUE_PATH "/repos/%s/issues/%" PRId64

static const struct field issue_fields[] =
    FIELDS(struct tracker_issue, number, KEYED(url, "html_url"), title, body, comments);

static bool is_pull_request(const json_t *raw)
{
    return json_is_object(json_object_get(raw, "pull_request"));
}

/* Only GitHub gives a reason for closing. */
static enum issue_state decode_state(const char *state, const char *reason)
{
    return !g_str_equal(state, "closed")        ? ISSUE_OPEN
           : g_str_equal(reason, "duplicate")   ? ISSUE_DUPLICATE
           : g_str_equal(reason, "not_planned") ? ISSUE_NOT_PLANNED
                                                : ISSUE_FIXED;
}

static int decode_issue(struct tracker_issue *out, const json_t *raw, struct error *err)
{
    struct tracker_issue issue = {.url = "", .title = "", .body = ""};
    record_decode(&issue, issue_fields, raw);
    const char *state = json_get_text(raw, "state", NULL);
    if (issue.number <= 0 || !state)
        return error_set(err, ERR_TRANSIENT, "the tracker did not answer with an issue");
    if (is_pull_request(raw))
        return error_set(err, ERR_INPUT, "#%" PRId64 " is a pull request, not an issue", issue.number);
    issue.state = decode_state(state, json_get_text(raw, "state_reason", ""));
    issue.labels = json_array();
    JSON_EACH (label, json_object_get(raw, "labels"))
        json_array_append_new(issue.labels,
                              json_string(json_get_text(label, "name", json_string_value(label))));
    issue.created_at = timestamp_of(raw, "created_at");
    issue.updated_at = timestamp_of(raw, "updated_at");
    issue.closed_at = timestamp_of(raw, "closed_at");
    issue.closed_by = json_get_text(json_object_get(raw, "closed_by"), "login", NULL);
    issue.storage = json_incref((json_t *)raw);
    *out = issue;
    return 0;
}

static struct tracker_comment decode_comment(json_t *raw)
{
    static const char *const maintainers[] = {"OWNER", "MEMBER", "COLLABORATOR", NULL};
    return (struct tracker_comment){
        .id = json_get_int(raw, "id", 0),
        .created_at = timestamp_of(raw, "created_at"),
        .updated_at = timestamp_of(raw, "updated_at"),
        .body = json_get_text(raw, "body", ""),
        .author = json_get_text(json_object_get(raw, "user"), "login", ""),
        .by_maintainer = g_strv_contains(maintainers, json_get_text(raw, "author_association", "")),
        .storage = json_incref(raw),
    };
}

static void clear_comment(void *comment)
{
    json_decref(((struct tracker_comment *)comment)->storage);
}

static json_t *with_since(json_t *query, int64_t seconds)
{
    if (seconds > 0)
        json_object_set_new(query, "since", timestamp_text(seconds));
    return query;
}

struct rest_visit {
    int64_t *latest;
    tracker_visitor *visit;
    void *context;
};

static int visit_item(void *data, const json_t *raw, struct error *err)
{
    const struct rest_visit *call = data;
    struct tracker_issue issue = {0};
    if (call->latest)
        *call->latest = MAX(*call->latest, timestamp_of(raw, "updated_at"));
    if (is_pull_request(raw))
        return 0;
    int rc = decode_issue(&issue, raw, err) < 0 ? -1 : call->visit(call->context, &issue, err);
    tracker_issue_clear(&issue);
    return rc;
}

int rest_list(struct tracker *tracker, json_t *query, const struct tracker_filter *filter,
              tracker_visitor *visit, void *context, struct error *err)
{
    json_object_update_new(
        query, json_pack("{s:s,s:s*}", "state", filter->open_only ? "open" : "all", "labels", filter->label));
    char *path = g_strdup_printf("/repos/%s/issues", tracker->repository);
    int rc = remote_list(tracker->remote, path, with_since(query, filter->updated_since), visit_item,
                         &(struct rest_visit){filter->latest, visit, context}, err);
    g_free(path);
    return rc;
}

int rest_read(struct tracker_issue *out, struct tracker *tracker, int64_t number, struct error *err)
{
    char *path = g_strdup_printf(ISSUE_PATH, tracker->repository, number);
    json_t *raw = NULL;
    int rc = remote_get(&raw, tracker->remote, path, NULL, err) < 0 ? -1 : decode_issue(out, raw, err);
    /* The old number still leads to a transferred issue, while its new one means another issue here. */
    if (rc == 0) {
        out->transferred = out->number != number;
        out->number = number;
    }
    json_decref(raw);
    g_free(path);
    return rc;
}

int rest_comments(GArray **out, struct tracker *tracker, int64_t number, int64_t since, struct error *err)
{
    char *path = g_strdup_printf(ISSUE_PATH "/comments", tracker->repository, number);
    json_t *items;
    int rc = remote_get_all(&items, tracker->remote, path, with_since(json_object(), since), err);
    g_free(path);
    if (rc < 0)
        return -1;
    *out = g_array_new(FALSE, FALSE, sizeof(struct tracker_comment));
    g_array_set_clear_func(*out, clear_comment);
    JSON_EACH (raw, items) {
        struct tracker_comment comment = decode_comment(raw);
        g_array_append_val(*out, comment);
    }
    json_decref(items);
    return 0;
}

int rest_create(struct tracker_issue *out, struct tracker *tracker, const struct tracker_new_issue *issue,
                struct error *err)
{
    json_t *raw = NULL, *body = json_pack("{s:s,s:s,s:O,s:O*}", "title", issue->title, "body", issue->body,
                                          "labels", issue->labels, "assignees", issue->assignees);
    int rc = remote_write(&raw, tracker->remote, "POST", body, err, "/repos/%s/issues", tracker->repository);
    if (rc == 0)
        rc = decode_issue(out, raw, err);
    json_decref(raw);
    return rc;
}

int rest_patch(struct tracker *tracker, int64_t number, json_t *changes, struct error *err)
{
    return remote_write(NULL, tracker->remote, "PATCH", changes, err, ISSUE_PATH, tracker->repository,
                        number);
}

int rest_edit(struct tracker *tracker, int64_t number, const char *title, const char *body, struct error *err)
{
    return rest_patch(tracker, number, json_pack("{s:s*,s:s*}", "title", title, "body", body), err);
}

int rest_comment(struct tracker *tracker, int64_t number, const char *text, struct error *err)
{
    return remote_write(NULL, tracker->remote, "POST", json_pack("{s:s}", "body", text), err,
                        ISSUE_PATH "/comments", tracker->repository, number);
}

int rest_edit_comment(struct tracker *tracker, int64_t comment_id, const char *text, struct error *err)
{
    return remote_write(NULL, tracker->remote, "PATCH", json_pack("{s:s}", "body", text), err,
                        "/repos/%s/issues/comments/%" PRId64, tracker->repository, comment_id);
}

int rest_add_labels(struct tracker *tracker, int64_t number, const json_t *labels, struct error *err)
{
    return remote_write(NULL, tracker->remote, "POST", json_pack("{s:O}", "labels", labels), err,
                        ISSUE_PATH "/labels", tracker->repository, number);
}

int rest_remove_label(struct tracker *tracker, int64_t number, const json_t *label, struct error *err)
{
    char *text = json_plain_text(label), *escaped = g_uri_escape_string(text, NULL, FALSE);
    int rc = remote_write(NULL, tracker->remote, "DELETE", NULL, err, ISSUE_PATH "/labels/%s",
                          tracker->repository, number, escaped);
    g_free(escaped);
    g_free(text);
    return rc;
}

/* GitHub gives its roles "maintain" and "triage" as "write" and "read". */
int rest_may_write(bool *out, struct tracker *tracker, const char *login, struct error *err)
{
    static const char *const enough[] = {"owner", "admin", "write", NULL};
    char *escaped = g_uri_escape_string(login, NULL, FALSE);
    char *path = g_strdup_printf("/repos/%s/collaborators/%s/permission", tracker->repository, escaped);
    json_t *raw = NULL;
    int rc = remote_get(&raw, tracker->remote, path, NULL, err);
    *out = g_strv_contains(enough, json_get_text(raw, "permission", ""));
    json_decref(raw);
    g_free(path);
    g_free(escaped);
    return rc < 0 && err->code == ERR_NOT_FOUND ? 0 : rc;
}

int rest_author(char **login, struct tracker *tracker, json_t *query, struct error *err)
{
    char *path = g_strdup_printf("/repos/%s/commits", tracker->repository);
    json_t *commits = NULL;
    int rc = remote_get(&commits, tracker->remote, path, query, err);
    *login = g_strdup(json_get_text(json_object_get(json_array_get(commits, 0), "author"), "login", NULL));
    json_decref(commits);
    g_free(path);
    return rc < 0 && err->code == ERR_NOT_FOUND ? 0 : rc;
}
