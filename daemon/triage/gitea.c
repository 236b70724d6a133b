/* Gitea, and Forgejo, which keeps its API. */
#include <inttypes.h>
#include <string.h>

#include "daemon/common/remote/timestamp.h"
#include "daemon/triage/dialect.h"

#define API_PATH "/api/v1"
#define NEW_LABEL_COLOUR "#d4a72c"

enum {
    PAGE_ITEMS = 50,
    /* Gitea does not record what closed an issue, but closes it this soon after the push or the merge. */
    PUSH_TO_CLOSING_S = 5,
    MERGE_TO_CLOSING_S = 60,
};

static char *api_url(const char *url)
{
    return url ? g_strconcat(url, g_str_has_suffix(url, API_PATH) ? "" : API_PATH, NULL) : NULL;
}

static json_t *list_query(const struct tracker_filter *filter)
{
    return json_pack("{s:i,s:s}", "limit", PAGE_ITEMS, "type", "issues");
}

static int note_label(void *ids, const json_t *label, struct error *err)
{
    json_object_set(ids, json_get_text(label, "name", ""), json_object_get(label, "id"));
    return 0;
}

static int list_labels(json_t *ids, struct tracker *tracker, const char *parent, struct error *err)
{
    char *path = g_strconcat(parent, "/labels", NULL);
    int rc =
        remote_list(tracker->remote, path, json_pack("{s:i}", "limit", PAGE_ITEMS), note_label, ids, err);
    g_free(path);
    return rc;
}

/* The owner may be a user, or the token may not read organisations. */
static int list_owners_labels(json_t *ids, struct tracker *tracker, struct error *err)
{
    char *owner = g_path_get_dirname(json_get_text(tracker->settings, "repository", ""));
    char *parent = g_strconcat("/orgs/", owner, NULL);
    int rc = list_labels(ids, tracker, parent, err);
    g_free(parent);
    g_free(owner);
    return rc < 0 && err->code == ERR_TRANSIENT ? -1 : 0;
}

static int create_label(json_t *ids, struct tracker *tracker, const char *name, struct error *err)
{
    json_t *label;
    if (tracker_write(&label, tracker, "POST", "/labels",
                      json_pack("{s:s,s:s}", "name", name, "color", NEW_LABEL_COLOUR), err) < 0)
        /* Who may not make labels may still file issues. */
        return err->code == ERR_FORBIDDEN ? 0 : -1;
    note_label(ids, label, err);
    json_decref(label);
    return 0;
}

static int labels(json_t **out, struct tracker *tracker, const json_t *names, struct error *err)
{
    json_t *ids = json_object(), *chosen = json_array();
    int rc = json_array_size(names) ? list_labels(ids, tracker, tracker->repository, err) : 0;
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

static int find_merge_commit(struct closing *closing, struct tracker *tracker, const json_t *pull,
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

static int read_closing(struct closing *closing, struct tracker *tracker, const json_t *issue,
                        struct error *err)
{
    char *path = g_strdup_printf("%s/issues/%" PRId64 "/timeline", tracker->repository,
                                 json_get_int(issue, "number", 0));
    json_t *events = NULL;
    int rc = remote_get_all(&events, tracker->remote, path, NULL, err);
    int64_t closed_at = json_get_int(issue, "closed_at", 0);
    const json_t *pull = NULL;
    const char *by = NULL, *pushed = NULL;
    JSON_EACH (event, events) {
        const char *type = json_get_text(event, "type", "");
        const json_t *referrer = json_object_get(event, "ref_issue");
        int64_t merged_at = timestamp_of(json_object_get(referrer, "pull_request"), "merged_at");
        if (strcmp(type, "close") == 0)
            by = json_get_text(json_object_get(event, "user"), "login", NULL);
        else if (strcmp(type, "commit_ref") == 0 &&
                 ABS(closed_at - timestamp_of(event, "created_at")) <= PUSH_TO_CLOSING_S)
            pushed = json_get_text(event, "ref_commit_sha", NULL);
        else if (strcmp(json_get_text(event, "ref_action", ""), "closes") == 0 &&
                 ABS(closed_at - merged_at) <= MERGE_TO_CLOSING_S)
            pull = referrer;
    }
    closing->by = closing->by ? closing->by : g_strdup(by);
    if (pull)
        rc = find_merge_commit(closing, tracker, pull, err);
    else
        closing->commit = g_strdup(pushed);
    json_decref(events);
    g_free(path);
    return rc;
}

const struct dialect dialect_gitea = {
    .auth = REMOTE_TOKEN,
    .lag_s = 2 * 60,
    .api_url = api_url,
    .list_query = list_query,
    .labels = labels,
    .closing = read_closing,
};
