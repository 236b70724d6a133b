#include "daemon/common/app/clock.h"
#include "daemon/common/app/projects.h"
#include "daemon/hunts/nights.h"
#include "daemon/serve/api/request.h"
#include "daemon/views/digest.h"
#include "daemon/views/nights.h"

enum { DEFAULT_NIGHTS = 7, MAX_NIGHTS = 60 };

static int start_night(json_t **reply, struct request *request, struct error *err)
{
    double budget_s = 0;
    int64_t id;
    if (request_duration(&budget_s, request, "budget", err) < 0 ||
        night_create(&id, request->db, request->config, request->project ? request->project : PROJECT_DEFAULT,
                     request_text(request, "commit"), budget_s, err) < 0)
        return -1;
    return night_view(reply, request->db, NULL, id, 0, err);
}

static int get_night(json_t **reply, struct request *request, struct error *err)
{
    int64_t id = 0, against = 0;
    if (request_int(&id, request, "id", 1, INT64_MAX, err) < 0 ||
        request_int(&against, request, "against", 1, INT64_MAX, err) < 0)
        return -1;
    return night_view(reply, request->db, request_scope(request), id, against, err);
}

static int list_nights(json_t **reply, struct request *request, struct error *err)
{
    struct page page = {.limit = DEFAULT_NIGHTS, .cursor = INT64_MAX};
    bool with_cells = true;
    if (request_int(&page.limit, request, "limit", 1, MAX_NIGHTS, err) < 0 ||
        request_int(&page.cursor, request, "cursor", 1, INT64_MAX, err) < 0 ||
        request_flag(&with_cells, request, "cells", err) < 0)
        return -1;
    *reply =
        paging_reply(&page, "nights", night_list(request->db, request->project, page.cursor, page.limit + 1));
    if (with_cells)
        JSON_EACH (night, json_object_get(*reply, "nights"))
            night_add_cells(night, request->db);
    return 0;
}

static int get_digest(json_t **reply, struct request *request, struct error *err)
{
    double age_s = SECONDS_PER_DAY;
    if (request_duration(&age_s, request, "since", err) < 0)
        return -1;
    *reply = digest_view(request->db, request->project, time(NULL) - (int64_t)age_s);
    return 0;
}

const struct route routes_nightly[] = {
    {"POST", "/api/v1/nightly", ROLE_ADMIN, ACCESS_WRITE, start_night, "project commit budget"},
    {"GET", "/api/v1/nightly", ROLE_READ, ACCESS_READ, list_nights, "project cells limit cursor"},
    {"GET", "/api/v1/nightly/:id", ROLE_READ, ACCESS_READ, get_night, "against"},
    {"GET", "/api/v1/digest", ROLE_READ, ACCESS_READ, get_digest, "project since"},
    {0},
};
