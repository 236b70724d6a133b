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

/* Only GraphQL has it. A server too old for the field answers with no data. */
static int original(int64_t *out, struct tracker *tracker, int64_t number, struct error *err)
{
    static const char query[] =
        "query($owner: String!, $name: String!, $number: Int!) {"
        " repository(owner: $owner, name: $name) {"
        " issue(number: $number) { duplicateOf { number repository { nameWithOwner } } } } }";
    const char *own = json_get_text(tracker->settings, "repository", "");
    char **names = g_strsplit(own, "/", 2);
    int base =
        (int)(strlen(tracker->api) - (g_str_has_suffix(tracker->api, ENTERPRISE_PATH) ? strlen("/v3") : 0));
    char *url = g_strdup_printf("%.*s/graphql", base, tracker->api);
    json_t *body = json_pack("{s:s,s:{s:s,s:s,s:I}}", "query", query, "variables", "owner", names[0], "name",
                             names[1], "number", (json_int_t)number);
    struct remote_reply reply;
    int rc = remote_send(&reply, tracker->remote, &(struct remote_call){"POST", url, .body = body}, err);
    json_int_t found;
    const char *repository;
    if (json_unpack(reply.body, "{s:{s:{s:{s:{s:I,s:{s:s}}}}}}", "data", "repository", "issue", "duplicateOf",
                    "number", &found, "repository", "nameWithOwner", &repository) == 0 &&
        g_ascii_strcasecmp(repository, own) == 0)
        *out = found;
    remote_reply_clear(&reply);
    json_decref(body);
    g_free(url);
    g_strfreev(names);
    return rc < 0 && err->code == ERR_TRANSIENT ? -1 : 0;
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
    .original = original,
};
