#include "daemon/common/app/ticker.h"
#include "daemon/intake/reports/uploads.h"
#include "daemon/serve/engine.h"
#include "daemon/serve/service.h"
#include "daemon/upkeep/retention.h"

enum { INTERVAL_MS = 10 * 60 * 1000 };

static int tidy(void *data, const atomic_bool *stopping, struct error *err)
{
    struct app *app = data;
    upload_sweep(app->store);
    int rc = engine_clear_abandoned(app->store, err) < 0 ? -1 : retention_apply(app, stopping, err);
    store_checkpoint(app->store);
    return rc;
}

static int start(void **state, struct app *app, const char *url, struct error *err)
{
    *state = ticker_start("housekeeping", INTERVAL_MS, NULL, tidy, app);
    return 0;
}

const struct service service_housekeeping = {start, service_stop_ticker};
