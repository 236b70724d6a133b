#include "daemon/views/tests.h"

#include "daemon/views/ci_rates.h"

enum { MAX_CLUSTERS = 20, LATEST_RESULTS = 100 };

json_t *test_list(struct db *db, const char *project, const char *words, int64_t after, int64_t limit)
{
    return db_rows(
        db,
        "SELECT t.id, p.name AS project, t.name,"
        " (SELECT coalesce(sum(failures), 0) FROM tallies WHERE facet = 'test' AND value = +t.id) AS failures"
        " FROM tests t CROSS JOIN projects p ON p.id = t.project_id WHERE t.id > ?3"
        " AND (?1 IS NULL OR p.name = ?1) AND (?2 IS NULL OR has_words(t.name, ?2)) ORDER BY t.id LIMIT ?4",
        project, words, after, limit);
}

static json_t *clusters_of(struct db *db, int64_t test_id)
{
    return db_rows(
        db,
        "SELECT id, (SELECT line FROM signatures WHERE cluster_id = top.id ORDER BY failures DESC, line) AS signature, failures FROM"
        " (SELECT s.cluster_id AS id, sum(t.failures) AS failures FROM tallies t JOIN signatures s ON s.id = t.signature_id"
        "  WHERE t.facet = 'test' AND t.value = ? GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT ?) top",
        test_id, MAX_CLUSTERS);
}

static json_t *latest_results(struct db *db, int64_t test_id)
{
    return db_rows(
        db,
        "SELECT t.passed, t.failed, r.commit_id AS \"commit\", r.branch, r.platform, r.job, r.url,"
        " r.pull_request AS \"pull_request:bool\", r.created_at, (SELECT s.cluster_id FROM failures f"
        "  JOIN signatures s ON s.id = f.signature_id WHERE f.report_id = r.id AND f.test_id = ?1) AS cluster"
        " FROM test_results t CROSS JOIN reports r ON r.id = t.report_id WHERE t.test_id = ?1"
        " ORDER BY t.created_at DESC, t.report_id DESC LIMIT ?2",
        test_id, LATEST_RESULTS);
}

int test_history(json_t **out, struct db *db, const char *only, const char *name, int64_t first_day,
                 struct error *err)
{
    struct db_result *projects =
        db_query(db, "SELECT name FROM projects WHERE ?1 IS NULL OR name = ?1 ORDER BY name", only);
    const char *project = NULL, *second = NULL;
    int64_t id = 0;
    while (!id && db_next(projects, &project))
        id = test_find(db, project, name);
    int rc = id ? 0 : error_set(err, ERR_NOT_FOUND, "there is no test '%s'", name);
    while (rc == 0 && db_next(projects, &second))
        if (test_find(db, second, name))
            rc = error_set(err, ERR_INPUT, "%s and %s both have a test '%s': name the project", project,
                           second, name);
    if (rc == 0) {
        *out = db_row(db, "SELECT id, ? AS project, name FROM tests WHERE id = ?", project, id);
        ci_rates_add_history(*out, db, &(struct ci_subject){.test_id = id, .first_day = first_day});
        json_object_set_new(*out, "clusters", clusters_of(db, id));
        json_object_set_new(*out, "results", latest_results(db, id));
    }
    db_result_free(projects);
    return rc;
}
