#include "daemon/views/metrics.h"

#include <string.h>

#define OF_PROJECT " JOIN projects p ON p.id = project_id WHERE (?1 IS NULL OR p.name = ?1)"

/* Each query gives a value, and a column for each label. */
static const struct metric {
    const char *name, *type, *help, *query;
} metrics[] = {
    {"reports_total", "counter", "Reports stored.",
     "SELECT name AS project, reports AS value FROM projects WHERE ?1 IS NULL OR name = ?1"},
    {"failures_total", "counter", "Failures in reports and nightly runs.",
     "SELECT p.name AS project, failures AS value FROM project_totals" OF_PROJECT},
    {"clusters", "gauge", "Clusters that have a failure.",
     "SELECT p.name AS project, clusters AS value FROM project_totals" OF_PROJECT},
    {"hunts", "gauge", "Hunts, by state.",
     "SELECT p.name AS project, state, value"
     " FROM (SELECT state, project_id, count(*) AS value FROM hunts GROUP BY 1, 2)" OF_PROJECT},
    {"jobs", "gauge", "Jobs that wait for a worker, and that one has leased.",
     "SELECT p.name AS project, iif(lease IS NULL, 'waiting', 'leased') AS state, count(*) AS value FROM jobs"
     " CROSS JOIN hunts h ON h.id = hunt_id" OF_PROJECT " GROUP BY 1, 2"},
    {"machine_seconds_total", "counter", "The fleet's time spent on hunts.",
     "SELECT p.name AS project, sum(seconds) AS value FROM spending" OF_PROJECT " GROUP BY 1"},
    {"issues", "gauge", "Issues, by state.",
     "SELECT p.name AS project, state, count(*) AS value FROM issues"
     " CROSS JOIN clusters c ON c.id = cluster_id" OF_PROJECT " GROUP BY 1, 2"},
    {"tracker_failures", "gauge", "Calls to a project's tracker that have failed in a row.",
     "SELECT p.name AS project, max(failures) AS value FROM trackers" OF_PROJECT " GROUP BY 1"},
    {"workers", "gauge", "Workers in the fleet.",
     "SELECT (SELECT count(*) FROM workers) AS value WHERE ?1 IS NULL"},
    {"worker_slots", "gauge", "Jobs that the fleet can run at once.",
     "SELECT (SELECT coalesce(sum(slots), 0) FROM workers) AS value WHERE ?1 IS NULL"},
    {"database_bytes", "gauge", "The size of the database.",
     "SELECT page_count * page_size AS value FROM pragma_page_count, pragma_page_size WHERE ?1 IS NULL"},
};

/* Labels are project names and states, in which nothing needs escaping. */
static void append_sample(GString *text, const char *name, json_t *row)
{
    g_string_append_printf(text, "heisen_%s", name);
    const char *label, *separator = "{";
    json_t *value;
    json_object_foreach (row, label, value) {
        if (strcmp(label, "value") == 0)
            continue;
        g_string_append_printf(text, "%s%s=\"%s\"", separator, label, json_string_value(value));
        separator = ",";
    }
    g_string_append_printf(text, "%s %.15g\n", *separator == ',' ? "}" : "", json_get_real(row, "value", 0));
}

GBytes *metrics_text(struct db *db, const char *project)
{
    GString *text = g_string_new(NULL);
    for (const struct metric *metric = metrics; metric < metrics + G_N_ELEMENTS(metrics); metric++) {
        g_string_append_printf(text, "# HELP heisen_%s %s\n# TYPE heisen_%s %s\n", metric->name, metric->help,
                               metric->name, metric->type);
        json_t *rows = db_rows(db, metric->query, project);
        JSON_EACH (row, rows)
            append_sample(text, metric->name, row);
        json_decref(rows);
    }
    return g_string_free_to_bytes(text);
}
