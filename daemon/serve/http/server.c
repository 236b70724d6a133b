#include "daemon/serve/http/server.h"

#include <malloc.h>

#include "base/protocol.h"
#include "daemon/serve/http/exchange.h"
#include "daemon/serve/http/guard.h"
#include "daemon/serve/http/listener.h"
#include "daemon/serve/http/long_poll.h"

/* Handlers mostly wait for a shared sync, so there are more of them than cores. While some wait for one
 * sync the others gather for the next, so half their number is how many reports a sync can store. */
enum { FILE_HANDLER_THREADS = 64, OTHER_HANDLER_THREADS = 32 };
enum { LARGE_BUFFER_BYTES = 2 << 20 };

struct server {
    struct app *app;
    struct listener listener;
    struct evhttp *http;
    struct guard *guard;
    struct long_polls *long_polls;
    GThreadPool *file_handlers, *other_handlers; /* apart, so that long parses cannot hold up leases */
    GAsyncQueue *handled;                        /* exchanges */
    GAsyncQueue *woken_hosts;                    /* names; empty for any */
    struct event *news;                          /* something is in either queue */
};

static void answer(void *data, struct exchange *exchange)
{
    struct server *server = data;
    struct evhttp_connection *connection = evhttp_request_get_connection(exchange->http);
    bool authenticated = exchange->request.authenticated;
    exchange_finish(exchange);
    guard_request_answered(server->guard, connection, authenticated);
}

static void submit(struct server *server, struct exchange *exchange)
{
    g_thread_pool_push(exchange->route->takes_file ? server->file_handlers : server->other_handlers, exchange,
                       NULL);
}

static void retry(void *server, struct exchange *exchange)
{
    exchange->request.resumed = true;
    submit(server, exchange);
}

static void handle(void *exchange, void *data)
{
    struct server *server = data;
    exchange_handle(exchange);
    g_async_queue_push(server->handled, exchange);
    event_active(server->news, 0, 0);
}

static void settle(struct server *server, struct exchange *exchange)
{
    const struct request *request = &exchange->request;
    if (!request->wait.ms) {
        if (request->resumed && request->wait.group)
            long_polls_wake_group(server->long_polls, request->wait.group);
        answer(server, exchange);
    } else if (exchange->generation != waker_generation(&server->app->jobs_waiting)) {
        retry(server, exchange);
    } else {
        long_polls_add(server->long_polls, exchange);
    }
}

static void on_news(evutil_socket_t unused, short what, void *data)
{
    struct server *server = data;
    for (struct exchange *exchange; (exchange = g_async_queue_try_pop(server->handled));)
        settle(server, exchange);
    for (char *host; (host = g_async_queue_try_pop(server->woken_hosts)); g_free(host))
        long_polls_wake(server->long_polls, *host ? host : NULL);
}

static void on_jobs_waiting(void *data, const char *host)
{
    struct server *server = data;
    g_async_queue_push(server->woken_hosts, g_strdup(host ? host : ""));
    event_active(server->news, 0, 0);
}

static void on_request(struct evhttp_request *http, void *data)
{
    struct server *server = data;
    guard_request_arrived(server->guard, http);
    struct exchange *exchange = exchange_new(server->app, http);
    if (exchange->status)
        answer(server, exchange);
    else
        submit(server, exchange);
}

static struct bufferevent *on_connection(struct event_base *base, void *data)
{
    struct server *server = data;
    struct bufferevent *events = listener_bufferevent(&server->listener, base);
    guard_admit(server->guard, events);
    return events;
}

static void start_http(struct server *server, struct event_base *base)
{
    struct evhttp *http = evhttp_new(base);
    evhttp_set_max_body_size(http, PROTOCOL_MAX_BODY_BYTES);
    evhttp_set_max_headers_size(http, GUARD_MAX_HEADER_BYTES);
    evhttp_set_timeout(http, GUARD_SILENCE_S);
    evhttp_set_bevcb(http, on_connection, server);
    evhttp_set_gencb(http, on_request, server);
    struct evhttp_bound_socket *bound = evhttp_accept_socket_with_handle(http, server->listener.fd);
    server->guard = guard_new(evhttp_bound_socket_get_listener(bound), server->app);
    server->http = http;
}

int server_start(struct server **out, struct app *app, struct event_base *base, const char *address,
                 struct error *err)
{
    struct listener listener;
    struct config *config = app_config(app);
    int rc = listener_open(&listener, address ? address : config->listen, config, err);
    config_unref(config);
    if (rc < 0)
        return -1;

    event_base_priority_init(base, GUARD_PRIORITIES);
    /* Otherwise each thread's heap keeps the largest buffers that it ever had. */
    mallopt(M_MMAP_THRESHOLD, LARGE_BUFFER_BYTES);
    mallopt(M_TRIM_THRESHOLD, LARGE_BUFFER_BYTES);
    struct server *server = g_new(struct server, 1);
    *server = (struct server){
        .app = app,
        .listener = listener,
        .long_polls = long_polls_new(base, retry, answer, server),
        .file_handlers = g_thread_pool_new(handle, server, FILE_HANDLER_THREADS, TRUE, NULL),
        .other_handlers = g_thread_pool_new(handle, server, OTHER_HANDLER_THREADS, TRUE, NULL),
        .handled = g_async_queue_new(),
        .woken_hosts = g_async_queue_new_full(g_free),
        .news = event_new(base, -1, 0, on_news, server),
    };
    start_http(server, base);
    waker_listen(&app->jobs_waiting, on_jobs_waiting, server);
    *out = server;
    return 0;
}

const char *server_url(const struct server *server)
{
    return server->listener.url;
}

int server_renew_certificate(struct server *server, struct error *err)
{
    struct config *config = app_config(server->app);
    int rc = listener_renew_certificate(&server->listener, config, err);
    config_unref(config);
    return rc;
}

void server_stop(struct server *server)
{
    if (!server)
        return;
    waker_listen(&server->app->jobs_waiting, NULL, NULL);
    g_thread_pool_free(server->file_handlers, FALSE, TRUE);
    g_thread_pool_free(server->other_handlers, FALSE, TRUE);
    for (struct exchange *exchange; (exchange = g_async_queue_try_pop(server->handled));)
        answer(server, exchange);
    long_polls_free(server->long_polls);
    guard_free(server->guard);
    evhttp_free(server->http);
    event_free(server->news);
    g_async_queue_unref(server->handled);
    g_async_queue_unref(server->woken_hosts);
    listener_clear(&server->listener);
    g_free(server);
}
