#include <inttypes.h>

#include "daemon/common/app/clock.h"
#include "daemon/common/app/projects.h"
#include "daemon/hunts/nights.h"
#include "daemon/serve/api/request.h"
#include "daemon/views/nights.h"

enum { DEFAULT_NIGHTS = 7, MAX_NIGHTS = 60 };

static int reply_with_night(json_t **reply, struct request *request, int64_t id, struct error *err)
{
    json_t *nights = nights_view(request->db, request_scope(request), id, 1);
    *reply = json_incref(json_array_get(nights, 0));
    json_decref(nights);
    return *reply ? 0 : error_set(err, ERR_NOT_FOUND, "there is no night %" PRId64, id);
}

static int start_night(json_t **reply, struct request *request, struct error *err)
{
    double budget_s = 0;
    int64_t id;
    if (request_duration(&budget_s, request, "budget", err) < 0 ||
        night_create(&id, request->db, request->config, request->project ? request->project : PROJECT_DEFAULT,
                     request_text(request, "commit"), budget_s, err) < 0)
        return -1;
    return reply_with_night(reply, request, id, err);
}

static int get_night(json_t **reply, struct request *request, struct error *err)
{
    int64_t id = 0;
    return request_int(&id, request, "id", 1, INT64_MAX, err) < 0 ? -1
                                                                  : reply_with_night(reply, request, id, err);
}

static int list_nights(json_t **reply, struct request *request, struct error *err)
{
    int64_t limit = DEFAULT_NIGHTS;
    if (request_int(&limit, request, "limit", 1, MAX_NIGHTS, err) < 0)
        return -1;
    *reply = json_pack("{s:o}", "nights", nights_view(request->db, request->project, 0, limit));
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
    {"GET", "/api/v1/nightly", ROLE_READ, ACCESS_READ, list_nights, "project limit"},
    {"GET", "/api/v1/nightly/:id", ROLE_READ, ACCESS_READ, get_night},
    {"GET", "/api/v1/digest", ROLE_READ, ACCESS_READ, get_digest, "project since"},
    {0},
};
