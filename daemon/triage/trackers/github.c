/* GitHub, and GitHub Enterprise Server. */
#include <inttypes.h>
#include <string.h>

#include "daemon/triage/trackers/rest.h"

#define PUBLIC_API "https://api.github.com"
#define ENTERPRISE_PATH "/api/v3"

enum { PAGE_ITEMS = 100 };

static char *api_url(const char *url)
{
    if (!url || strcmp(url, "https://github.com") == 0)
        return g_strdup(PUBLIC_API);
    bool complete = g_str_has_suffix(url, ENTERPRISE_PATH) || g_str_has_prefix(url, "https://api.");
    return g_strconcat(url, complete ? "" : ENTERPRISE_PATH, NULL);
}

static int list(struct tracker *tracker, const struct tracker_filter *filter, tracker_visitor *visit,
                void *context, struct error *err)
{
    /* In this order, an issue that changes between two pages pushes no other out of sight. */
    json_t *query = json_pack("{s:i,s:s,s:s}", "per_page", PAGE_ITEMS, "sort",
                              filter->updated_since ? "updated" : "created", "direction", "desc");
    return rest_list(tracker, query, filter, visit, context, err);
}

static int resolve_labels(json_t **out, struct tracker *tracker, json_t *names, struct error *err)
{
    *out = json_incref(names);
    return 0;
}

static int set_open(struct tracker *tracker, int64_t number, bool open, struct error *err)
{
    json_t *changes = json_pack("{s:s,s:s}", "state", open ? "open" : "closed", "state_reason",
                                open ? "reopened" : "duplicate");
    return rest_patch(tracker, number, changes, err);
}

/* Asks GraphQL for fields of an issue. *out is NULL if it has none, as on a server too old for one of them. */
static int query_issue(json_t **out, struct tracker *tracker, const struct tracker_issue *issue,
                       const char *fields, struct error *err)
{
    char **names = g_strsplit(tracker->repository, "/", 2);
    int base = (int)(strlen(tracker->api_url) -
                     (g_str_has_suffix(tracker->api_url, ENTERPRISE_PATH) ? strlen("/v3") : 0));
    char *url = g_strdup_printf("%.*s/graphql", base, tracker->api_url);
    json_t *query =
        json_sprintf("query($owner: String!, $name: String!, $number: Int!) {"
                     " repository(owner: $owner, name: $name) { issue(number: $number) { %s } } }",
                     fields);
    json_t *body = json_pack("{s:o,s:{s:s,s:s,s:I}}", "query", query, "variables", "owner", names[0], "name",
                             names[1], "number", (json_int_t)issue->number);
    struct remote_reply reply;
    int rc = remote_send(&reply, tracker->remote, &(struct remote_call){"POST", url, .body = body}, err);
    /* GraphQL reports a rate limit, and a refusal, with status 200. */
    JSON_EACH (error, json_object_get(reply.body, "errors"))
        if (g_str_has_prefix(json_get_text(error, "type", ""), "RATE_LIMIT"))
            rc = error_set(err, ERR_TRANSIENT, "the rate limit of GitHub's GraphQL API is spent");
        else if (rc == 0 && g_regex_match_simple("^(FORBIDDEN|INSUFFICIENT_SCOPES)$",
                                                 json_get_text(error, "type", ""), 0, 0))
            rc = error_set(err, ERR_FORBIDDEN, "GitHub's GraphQL API says: %s",
                           json_get_text(error, "message", ""));
    *out = NULL;
    json_unpack(reply.body, "{s:{s:{s:O}}}", "data", "repository", "issue", out);
    remote_reply_clear(&reply);
    json_decref(body);
    g_free(url);
    g_strfreev(names);
    return rc;
}

/* The repository may have been renamed, so it is compared with the issue's own and not with the settings. */
static int find_original(struct tracker_closing *closing, struct tracker *tracker,
                         const struct tracker_issue *issue, struct error *err)
{
    json_t *found;
    int rc = query_issue(&found, tracker, issue, "repository { id } duplicateOf { number repository { id } }",
                         err);
    const json_t *original = json_object_get(found, "duplicateOf");
    if (json_equal(json_object_get(original, "repository"), json_object_get(found, "repository")))
        closing->original = json_get_int(original, "number", 0);
    json_decref(found);
    return rc;
}

static int find_commit(struct tracker_closing *closing, struct tracker *tracker,
                       const struct tracker_issue *issue, struct error *err)
{
    json_t *found, *closer = NULL;
    int rc = query_issue(&found, tracker, issue,
                         "timelineItems(itemTypes: [CLOSED_EVENT], last: 1) { nodes { ... on ClosedEvent {"
                         " closer { ... on Commit { oid } ... on PullRequest { mergeCommit { oid } } } } } }",
                         err);
    json_unpack(found, "{s:{s:[{s:o}]}}", "timelineItems", "nodes", "closer", &closer);
    const char *merge = json_get_text(json_object_get(closer, "mergeCommit"), "oid", NULL);
    closing->commit = g_strdup(json_get_text(closer, "oid", merge));
    json_decref(found);
    return rc;
}

static int read_closing(struct tracker_closing *closing, struct tracker *tracker,
                        const struct tracker_issue *issue, struct error *err)
{
    if (issue->state == ISSUE_DUPLICATE)
        return find_original(closing, tracker, issue, err);
    return issue->state == ISSUE_FIXED ? find_commit(closing, tracker, issue, err) : 0;
}

static int assign(struct tracker *tracker, int64_t number, const char *login, struct error *err)
{
    return remote_write(NULL, tracker->remote, "POST", json_pack("{s:[s]}", "assignees", login), err,
                        "/repos/%s/issues/%" PRId64 "/assignees", tracker->repository, number);
}

static int read_author(char **login, struct tracker *tracker, const char *commit, struct error *err)
{
    return rest_author(login, tracker, json_pack("{s:s,s:i}", "sha", commit, "per_page", 1), err);
}

const struct tracker_ops tracker_github = {
    .auth = REMOTE_BEARER,
    .headers = (const char *const[]){"X-GitHub-Api-Version: 2022-11-28", NULL},
    .app_needs = (const char *const[]){"issues:write", "pull_requests:read", "contents:read", NULL},
    .lag_s = 15 * 60,
    .pace_s = 3,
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
