#include "daemon/triage/tracker.h"

#include <inttypes.h>
#include <string.h>

#include "base/log.h"
#include "core/issue/body.h"

enum {
    MAX_BODY_CHARS = 65536,
    CLOSING_REMARK_S = 3600, /* a comment this long before the closing is taken to explain it */
};

static const struct tracker_ops *const back_ends[] = {
    [TRACKER_GITHUB] = &tracker_github,
    [TRACKER_GITEA] = &tracker_gitea,
    [TRACKER_FORGEJO] = &tracker_gitea,
};

static char *api_url_of(const struct tracker_config *config)
{
    char *url = g_strdup(config->endpoint.url);
    while (url && g_str_has_suffix(url, "/"))
        url[strlen(url) - 1] = '\0';
    char *api = back_ends[config->kind]->api_url(url);
    g_free(url);
    return api;
}

char *tracker_address(const struct tracker_config *config)
{
    char *api = api_url_of(config),
         *address = g_strconcat(api ? api : "", "/repos/", config->repository, NULL);
    char *folded = g_ascii_strdown(address, -1);
    g_free(address);
    g_free(api);
    return folded;
}

int tracker_open(struct tracker **out, const struct tracker_config *config, const char *folder,
                 struct backoff *backoff, const atomic_bool *cancel, struct error *err)
{
    const struct tracker_ops *ops = back_ends[config->kind];
    struct tracker *tracker = g_new(struct tracker, 1);
    *tracker = (struct tracker){ops,
                                NULL,
                                config->repository,
                                api_url_of(config),
                                config->lag_s == DURATION_UNSET ? ops->lag_s : config->lag_s,
                                json_object()};
    struct endpoint endpoint = config->endpoint;
    endpoint.url = tracker->api_url;
    struct remote_options options = {&endpoint,
                                     folder,
                                     ops->auth,
                                     ops->headers,
                                     backoff,
                                     cancel,
                                     config->pace_s == DURATION_UNSET ? ops->pace_s : config->pace_s,
                                     config->repository,
                                     ops->app_needs};
    int rc;
    if (!endpoint.url)
        rc = error_set(err, ERR_INPUT, "expected the key 'url'");
    else if (remote_is_anonymous(&endpoint))
        rc = error_set(err, ERR_INPUT, "expected the key 'token_env' or 'token_file'%s",
                       ops->app_needs ? ", or 'app_id'" : "");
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
    json_decref(tracker->shortfalls);
    g_free(tracker->api_url);
    g_free(tracker);
}

/* Takes text, which is NULL if all went well this time. */
static void note_shortfall(struct tracker *tracker, const char *topic, char *text)
{
    if (text) {
        log_line(LOG_WARNING, "tracker %s: %s", tracker->repository, text);
        json_object_set_new(tracker->shortfalls, topic, json_text(text));
    } else {
        json_object_del(tracker->shortfalls, topic);
    }
    g_free(text);
}

bool tracker_has_label(const struct tracker_issue *issue, const char *name)
{
    JSON_EACH (label, issue->labels)
        if (g_ascii_strcasecmp(json_string_value(label), name) == 0)
            return true;
    return false;
}

static bool has_label_like(const struct tracker_issue *issue, const char *pattern)
{
    JSON_EACH (label, issue->labels)
        if (g_regex_match_simple(pattern, json_string_value(label), G_REGEX_CASELESS, 0))
            return true;
    return false;
}

/* Gitea keeps no reason for closing, and on GitHub many people leave it at "completed" and add a label. */
static void refine_state(struct tracker_issue *issue)
{
    if (issue->state != ISSUE_OPEN && has_label_like(issue, "\\bduplicate$"))
        issue->state = ISSUE_DUPLICATE;
    else if (issue->state == ISSUE_FIXED &&
             has_label_like(issue, "\\b(won.?t.?fix|not.planned|invalid|by.design)$"))
        issue->state = ISSUE_NOT_PLANNED;
}

struct filtered_visit {
    const char *label;
    tracker_visitor *visit;
    void *context;
};

static int visit_filtered(void *data, const struct tracker_issue *listed, struct error *err)
{
    const struct filtered_visit *call = data;
    struct tracker_issue issue = *listed;
    refine_state(&issue);
    /* Gitea ignores the filter if it does not know the label. */
    return call->label && !tracker_has_label(&issue, call->label) ? 0
                                                                  : call->visit(call->context, &issue, err);
}

int tracker_list(struct tracker *tracker, const struct tracker_filter *filter, tracker_visitor *visit,
                 void *context, struct error *err)
{
    return tracker->ops->list(tracker, filter, visit_filtered,
                              &(struct filtered_visit){filter->label, visit, context}, err);
}

int tracker_read(struct tracker_issue *out, struct tracker *tracker, int64_t number, struct error *err)
{
    if (tracker->ops->read(out, tracker, number, err) < 0)
        return -1;
    refine_state(out);
    return 0;
}

/* Anyone can comment on a public issue, and must not get to merge clusters by that. */
static bool has_authority(const struct tracker_comment *comment, const struct tracker_issue *issue,
                          const char *closed_by)
{
    bool acted_on = issue->state == ISSUE_DUPLICATE && comment->updated_at < issue->closed_at;
    return acted_on || comment->by_maintainer || g_strcmp0(comment->author, closed_by) == 0;
}

/* "Duplicate of #12" and the like, with a number or with the address of an issue in the same repository. */
static GRegex *duplicate_regex(const struct tracker_issue *issue)
{
    char *folder = g_path_get_dirname(issue->url), *escaped = g_regex_escape_string(folder, -1);
    char *pattern = g_strdup_printf(
        "^(?:closing as (?:a )?|this is a )?dup(?:e|licate)? of:? (?:#|%s/)(\\d{1,15})\\b", escaped);
    GRegex *regex = g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_MULTILINE, 0, NULL);
    g_free(pattern);
    g_free(escaped);
    g_free(folder);
    return regex;
}

/* The last original that the comments name. A comment of heisen's, as at a reopening, cancels those before it. */
static int64_t named_original(const GArray *comments, const struct tracker_issue *issue,
                              const char *closed_by)
{
    GRegex *regex = duplicate_regex(issue);
    int64_t number = 0;
    ARRAY_EACH (const struct tracker_comment, comment, comments) {
        GMatchInfo *match;
        int start;
        if (g_regex_match(regex, comment->body, 0, &match) && has_authority(comment, issue, closed_by) &&
            g_match_info_fetch_pos(match, 1, &start, NULL))
            number = g_ascii_strtoll(comment->body + start, NULL, 10);
        else if (body_is_news(comment->body))
            number = 0;
        g_match_info_free(match);
    }
    g_regex_unref(regex);
    return number;
}

int tracker_read_closing(struct tracker_closing *out, struct tracker *tracker,
                         const struct tracker_issue *issue, struct error *err)
{
    *out = (struct tracker_closing){.by = g_strdup(issue->closed_by)};
    /* The numbers that its comments name are those of another repository. */
    if (issue->transferred)
        return 0;
    bool failed = tracker->ops->closing(out, tracker, issue, err) < 0;
    if (failed && err->code == ERR_TRANSIENT)
        return -1;
    note_shortfall(
        tracker, "closing",
        failed ? g_strdup_printf("cannot read what closed #%" PRId64 ": %s", issue->number, err->message)
               : NULL);
    if (!out->original && issue->comments) {
        GArray *comments;
        int64_t since = issue->state == ISSUE_DUPLICATE ? 0 : issue->closed_at - CLOSING_REMARK_S;
        if (tracker->ops->comments(&comments, tracker, issue->number, since, err) < 0)
            return -1;
        out->original = named_original(comments, issue, out->by);
        g_array_unref(comments);
    }
    if (out->original == issue->number)
        out->original = 0;
    return 0;
}

/* From a user who may not set labels, a tracker takes the issue and drops them without a word. */
static void check_labels(struct tracker *tracker, const struct tracker_issue *issue, const json_t *names)
{
    char *text = NULL;
    JSON_EACH (name, names)
        if (!text && !tracker_has_label(issue, json_string_value(name)))
            text = g_strdup_printf("#%" PRId64
                                   " did not get the label '%s', which takes write access to the repository",
                                   issue->number, json_string_value(name));
    note_shortfall(tracker, "labels", text);
}

int tracker_create(struct tracker_issue *out, struct tracker *tracker, struct tracker_new_issue issue,
                   struct error *err)
{
    int rc = tracker->ops->create(out, tracker, &issue, err);
    /* An owner who has left must not keep a bug from being filed. */
    if (rc < 0 && !remote_in_doubt(tracker->remote) && err->code != ERR_TRANSIENT &&
        json_array_size(issue.assignees)) {
        log_line(LOG_WARNING, "tracker %s: filing with no assignees, after: %s", tracker->repository,
                 err->message);
        issue.assignees = NULL;
        rc = tracker->ops->create(out, tracker, &issue, err);
    }
    if (rc == 0)
        check_labels(tracker, out, issue.label_names);
    return rc;
}

int tracker_edit(struct tracker *tracker, int64_t number, const char *title, const char *body,
                 struct error *err)
{
    if (body && g_utf8_strlen(body, -1) > MAX_BODY_CHARS)
        return error_set(err, ERR_TOO_LARGE, "its body has no room for heisen's part");
    return tracker->ops->edit(tracker, number, title, body, err);
}

int tracker_add_labels(struct tracker *tracker, int64_t number, json_t *names, struct error *err)
{
    json_t *labels = NULL;
    int rc = tracker->ops->resolve_labels(&labels, tracker, names, err);
    if (json_array_size(labels))
        rc = tracker->ops->add_labels(tracker, number, labels, err);
    json_decref(labels);
    return rc;
}

int tracker_remove_label(struct tracker *tracker, int64_t number, const char *name, struct error *err)
{
    json_t *names = json_pack("[s]", name), *labels = NULL;
    int rc = tracker->ops->resolve_labels(&labels, tracker, names, err);
    if (json_array_size(labels))
        rc = tracker->ops->remove_label(tracker, number, json_array_get(labels, 0), err);
    json_decref(labels);
    json_decref(names);
    return rc < 0 && err->code == ERR_NOT_FOUND ? 0 : rc;
}
