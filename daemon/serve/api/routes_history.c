#include "daemon/clusters/clusters.h"
#include "daemon/common/app/clock.h"
#include "daemon/serve/api/request.h"
#include "daemon/views/reruns.h"
#include "daemon/views/test_list.h"
#include "daemon/views/tests.h"

enum { DEFAULT_DAYS = 90, MAX_DAYS = 3660 };

static int read_first_day(int64_t *first_day, const struct request *request, struct error *err)
{
    int64_t days = DEFAULT_DAYS;
    int rc = request_int(&days, request, "days", 1, MAX_DAYS, err);
    *first_day = clock_today() - days + 1;
    return rc;
}

static json_t *failures_by_day(struct db *db, const char *cluster_id, int64_t first_day)
{
    return db_rows(
        db,
        "SELECT day, failures FROM cluster_days WHERE cluster_id = ? AND day >= date(?, 'unixepoch') ORDER BY day",
        cluster_id, first_day * SECONDS_PER_DAY);
}

static int get_cluster_history(json_t **reply, struct request *request, struct error *err)
{
    struct db *db = request->db;
    struct ci_subject subject = {0};
    struct cluster_ref cluster;
    if (read_first_day(&subject.first_day, request, err) < 0 ||
        cluster_find(&cluster, db, request_text(request, "id"), request_scope(request), err) < 0)
        return -1;
    const char *id = subject.cluster_id = cluster.id;
    *reply = db_row(
        db,
        "SELECT id AS cluster, project, signature, coalesce(?, test) AS test FROM cluster_totals WHERE id = ?",
        request_text(request, "test"), id);
    const char *test = json_get_text(*reply, "test", NULL);
    subject.test_id = test_find(db, cluster.project, test);
    json_t *ci = json_object();
    ci_rates_add_history(ci, db, &subject);
    json_object_update_new(*reply,
                           json_pack("{s:o,s:o,s:o}", "days", failures_by_day(db, id, subject.first_day),
                                     "ci", ci, "reruns", reruns_history(db, id)));
    return test && !subject.test_id ? error_set(err, ERR_NOT_FOUND, "there is no test '%s'", test) : 0;
}

static int list_tests(json_t **reply, struct request *request, struct error *err)
{
    const char *sort = request_text(request, "sort");
    struct page page = {.rank_key = sort && !g_str_equal(sort, "id") ? "rank" : NULL, .rank = INT64_MAX};
    if (paging_read(&page, request, err) < 0)
        return -1;
    struct test_query query = {request->project, request_text(request, "q"), sort, page.rank, page.cursor,
                               page.limit + 1};
    json_t *tests;
    if (test_list(&tests, request->db, &query, err) < 0)
        return -1;
    *reply = paging_reply(&page, "tests", tests);
    JSON_EACH (test, tests)
        json_object_del(test, "rank");
    return 0;
}

static int get_test_history(json_t **reply, struct request *request, struct error *err)
{
    const char *name = request_text(request, "name");
    int64_t first_day;
    if (!name)
        return error_set(err, ERR_USAGE, "name: expected the name of a test");
    if (read_first_day(&first_day, request, err) < 0)
        return -1;
    return test_history(reply, request->db, request->project, name, first_day, err);
}

static int list_projects(json_t **reply, struct request *request, struct error *err)
{
    *reply = json_pack(
        "{s:o}", "projects",
        db_rows(
            request->db,
            "SELECT p.name, p.reports, coalesce(clusters, 0) AS clusters, coalesce(failures, 0) AS failures, last_seen"
            " FROM projects p LEFT JOIN project_totals ON project_id = p.id"
            " WHERE ?1 IS NULL OR p.name = ?1 ORDER BY p.name",
            request_scope(request)));
    return 0;
}

/* The reply always has a cursor, so that a client that follows the events can ask again from there. */
static int list_events(json_t **reply, struct request *request, struct error *err)
{
    struct page page = {0};
    if (paging_read(&page, request, err) < 0)
        return -1;
    json_t *events = db_rows(
        request->db,
        "SELECT e.id, p.name AS project, c.current_id AS cluster, e.kind, e.detail AS \"detail:json\", e.created_at"
        " FROM events e CROSS JOIN projects p ON p.id = e.project_id LEFT JOIN clusters c ON c.id = e.cluster_id"
        " WHERE e.id > ?2 AND (?1 IS NULL OR p.name = ?1) ORDER BY e.id LIMIT ?3",
        request->project, page.cursor, page.limit + 1);
    *reply = paging_reply(&page, "events", events);
    const char *next = json_get_text(*reply, "next", NULL);
    char *cursor = db_text(request->db, "SELECT coalesce(?, max(id), 0) FROM events", next);
    json_object_set_new(*reply, "cursor", json_text(cursor));
    g_free(cursor);
    return 0;
}

const struct route routes_history[] = {
    {"GET", "/api/v1/projects", ROLE_READ, ACCESS_READ, list_projects},
    {"GET", "/api/v1/clusters/:id/history", ROLE_READ, ACCESS_READ, get_cluster_history, "days test"},
    {"GET", "/api/v1/tests", ROLE_READ, ACCESS_READ, list_tests, "project q sort limit cursor"},
    {"GET", "/api/v1/tests/history", ROLE_READ, ACCESS_READ, get_test_history, "project name days"},
    {"GET", "/api/v1/events", ROLE_READ, ACCESS_READ, list_events, "project limit cursor"},
    {0},
};
