#include "daemon/fleet/pools/pools.h"
#include "daemon/serve/service.h"

static int start(void **state, struct app *app, const char *url, struct error *err)
{
    return pools_start((struct pools **)state, app, url, err);
}

static void stop(void *state)
{
    pools_stop(state);
}

const struct service service_pools = {start, stop};
