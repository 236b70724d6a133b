#include "daemon/serve/serve.h"

#include <event2/thread.h>
#include <signal.h>
#include <unistd.h>

#include "base/log.h"
#include "core/signature/redact.h"
#include "daemon/common/store/owner.h"
#include "daemon/serve/http/server.h"
#include "daemon/serve/service.h"

static const struct service *const services[] = {
#define ENTRY(name) &service_##name,
#include "generated/services.h"
#undef ENTRY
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
    struct db *db = store_write(app->store);
    db_exec(db, "UPDATE daemon SET config_path = ?", app->config_path);
    if (store_end(app->store, db, 0, err) < 0)
        return -1;

    void *states[G_N_ELEMENTS(services)] = {0};
    size_t started = 0;
    while (started < G_N_ELEMENTS(services) && services[started]->start(&states[started], app, url, err) == 0)
        started++;
    bool all = started == G_N_ELEMENTS(services);
    if (all) {
        log_line(LOG_INFO, "listening on %s", url);
        event_base_dispatch(base);
    }
    app->stopping = true;
    while (started-- > 0)
        services[started]->stop(states[started]);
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
