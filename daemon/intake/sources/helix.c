#include "daemon/intake/sources/helix.h"

/* For one test run. When more fail, they mostly fail alike. */
enum { MAX_CONSOLES = 100 };

bool helix_note_failure(json_t *work_items, const json_t *result)
{
    json_t *comment = json_loads(json_get_text(result, "comment", ""), 0, NULL);
    const char *job = json_get_text(comment, "HelixJobId", NULL);
    const char *name = json_get_text(comment, "HelixWorkItemName", NULL);
    bool whole =
        job && name && g_str_has_suffix(json_get_text(result, "automatedTestName", ""), ".WorkItemExecution");
    if (job && name) {
        GString *path = g_string_append_uri_escaped(g_string_new("/api/2019-06-17/jobs/"), job, NULL, FALSE);
        g_string_append_uri_escaped(g_string_append(path, "/workitems/"), name, NULL, FALSE);
        g_string_append(path, "/console");
        bool has_results = !whole || json_get_bool(json_object_get(work_items, path->str), "has_results");
        json_object_set_new(work_items, path->str,
                            json_pack("{s:s,s:b}", "name", name, "has_results", has_results));
        g_string_free(path, TRUE);
    }
    json_decref(comment);
    return whole;
}

static int hold_console(struct reading *reading, const char *path, const json_t *work_item,
                        const struct run_file *results, struct error *err)
{
    struct source *source = reading->source;
    struct remote_options options = {&source->settings->helix, source->config->folder, REMOTE_TOKEN,
                                     .cancel = source->client.cancel};
    char *name = g_strdup_printf("%s of %s: console", json_get_text(work_item, "name", ""), results->name);
    struct run_file file = {FILE_CONSOLE,
                            path,
                            name,
                            results->job,
                            results->platform_hint,
                            json_get_bool(work_item, "has_results") ? results->key : NULL};
    int rc;
    if (reading->held->len >= MAX_CONSOLES) {
        error_format(err, ERR_TOO_LARGE, "%d other work items failed too", MAX_CONSOLES);
        rc = reading_excuse(reading, &file, err);
    } else if (!source->helix.remote && client_open(&source->helix, options, err) < 0) {
        error_prepend(err, "helix");
        rc = reading_excuse(reading, &file, err);
    } else {
        rc = reading_fetch(reading, &file, &source->helix, path, err);
    }
    g_free(name);
    return rc;
}

int helix_hold_consoles(struct reading *reading, json_t *work_items, const struct run_file *results,
                        struct error *err)
{
    const char *path;
    json_t *work_item;
    json_object_foreach (work_items, path, work_item)
        if (hold_console(reading, path, work_item, results, err) < 0)
            return -1;
    return 0;
}
