#include "daemon/serve/api/request.h"
#include "daemon/views/cost.h"

enum { DEFAULT_DAYS = 30, DEFAULT_CLUSTERS = 10 };

static int get_cost(json_t **reply, struct request *request, struct error *err)
{
    struct cost_query query = {request->project, request_text(request, "sort"), DEFAULT_DAYS,
                               DEFAULT_CLUSTERS};
    if (request_int(&query.days, request, "days", 1, COST_MAX_DAYS, err) < 0 ||
        request_int(&query.limit, request, "limit", 1, PAGING_MAX_LIMIT, err) < 0)
        return -1;
    return cost_view(reply, request->db, &query, err);
}

const struct route routes_cost[] = {
    {"GET", "/api/v1/cost", ROLE_READ, ACCESS_READ, get_cost, "project days sort limit"},
    {0},
};
