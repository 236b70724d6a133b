#include "daemon/fleet/scheduler/scheduler.h"
#include "daemon/serve/service.h"

static int start(void **state, struct app *app, const char *url, struct error *err)
{
    return scheduler_start((struct scheduler **)state, app, SCHEDULER_FLEET, err);
}

static void stop(void *state)
{
    scheduler_stop(state);
}

const struct service service_scheduler = {start, stop};
