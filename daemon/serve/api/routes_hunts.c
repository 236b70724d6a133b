#include <inttypes.h>
#include <string.h>

#include "daemon/clusters/clusters.h"
#include "daemon/common/store/compress.h"
#include "daemon/hunts/request.h"
#include "daemon/serve/api/request.h"
#include "daemon/views/hunt.h"
#include "daemon/views/reruns.h"

static int start_hunt(json_t **reply, struct request *request, struct error *err)
{
    const char *goal = request_text(request, "goal");
    struct hunt_request wanted = {
        .origin = ORIGIN_PERSON,
        .platform = request_text(request, "platform"),
        .old = request_text(request, "old"),
        .new = request_text(request, "new"),
        .vary = request_text(request, "vary"),
    };
    struct cluster_ref cluster;
    if (hunt_goal_parse(&wanted.goal, goal ? goal : "culprit", err) < 0 ||
        request_duration(&wanted.budget_seconds, request, "budget", err) < 0 ||
        request_flag(&wanted.fresh, request, "fresh", err) < 0 ||
        request_flag(&wanted.pull_request, request, "pull_request", err) < 0 ||
        cluster_find(&cluster, request->db, request_text(request, "id"), request_scope(request), err) < 0)
        return -1;
    wanted.cluster_id = cluster.id;
    int64_t id;
    int rc = hunt_request(&id, request->db, request->config, &wanted, err);
    if (rc == 0)
        *reply = hunt_view(request->db, id, NULL);
    return rc;
}

static int get_hunt(json_t **reply, struct request *request, struct error *err)
{
    int64_t id = 0;
    if (request_int(&id, request, "id", 1, INT64_MAX, err) < 0)
        return -1;
    json_decref(*reply);
    *reply = hunt_view(request->db, id, request_scope(request));
    if (!*reply)
        return error_set(err, ERR_NOT_FOUND, "there is no hunt %" PRId64, id);
    hunt_add_relatives(*reply, request->db);
    return 0;
}

static int list_hunts(json_t **reply, struct request *request, struct error *err)
{
    const char *state = request_text(request, "state"), *prefix = request_text(request, "cluster");
    struct page page = {.cursor = INT64_MAX};
    struct cluster_ref cluster;
    bool with_nightly = true;
    if (state && !g_strv_contains(hunt_state_names, state))
        return error_set(err, ERR_USAGE, "state: expected running, finished, cancelled or failed, found '%s'",
                         state);
    if (paging_read(&page, request, err) < 0 || request_flag(&with_nightly, request, "nightly", err) < 0 ||
        (prefix && cluster_find(&cluster, request->db, prefix, request->project, err) < 0))
        return -1;
    struct hunt_filter filter = {request->project, state, prefix ? cluster.id : NULL, with_nightly};
    *reply = paging_reply(&page, "hunts", hunt_list(request->db, &filter, page.cursor, page.limit + 1));
    return 0;
}

static int list_observations(json_t **reply, struct request *request, struct error *err)
{
    struct page page = {0};
    int64_t id = 0;
    if (request_int(&id, request, "id", 1, INT64_MAX, err) < 0 || paging_read(&page, request, err) < 0)
        return -1;
    if (!db_int(
            request->db,
            "SELECT 1 FROM hunts h JOIN projects p ON p.id = h.project_id WHERE h.id = ?1 AND (?2 IS NULL OR p.name = ?2)",
            id, request_scope(request)))
        return error_set(err, ERR_NOT_FOUND, "there is no hunt %" PRId64, id);
    *reply = paging_reply(&page, "observations",
                          reruns_observations(request->db, id, page.cursor, page.limit + 1));
    return 0;
}

static int get_fleet_hunt(json_t **hunt, struct request *request, struct error *err)
{
    if (get_hunt(hunt, request, err) < 0)
        return -1;
    if (strcmp(json_get_text(*hunt, "origin", ""), "local") == 0)
        return error_set(err, ERR_CONFLICT,
                         "that hunt belongs to a command: stop it with Ctrl-C, and repeat it to resume");
    return 0;
}

static int cancel_hunt(json_t **reply, struct request *request, struct error *err)
{
    if (get_fleet_hunt(reply, request, err) < 0)
        return -1;
    hunt_cancel(request->db, json_get_int(*reply, "id", 0));
    return get_hunt(reply, request, err);
}

static int resume_hunt(json_t **reply, struct request *request, struct error *err)
{
    double more_seconds = 0;
    if (request_duration(&more_seconds, request, "budget", err) < 0 ||
        get_fleet_hunt(reply, request, err) < 0)
        return -1;
    hunt_resume(request->db, json_get_int(*reply, "id", 0),
                json_get_real(*reply, "budget_seconds", 0) + more_seconds);
    return get_hunt(reply, request, err);
}

static int get_file(json_t **reply, struct request *request, struct error *err)
{
    int64_t id = 0;
    if (request_int(&id, request, "id", 1, INT64_MAX, err) < 0)
        return -1;
    GBytes *packed =
        db_bytes(request->db,
                 "SELECT f.content FROM run_files f JOIN observations o ON o.id = f.observation_id"
                 " JOIN hunts h ON h.id = o.hunt_id JOIN projects p ON p.id = h.project_id"
                 " WHERE f.id = ?1 AND (?2 IS NULL OR p.name = ?2)",
                 id, request_scope(request));
    GBytes *content =
        packed ? decompress_bytes(g_bytes_get_data(packed, NULL), g_bytes_get_size(packed), G_MAXINT32)
               : NULL;
    g_bytes_unref(packed);
    if (!content)
        return error_set(err, ERR_NOT_FOUND, "there is no file %" PRId64, id);
    char *text = g_base64_encode(g_bytes_get_data(content, NULL), g_bytes_get_size(content));
    *reply = json_pack("{s:s}", "base64", text);
    g_free(text);
    g_bytes_unref(content);
    return 0;
}

const struct route routes_hunts[] = {
    {"POST", "/api/v1/clusters/:id/hunts", ROLE_ADMIN, ACCESS_WRITE, start_hunt,
     "goal platform old new vary budget fresh pull_request"},
    {"GET", "/api/v1/hunts", ROLE_READ, ACCESS_READ, list_hunts,
     "project state cluster nightly limit cursor"},
    {"GET", "/api/v1/hunts/:id", ROLE_READ, ACCESS_READ, get_hunt},
    {"GET", "/api/v1/hunts/:id/observations", ROLE_READ, ACCESS_READ, list_observations, "limit cursor"},
    {"POST", "/api/v1/hunts/:id/cancel", ROLE_ADMIN, ACCESS_WRITE, cancel_hunt},
    {"POST", "/api/v1/hunts/:id/resume", ROLE_ADMIN, ACCESS_WRITE, resume_hunt, "budget"},
    /* A dump holds a process's memory, from which secrets cannot be removed. */
    {"GET", "/api/v1/files/:id", ROLE_ADMIN, ACCESS_READ, get_file},
    {0},
};
