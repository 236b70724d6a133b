#include "daemon/serve/serve.h"

#include <event2/thread.h>
#include <signal.h>
#include <unistd.h>

#include "base/log.h"
#include "core/signature/redact.h"
#include "daemon/clusters/branch_fixes.h"
#include "daemon/common/app/ticker.h"
#include "daemon/common/app/web_address.h"
#include "daemon/common/store/owner.h"
#include "daemon/fleet/pools/pools.h"
#include "daemon/fleet/scheduler/scheduler.h"
#include "daemon/hunts/automatic.h"
#include "daemon/hunts/nights.h"
#include "daemon/intake/check/policy.h"
#include "daemon/intake/reports/uploads.h"
#include "daemon/intake/sources/poller.h"
#include "daemon/serve/api/access.h"
#include "daemon/serve/engine.h"
#include "daemon/serve/http/server.h"
#include "daemon/serve/journal.h"
#include "daemon/triage/triage.h"
#include "daemon/triage/webhooks.h"
#include "daemon/upkeep/retention.h"
#include "daemon/upkeep/upgrade.h"

/* Something that the daemon does besides answering requests. Each function may be NULL. */
struct service {
    const char *name;
    /* *state is the app, unless this replaces it. url is where the daemon listens, and outlives the service. */
    int (*start)(void **state, struct app *app, const char *url, struct error *err);
    void (*stop)(void *state);
    ticker_round *tick; /* called with the state, on a thread of its own */
    int interval_ms;
};

static int start_pools(void **state, struct app *app, const char *url, struct error *err)
{
    return pools_start((struct pools **)state, app, url, err);
}

static void stop_pools(void *pools)
{
    pools_stop(pools);
}

static int start_scheduler(void **state, struct app *app, const char *url, struct error *err)
{
    return scheduler_start((struct scheduler **)state, app, SCHEDULER_FLEET, err);
}

static void stop_scheduler(void *scheduler)
{
    scheduler_stop(scheduler);
}

static int start_poller(void **state, struct app *app, const char *url, struct error *err)
{
    *state = g_memdup2(&(struct poller){.app = app}, sizeof(struct poller));
    return 0;
}

static void stop_poller(void *poller)
{
    poller_clear(poller);
    g_free(poller);
}

static int tidy(void *data, const atomic_bool *stopping, struct error *err)
{
    struct app *app = data;
    upload_sweep(app->store);
    int rc = engine_clear_abandoned(app->store, err) < 0 ? -1 : retention_apply(app, stopping, err);
    store_checkpoint(app->store);
    return rc;
}

static int upgrade_clusters(void *app, const atomic_bool *stopping, struct error *err)
{
    return upgrade_advance(app, INT64_MAX, stopping, err);
}

static int start_policy(void **state, struct app *app, const char *url, struct error *err)
{
    *state = g_memdup2(&(struct quarantine_policy){app}, sizeof(struct quarantine_policy));
    return 0;
}

static int start_branch_watch(void **state, struct app *app, const char *url, struct error *err)
{
    *state = branch_watch_new(app);
    return 0;
}

static int start_webhooks(void **state, struct app *app, const char *url, struct error *err)
{
    return webhooks_register(app, err);
}

static int start_triage(void **state, struct app *app, const char *url, struct error *err)
{
    *state = triage_schedule_new(app);
    return 0;
}

/* Only the first start prints a link: later on, more people may be reading the log. */
static int announce_pages(void **state, struct app *app, const char *url, struct error *err)
{
    struct config *config = app_config(app);
    struct db *db = store_write(app->store);
    bool first = web_address_record(db, url);
    char *pages = web_address_of_pages(db, config);
    char *link = first ? sign_in_link_create(db, pages, ROLE_ADMIN, NULL) : NULL;
    int rc = store_end(app->store, db, 0, err);
    if (rc == 0 && link)
        log_line(LOG_INFO, "sign in at %s (once, within %d minutes; `heisen sign-in` prints another link)",
                 link, SIGN_IN_LINK_LIFE_S / 60);
    else if (rc == 0)
        log_line(LOG_INFO, "the pages are at %s (`heisen sign-in` prints a link that signs you in)", pages);
    g_free(link);
    g_free(pages);
    config_unref(config);
    return rc;
}

/* They start in this order, and stop in reverse. A new webhook takes its place before any event. The pools come before the scheduler, which would otherwise tell
 * a hunt that no worker serves it. Then come those that make work for the two. The pages come last, so that their
 * one-time link is not spent on a start that fails. Sources and triage tick only to see whose turn has come. */
static const struct service services[] = {
    {"journal", journal_start, journal_stop, .tick = journal_round, .interval_ms = 500},
    {"webhooks", start_webhooks, .tick = webhooks_send, .interval_ms = 500},
    {"pools", start_pools, stop_pools},
    {"scheduler", start_scheduler, stop_scheduler},
    {"sources", start_poller, stop_poller, .tick = poller_round, .interval_ms = 250},
    {"automatic hunts", .tick = automatic_start_hunts, .interval_ms = 500},
    {"nightly", .tick = nights_advance, .interval_ms = NIGHTS_INTERVAL_MS},
    {"housekeeping", .tick = tidy, .interval_ms = 10 * 60 * 1000},
    {"upgrade", .tick = upgrade_clusters, .interval_ms = 5000},
    {"quarantine", start_policy, g_free, .tick = quarantine_policy_tick, .interval_ms = 1000},
    {"branches", start_branch_watch, branch_watch_free, .tick = branch_watch_tick, .interval_ms = 1000},
    {"triage", start_triage, triage_schedule_free, .tick = triage_schedule_tick, .interval_ms = 250},
    {"pages", announce_pages},
};

struct serving {
    struct app *app;
    struct server *server;
};

static void on_stop(evutil_socket_t signal, short what, void *base)
{
    event_base_loopbreak(base);
}

static void on_reload(evutil_socket_t signal, short what, void *data)
{
    const struct serving *serving = data;
    struct error err;
    if (app_reload(serving->app, &err) < 0)
        log_line(LOG_ERR, "keeping the old configuration: %s", err.message);
    else if (server_renew_certificate(serving->server, &err) < 0)
        log_line(LOG_ERR, "reloaded the configuration, but keeping the old certificate: %s", err.message);
    else
        log_line(LOG_INFO, "reloaded the configuration");
}

static int run_services(struct app *app, struct event_base *base, const char *url, struct error *err)
{
    if (app_store_config_path(app, err) < 0)
        return -1;

    void *states[G_N_ELEMENTS(services)];
    struct ticker *tickers[G_N_ELEMENTS(services)] = {0};
    size_t started = 0;
    for (; started < G_N_ELEMENTS(services); started++) {
        const struct service *service = &services[started];
        states[started] = app;
        if (service->start && service->start(&states[started], app, url, err) < 0)
            break;
        if (service->tick)
            tickers[started] =
                ticker_start(service->name, service->interval_ms, NULL, service->tick, states[started]);
    }
    bool all = started == G_N_ELEMENTS(services);
    if (all) {
        log_line(LOG_INFO, "listening on %s", url);
        event_base_dispatch(base);
    }
    app->stopping = true;
    while (started-- > 0) {
        ticker_stop(tickers[started]);
        if (services[started].stop)
            services[started].stop(states[started]);
    }
    return all ? 0 : -1;
}

int serve(struct app *app, const char *address, struct error *err)
{
    int claim;
    if (app_check_rules(app, err) < 0 || owner_claim(&claim, app->store, OWNER_FLEET, err) < 0)
        return -1;
    log_filter(redact_secrets);
    signal(SIGPIPE, SIG_IGN);
    evthread_use_pthreads();
    struct event_base *base = event_base_new();
    struct serving serving = {app};
    struct event *signals[] = {
        evsignal_new(base, SIGTERM, on_stop, base),
        evsignal_new(base, SIGINT, on_stop, base),
        evsignal_new(base, SIGHUP, on_reload, &serving),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        event_add(signals[i], NULL);

    int rc = server_start(&serving.server, app, base, address, err) < 0
                 ? -1
                 : run_services(app, base, server_url(serving.server), err);
    server_stop(serving.server);
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        event_free(signals[i]);
    event_base_free(base);
    close(claim);
    return rc;
}
