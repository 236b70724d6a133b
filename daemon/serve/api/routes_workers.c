#include "daemon/fleet/scheduler/overview.h"
#include "daemon/serve/api/request.h"

static int show_fleet(json_t **reply, struct request *request, struct error *err)
{
    const char *project;
    if (request_project(&project, request, err) < 0)
        return -1;
    *reply = overview_of_fleet(request->db, project);
    return 0;
}

const struct route routes_workers[] = {
    {"GET", "/api/v1/workers", ROLE_READ, ACCESS_READ, show_fleet, "project"},
    {0},
};
