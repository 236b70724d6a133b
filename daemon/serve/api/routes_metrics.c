#include "daemon/serve/api/request.h"
#include "daemon/views/metrics.h"

static int get_metrics(json_t **reply, struct request *request, struct error *err)
{
    response_set_content(&request->response, "text/plain; version=0.0.4; charset=utf-8",
                         metrics_text(request->db, request_scope(request)));
    return 0;
}

const struct route routes_metrics[] = {
    {"GET", "/metrics", ROLE_READ, ACCESS_READ, get_metrics},
    {0},
};
