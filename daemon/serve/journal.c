#include "daemon/serve/journal.h"

#include "base/log.h"

enum { EVENTS_PER_READ = 500 };

struct journal {
    struct store *store;
    int64_t last_id;
};

int journal_start(void **journal, struct app *app, const char *url, struct error *err)
{
    struct db *db = store_read(app->store);
    struct journal started = {app->store, db_int(db, "SELECT max(id) FROM events")};
    if (store_end(app->store, db, 0, err) < 0)
        return -1;
    *journal = g_memdup2(&started, sizeof started);
    return 0;
}

/* Values stay in JSON's quotes, so that no text from a report can start a line. */
static void log_event(const char *kind, const char *project, const char *cluster, json_t *detail)
{
    GString *line = g_string_new(NULL);
    g_string_printf(line, "%s: project=%s", kind, project);
    if (cluster)
        g_string_append_printf(line, " cluster=%s", cluster);
    const char *key;
    json_t *value;
    json_object_foreach (detail, key, value) {
        char *text = json_is_null(value)
                         ? NULL
                         : json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT | JSON_REAL_PRECISION(4));
        if (text)
            g_string_append_printf(line, " %s=%s", key, text);
        free(text);
    }
    log_line(g_str_has_suffix(kind, "-failed") ? LOG_WARNING : LOG_INFO, "%s", line->str);
    g_string_free(line, TRUE);
}

int journal_round(void *data, const atomic_bool *stopping, struct error *err)
{
    struct journal *journal = data;
    int rc = 0;
    for (bool more = true; more && rc == 0;) {
        struct db *db = store_read(journal->store);
        struct db_result *events =
            db_query(db,
                     "SELECT e.id, e.kind, p.name, e.cluster_id, e.detail FROM events e"
                     " CROSS JOIN projects p ON p.id = e.project_id WHERE e.id > ? ORDER BY e.id LIMIT ?",
                     journal->last_id, EVENTS_PER_READ);
        rc = store_end(journal->store, db, 0, err);
        const char *kind, *project, *cluster;
        /* One backfill can make thousands of clusters. */
        for (json_t *detail; db_next(events, &journal->last_id, &kind, &project, &cluster, &detail);)
            if (!g_str_equal(kind, "cluster-created"))
                log_event(kind, project, cluster, detail);
        more = db_result_size(events) == EVENTS_PER_READ;
        db_result_free(events);
    }
    return rc;
}

void journal_stop(void *journal)
{
    struct error ignored;
    journal_round(journal, NULL, &ignored);
    g_free(journal);
}
