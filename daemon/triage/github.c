#include <string.h>

#include "daemon/triage/dialect.h"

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

static json_t *list_query(const struct tracker_filter *filter)
{
    /* In this order, an issue that changes between two pages pushes no other out of sight. */
    return json_pack("{s:i,s:s,s:s}", "per_page", PAGE_ITEMS, "sort",
                     filter->updated_since ? "updated" : "created", "direction", "desc");
}

static int labels(json_t **out, struct tracker *tracker, const json_t *names, struct error *err)
{
    *out = json_deep_copy(names);
    return 0;
}

/* Asks GraphQL for fields of an issue. *out is NULL if it has none, as on a server too old for one of them. */
static int ask_about(json_t **out, struct tracker *tracker, const json_t *issue, const char *fields,
                     struct error *err)
{
    char **names = g_strsplit(json_get_text(tracker->settings, "repository", ""), "/", 2);
    int base =
        (int)(strlen(tracker->api) - (g_str_has_suffix(tracker->api, ENTERPRISE_PATH) ? strlen("/v3") : 0));
    char *url = g_strdup_printf("%.*s/graphql", base, tracker->api);
    json_t *query =
        json_sprintf("query($owner: String!, $name: String!, $number: Int!) {"
                     " repository(owner: $owner, name: $name) { issue(number: $number) { %s } } }",
                     fields);
    json_t *body = json_pack("{s:o,s:{s:s,s:s,s:O}}", "query", query, "variables", "owner", names[0], "name",
                             names[1], "number", json_object_get(issue, "number"));
    struct remote_reply reply;
    int rc = remote_send(&reply, tracker->remote, &(struct remote_call){"POST", url, .body = body}, err);
    /* It comes with status 200. */
    JSON_EACH (error, json_object_get(reply.body, "errors"))
        if (g_str_has_prefix(json_get_text(error, "type", ""), "RATE_LIMIT"))
            rc = error_set(err, ERR_TRANSIENT, "the rate limit of GitHub's GraphQL API is spent");
    *out = NULL;
    json_unpack(reply.body, "{s:{s:{s:O}}}", "data", "repository", "issue", out);
    remote_reply_clear(&reply);
    json_decref(body);
    g_free(url);
    g_strfreev(names);
    return rc;
}

/* The repository may have been renamed, so it is compared with the issue's own and not with the settings. */
static int find_original(struct closing *closing, struct tracker *tracker, const json_t *issue,
                         struct error *err)
{
    json_t *found;
    int rc =
        ask_about(&found, tracker, issue, "repository { id } duplicateOf { number repository { id } }", err);
    const json_t *original = json_object_get(found, "duplicateOf");
    if (json_equal(json_object_get(original, "repository"), json_object_get(found, "repository")))
        closing->original = json_get_int(original, "number", 0);
    json_decref(found);
    return rc;
}

static int find_commit(struct closing *closing, struct tracker *tracker, const json_t *issue,
                       struct error *err)
{
    json_t *found, *closer = NULL;
    int rc = ask_about(&found, tracker, issue,
                       "timelineItems(itemTypes: [CLOSED_EVENT], last: 1) { nodes { ... on ClosedEvent {"
                       " closer { ... on Commit { oid } ... on PullRequest { mergeCommit { oid } } } } } }",
                       err);
    json_unpack(found, "{s:{s:[{s:o}]}}", "timelineItems", "nodes", "closer", &closer);
    const char *merge = json_get_text(json_object_get(closer, "mergeCommit"), "oid", NULL);
    closing->commit = g_strdup(json_get_text(closer, "oid", merge));
    json_decref(found);
    return rc;
}

static int read_closing(struct closing *closing, struct tracker *tracker, const json_t *issue,
                        struct error *err)
{
    const char *state = json_get_text(issue, "state", "");
    if (strcmp(state, "duplicate") == 0)
        return find_original(closing, tracker, issue, err);
    return strcmp(state, "fixed") == 0 ? find_commit(closing, tracker, issue, err) : 0;
}

const struct dialect dialect_github = {
    .auth = REMOTE_BEARER,
    .headers = (const char *const[]){"X-GitHub-Api-Version: 2022-11-28", NULL},
    .lag_s = 15 * 60,
    .pace_s = 3,
    .has_reasons = true,
    .api_url = api_url,
    .list_query = list_query,
    .labels = labels,
    .closing = read_closing,
};
