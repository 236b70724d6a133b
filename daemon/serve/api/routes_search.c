#include "daemon/serve/api/file_request.h"
#include "daemon/views/cluster.h"

enum { MAX_MATCHED_FAILURES = 200 };

static json_t *match_failure(struct db *db, const char *project, const struct failure *failure)
{
    json_t *clusters = db_column(
        db,
        "SELECT s.cluster_id FROM projects p CROSS JOIN signatures s ON s.project_id = p.id AND s.key = ?2"
        " WHERE (?1 IS NULL OR p.name = ?1) AND s.failures + s.rerun_failures > 0 ORDER BY p.name",
        project, failure->key);
    JSON_EACH (id, clusters)
        json_array_set_new(clusters, id_index, cluster_summary(db, json_string_value(id)));
    return json_pack("{s:s?,s:s,s:s,s:o}", "test", failure->test, "signature", failure->line, "kind",
                     failure->kind, "clusters", clusters);
}

static int match_file(json_t **reply, struct request *request, FILE *file, struct error *err)
{
    const char *project; /* with none named, every project is searched */
    struct report_origin origin;
    struct intake intake;
    if (request_project(&project, request, err) < 0 || origin_read(&origin, request, err) < 0 ||
        intake_read(&intake, request->app, &origin, file, false, err) < 0)
        return -1;
    const GPtrArray *found = intake.report.failures;
    struct db *db = store_read(request->app->store);
    json_t *failures = json_array();
    for (guint i = 0; i < MIN(found->len, MAX_MATCHED_FAILURES); i++)
        json_array_append_new(failures, match_failure(db, project, found->pdata[i]));
    *reply = json_pack("{s:o,s:I}", "failures", failures, "total", (json_int_t)found->len);
    intake_clear(&intake);
    return store_end(request->app->store, db, 0, err);
}

static int search(json_t **reply, struct request *request, struct error *err)
{
    return body_read(reply, request, match_file, err);
}

const struct route routes_search[] = {
    {"POST", "/api/v1/search", ROLE_READ, ACCESS_OWN, search, "project test job failed upload",
     .takes_file = true},
    {0},
};
