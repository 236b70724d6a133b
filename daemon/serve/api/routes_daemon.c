#include "core/asset.h"
#include "daemon/serve/api/request.h"
#include "daemon/serve/doctor/doctor.h"
#include "daemon/views/metrics.h"

static int get_description(json_t **reply, struct request *request, struct error *err)
{
    *reply = json_loads(asset_find("schema/openapi.json")->text, 0, NULL);
    return 0;
}

static int examine(json_t **reply, struct request *request, struct error *err)
{
    return doctor_examine(reply, request->app, request->project, err);
}

static int get_metrics(json_t **reply, struct request *request, struct error *err)
{
    response_set_content(&request->response, "text/plain; version=0.0.4; charset=utf-8",
                         metrics_text(request->db, request_scope(request)));
    return 0;
}

const struct route routes_daemon[] = {
    {"GET", "/api/v1/openapi.json", ROLE_ANYONE, ACCESS_OWN, get_description},
    /* This fetches and calls outside services, and shows the daemon's paths. */
    {"POST", "/api/v1/doctor", ROLE_ADMIN, ACCESS_OWN, examine, "project"},
    {"GET", "/metrics", ROLE_READ, ACCESS_READ, get_metrics},
    {0},
};
