#include <string.h>

#include "daemon/intake/sources/source.h"
#include "daemon/serve/api/request.h"

/* The sources that the parameters `project` and `source` choose. */
static GArray *choose_sources(const struct request *request)
{
    const char *part = request_text(request, "source");
    GArray *sources = sources_configured(request->config, request->project);
    for (guint i = sources->len; part && i-- > 0;)
        if (!strstr(g_array_index(sources, struct source, i).name, part))
            g_array_remove_index(sources, i);
    return sources;
}

static int list_sources(json_t **reply, struct request *request, struct error *err)
{
    GArray *sources = choose_sources(request);
    json_t *views = json_array();
    ARRAY_EACH (struct source, source, sources)
        json_array_append_new(views, source_view(request->db, source));
    *reply = json_pack("{s:o}", "sources", views);
    g_array_unref(sources);
    return 0;
}

static int poll_sources(json_t **reply, struct request *request, struct error *err)
{
    int64_t since = -1;
    if (request_since(&since, request, err) < 0)
        return -1;
    if (since > time(NULL))
        return error_set(err, ERR_USAGE, "since: expected a date in the past");
    GArray *sources = choose_sources(request);
    ARRAY_EACH (struct source, source, sources)
        if (since >= 0)
            source_ask_backfill(request->db, source, since);
        else
            source_ask_poll(request->db, source);
    bool any = sources->len;
    g_array_unref(sources);
    return any ? list_sources(reply, request, err)
               : error_set(err, ERR_NOT_FOUND, "no such source is configured");
}

/* A delivery is checked and then thrown away: what a run did is only ever asked of GitHub's API.
 * The refusal is the same whether or not the project, or a secret, exists. */
static int take_webhook(json_t **reply, struct request *request, struct error *err)
{
    GArray *sources = sources_configured(request->config, json_get_text(request->params, "project", ""));
    for (guint i = sources->len; i-- > 0;)
        if (!source_has_signed(&g_array_index(sources, struct source, i), request->file,
                               request_header(request, "X-Hub-Signature-256")))
            g_array_remove_index(sources, i);
    int rc =
        sources->len
            ? 0
            : error_set(err, ERR_FORBIDDEN,
                        "the delivery is not signed with the webhook secret of a source of this project");
    if (rc == 0 && g_strcmp0(request_header(request, "X-GitHub-Event"), "workflow_run") == 0) {
        struct db *db = store_write(request->app->store);
        ARRAY_EACH (struct source, source, sources)
            source_wake(db, source);
        rc = store_end(request->app->store, db, 0, err);
    }
    g_array_unref(sources);
    return rc;
}

const struct route routes_sources[] = {
    {"GET", "/api/v1/sources", ROLE_READ, ACCESS_READ, list_sources, "project source"},
    {"POST", "/api/v1/sources/poll", ROLE_ADMIN, ACCESS_WRITE, poll_sources, "project source since"},
    {"POST", "/api/v1/webhooks/github/:project", ROLE_ANYONE, ACCESS_OWN, take_webhook, .takes_file = true},
    {0},
};
