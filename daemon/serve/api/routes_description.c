#include "core/asset.h"
#include "daemon/serve/api/request.h"

static int get_description(json_t **reply, struct request *request, struct error *err)
{
    *reply = json_loads(asset_find("schema/openapi.json")->text, 0, NULL);
    return 0;
}

const struct route routes_description[] = {
    {"GET", "/api/v1/openapi.json", ROLE_ANYONE, ACCESS_OWN, get_description},
    {0},
};
