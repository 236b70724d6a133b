#include "daemon/common/app/ticker.h"
#include "daemon/hunts/automatic.h"
#include "daemon/serve/service.h"

enum { INTERVAL_MS = 500 };

static int start_hunts(void *app, const atomic_bool *stopping, struct error *err)
{
    return automatic_start_hunts(app, err);
}

static int start(void **state, struct app *app, const char *url, struct error *err)
{
    *state = ticker_start("automatic hunts", INTERVAL_MS, NULL, start_hunts, app);
    return 0;
}

const struct service service_automatic_hunts = {start, service_stop_ticker};
