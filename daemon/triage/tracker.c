#include "daemon/triage/tracker.h"

#include <inttypes.h>
#include <string.h>

#include "daemon/common/remote/timestamp.h"
#include "daemon/triage/dialect.h"

enum { CANCEL_CHECK_US = 20000, PATH_BYTES = 64 };

static const struct dialect *dialect_of(const json_t *settings)
{
    return strcmp(json_get_text(settings, "kind", ""), "github") == 0 ? &dialect_github : &dialect_gitea;
}

static char *api_of(const json_t *settings)
{
    char *url = g_strdup(json_get_text(settings, "url", NULL));
    while (url && g_str_has_suffix(url, "/"))
        url[strlen(url) - 1] = '\0';
    char *api = dialect_of(settings)->api_url(url);
    g_free(url);
    return api;
}

char *tracker_address(const json_t *settings)
{
    char *api = api_of(settings);
    char *address = g_strconcat(api ? api : "", "/repos/", json_get_text(settings, "repository", ""), NULL);
    char *folded = g_ascii_strdown(address, -1);
    g_free(address);
    g_free(api);
    return folded;
}

int tracker_open(struct tracker **out, const json_t *settings, const char *folder, struct backoff *backoff,
                 const atomic_bool *cancel, struct error *err)
{
    struct tracker *tracker = g_new(struct tracker, 1);
    *tracker = (struct tracker){
        .dialect = dialect_of(settings),
        .settings = settings,
        .api = api_of(settings),
        .repository = g_strconcat("/repos/", json_get_text(settings, "repository", ""), NULL),
        .cancel = cancel,
    };
    struct endpoint endpoint = {
        tracker->api,
        NULL,
        json_get_text(settings, "ca_file", NULL),
        {json_get_text(settings, "token_env", NULL), json_get_text(settings, "token_file", NULL)}};
    struct remote_options options = {&endpoint, folder, tracker->dialect->auth, tracker->dialect->headers,
                                     backoff,   cancel};
    int rc;
    if (!tracker->api)
        rc = error_set(err, ERR_INPUT, "expected the key 'url'");
    else if (!json_object_get(settings, "token_env") && !json_object_get(settings, "token_file"))
        rc = error_set(err, ERR_INPUT, "expected the key 'token_env' or 'token_file'");
    else
        rc = remote_open(&tracker->remote, &options, err);
    if (rc < 0) {
        tracker_close(tracker);
        return error_wrap(err, "tracker");
    }
    *out = tracker;
    return 0;
}

void tracker_close(struct tracker *tracker)
{
    if (!tracker)
        return;
    remote_close(tracker->remote);
    g_free(tracker->api);
    g_free(tracker->repository);
    g_free(tracker);
}

double tracker_lag_s(const struct tracker *tracker)
{
    return json_get_real(tracker->settings, "lag", tracker->dialect->lag_s);
}

bool tracker_in_doubt(const struct tracker *tracker)
{
    return tracker->in_doubt;
}

static void set_since(json_t *query, int64_t seconds)
{
    if (seconds > 0)
        json_object_set_new(query, "since", timestamp_text(seconds));
}

static bool has_label_like(const json_t *labels, const char *pattern)
{
    JSON_EACH (label, labels)
        if (g_regex_match_simple(pattern, json_string_value(label), G_REGEX_CASELESS, 0))
            return true;
    return false;
}

/* Gitea keeps no reason for closing, and on GitHub many leave it at "completed": then labels speak. */
static const char *state_of(const json_t *raw, const json_t *labels)
{
    const char *reason = json_get_text(raw, "state_reason", "");
    if (strcmp(json_get_text(raw, "state", ""), "closed") != 0)
        return "open";
    if (strcmp(reason, "duplicate") == 0 || has_label_like(labels, "\\bduplicate$"))
        return "duplicate";
    if (strcmp(reason, "not_planned") == 0 ||
        has_label_like(labels, "\\b(won.?t.?fix|not.planned|invalid|by.design)$"))
        return "not-planned";
    return "fixed";
}

static bool is_pull_request(const json_t *raw)
{
    return json_is_object(json_object_get(raw, "pull_request"));
}

static int read_issue(json_t **out, const json_t *raw, struct error *err)
{
    json_int_t number = json_get_int(raw, "number", 0);
    if (number <= 0 || !json_get_text(raw, "state", NULL))
        return error_set(err, ERR_TRANSIENT, "the tracker did not answer with an issue");
    if (is_pull_request(raw))
        return error_set(err, ERR_INPUT, "#%" PRId64 " is a pull request, not an issue", (int64_t)number);
    json_t *labels = json_array();
    JSON_EACH (label, json_object_get(raw, "labels"))
        json_array_append_new(labels, json_string(json_get_text(label, "name", json_string_value(label))));
    /* clang-format off */
    *out = json_pack("{s:I,s:s,s:s,s:s,s:s,s:o,s:I,s:I,s:I,s:I,s:s*}",
        "number", number,
        "url", json_get_text(raw, "html_url", ""),
        "title", json_get_text(raw, "title", ""),
        "body", json_get_text(raw, "body", ""),
        "state", state_of(raw, labels),
        "labels", labels,
        "comments", (json_int_t)json_get_int(raw, "comments", 0),
        "created_at", (json_int_t)timestamp_of(raw, "created_at"),
        "updated_at", (json_int_t)timestamp_of(raw, "updated_at"),
        "closed_at", (json_int_t)timestamp_of(raw, "closed_at"),
        "closed_by", json_get_text(json_object_get(raw, "closed_by"), "login", NULL));
    /* clang-format on */
    return 0;
}

struct listing {
    const struct tracker_filter *filter;
    remote_visitor *visit;
    void *context;
};

bool tracker_has_label(const json_t *issue, const char *name)
{
    JSON_EACH (label, json_object_get(issue, "labels"))
        if (g_ascii_strcasecmp(json_string_value(label), name) == 0)
            return true;
    return false;
}

static int visit_issue(void *data, const json_t *raw, struct error *err)
{
    const struct listing *listing = data;
    const struct tracker_filter *filter = listing->filter;
    json_t *issue;
    if (filter->latest)
        *filter->latest = MAX(*filter->latest, timestamp_of(raw, "updated_at"));
    if (is_pull_request(raw))
        return 0;
    if (read_issue(&issue, raw, err) < 0)
        return -1;
    /* Gitea drops the filter if it does not know the label. */
    int rc = filter->label && !tracker_has_label(issue, filter->label)
                 ? 0
                 : listing->visit(listing->context, issue, err);
    json_decref(issue);
    return rc;
}

int tracker_list(struct tracker *tracker, const struct tracker_filter *filter, remote_visitor *visit,
                 void *context, struct error *err)
{
    json_t *query = tracker->dialect->list_query(filter);
    json_object_update_new(
        query, json_pack("{s:s,s:s*}", "state", filter->open_only ? "open" : "all", "labels", filter->label));
    set_since(query, filter->updated_since);
    char *path = g_strconcat(tracker->repository, "/issues", NULL);
    int rc = remote_list(tracker->remote, path, query, visit_issue, &(struct listing){filter, visit, context},
                         err);
    g_free(path);
    return rc;
}

int tracker_read(json_t **issue, struct tracker *tracker, int64_t number, struct error *err)
{
    char *path = g_strdup_printf("%s/issues/%" PRId64, tracker->repository, number);
    json_t *raw = NULL;
    int rc = remote_get(&raw, tracker->remote, path, NULL, err) < 0 ? -1 : read_issue(issue, raw, err);
    /* Its new number is that of some other issue here, while the old one still leads to it. */
    if (rc == 0 && json_get_int(*issue, "number", 0) != number)
        json_object_update_new(*issue,
                               json_pack("{s:I,s:b}", "number", (json_int_t)number, "transferred", true));
    json_decref(raw);
    g_free(path);
    return rc;
}

int tracker_comments(json_t **comments, struct tracker *tracker, int64_t number, int64_t since,
                     struct error *err)
{
    char *path = g_strdup_printf("%s/issues/%" PRId64 "/comments", tracker->repository, number);
    json_t *query = json_object();
    set_since(query, since);
    int rc = remote_get_all(comments, tracker->remote, path, query, err);
    g_free(path);
    return rc;
}

int tracker_write(json_t **reply, struct tracker *tracker, const char *method, const char *path, json_t *body,
                  struct error *err)
{
    while (g_get_monotonic_time() < tracker->next_write_us && !(tracker->cancel && *tracker->cancel))
        g_usleep(CANCEL_CHECK_US);
    char *whole = g_strconcat(tracker->repository, path, NULL);
    struct remote_reply answer;
    int rc = remote_send(&answer, tracker->remote, &(struct remote_call){method, whole, .body = body}, err);
    tracker->in_doubt = answer.status / 100 != 4 || answer.status == 408;
    tracker->next_write_us =
        g_get_monotonic_time() +
        (int64_t)(json_get_real(tracker->settings, "pace", tracker->dialect->pace_s) * G_USEC_PER_SEC);
    if (rc == 0 && reply)
        *reply = json_incref(answer.body);
    remote_reply_clear(&answer);
    g_free(whole);
    json_decref(body);
    return rc;
}

int tracker_prepare(json_t **request, struct tracker *tracker, const json_t *draft, struct error *err)
{
    json_t *labels;
    if (tracker->dialect->labels(&labels, tracker, json_object_get(draft, "labels"), err) < 0)
        return -1;
    *request = json_pack("{s:O,s:O,s:o,s:O}", "title", json_object_get(draft, "title"), "body",
                         json_object_get(draft, "body"), "labels", labels, "assignees",
                         json_object_get(draft, "assignees"));
    return 0;
}

int tracker_create(json_t **issue, struct tracker *tracker, json_t *request, struct error *err)
{
    json_t *raw = NULL;
    int rc = tracker_write(&raw, tracker, "POST", "/issues", json_incref(request), err);
    /* An owner who has left must not keep a bug from being filed. */
    if (rc < 0 && !tracker->in_doubt && err->code != ERR_TRANSIENT &&
        json_array_size(json_object_get(request, "assignees"))) {
        json_object_del(request, "assignees");
        return tracker_create(issue, tracker, request, err);
    }
    if (rc == 0)
        rc = read_issue(issue, raw, err);
    json_decref(raw);
    return rc;
}

static int write_to_issue(struct tracker *tracker, const char *method, int64_t number, const char *part,
                          json_t *body, struct error *err)
{
    char path[PATH_BYTES];
    g_snprintf(path, sizeof path, "/issues/%" PRId64 "%s", number, part);
    return tracker_write(NULL, tracker, method, path, body, err);
}

int tracker_set_text(struct tracker *tracker, int64_t number, const char *title, const char *body,
                     struct error *err)
{
    if (body && g_utf8_strlen(body, -1) > TRACKER_MAX_BODY_CHARS)
        return error_set(err, ERR_TOO_LARGE, "its body has no room for heisen's part");
    return write_to_issue(tracker, "PATCH", number, "",
                          json_pack("{s:s*,s:s*}", "title", title, "body", body), err);
}

int tracker_set_open(struct tracker *tracker, int64_t number, bool open, struct error *err)
{
    json_t *body = json_pack("{s:s}", "state", open ? "open" : "closed");
    if (tracker->dialect->has_reasons)
        json_object_set_new(body, "state_reason", json_string(open ? "reopened" : "duplicate"));
    return write_to_issue(tracker, "PATCH", number, "", body, err);
}

int tracker_comment(struct tracker *tracker, int64_t number, const char *text, struct error *err)
{
    return write_to_issue(tracker, "POST", number, "/comments", json_pack("{s:s}", "body", text), err);
}

int tracker_set_comment(struct tracker *tracker, int64_t comment_id, const char *text, struct error *err)
{
    char path[PATH_BYTES];
    g_snprintf(path, sizeof path, "/issues/comments/%" PRId64, comment_id);
    return tracker_write(NULL, tracker, "PATCH", path, json_pack("{s:s}", "body", text), err);
}
