#include "daemon/common/app/ticker.h"
#include "daemon/hunts/nightly/nights.h"
#include "daemon/serve/service.h"

static int start(void **state, struct app *app, const char *url, struct error *err)
{
    *state = ticker_start("nightly", NIGHTS_INTERVAL_MS, NULL, nights_advance, app);
    return 0;
}

const struct service service_nightly = {start, service_stop_ticker};
