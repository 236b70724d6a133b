#include "daemon/common/app/ticker.h"
#include "daemon/intake/sources/poller.h"
#include "daemon/serve/service.h"

/* How soon a webhook or a person is noticed. Each source has its own interval. */
enum { INTERVAL_MS = 250 };

struct polling {
    struct poller poller;
    struct ticker *ticker;
};

static int poll_sources(void *poller, const atomic_bool *stopping, struct error *err)
{
    return poller_round(poller, stopping, err);
}

static int start(void **state, struct app *app, const char *url, struct error *err)
{
    struct polling *polling = g_new0(struct polling, 1);
    polling->poller.app = app;
    polling->ticker = ticker_start("sources", INTERVAL_MS, NULL, poll_sources, &polling->poller);
    *state = polling;
    return 0;
}

static void stop(void *state)
{
    struct polling *polling = state;
    ticker_stop(polling->ticker);
    poller_clear(&polling->poller);
    g_free(polling);
}

const struct service service_sources = {start, stop};
