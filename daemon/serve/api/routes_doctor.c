#include "daemon/serve/api/request.h"
#include "daemon/serve/doctor/doctor.h"

static int examine(json_t **reply, struct request *request, struct error *err)
{
    const char *project;
    return request_project(&project, request, err) < 0 ? -1
                                                       : doctor_examine(reply, request->app, project, err);
}

/* It fetches and calls outside services, and shows the daemon's paths. */
const struct route routes_doctor[] = {
    {"POST", "/api/v1/doctor", ROLE_ADMIN, ACCESS_OWN, examine, "project"},
    {0},
};
