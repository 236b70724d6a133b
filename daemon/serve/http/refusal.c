#include "daemon/serve/http/refusal.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <string.h>

#include "base/json.h"

static void discard(struct bufferevent *events, void *connection)
{
    struct evbuffer *input = bufferevent_get_input(events);
    evbuffer_drain(input, evbuffer_get_length(input));
}

static void on_written(struct bufferevent *events, void *connection)
{
    shutdown(bufferevent_getfd(events), SHUT_WR);
}

static void on_end(struct bufferevent *events, short what, void *connection)
{
    evhttp_connection_free(connection);
}

void refusal_send(struct evhttp_connection *connection, const struct error *why)
{
    struct bufferevent *events = evhttp_connection_get_bufferevent(connection);
    json_t *reply =
        json_pack("{s:{s:s,s:s}}", "error", "code", error_code_name(why->code), "message", why->message);
    char *body = json_canonical(reply);
    evbuffer_add_printf(bufferevent_get_output(events),
                        "HTTP/1.1 %d Refused\r\nContent-Type: application/json\r\nContent-Length: %zu\r\n"
                        "%sConnection: close\r\n\r\n%s\n",
                        error_http_status(why->code), strlen(body) + 1,
                        why->code == ERR_UNAUTHENTICATED ? "WWW-Authenticate: Bearer\r\n" : "", body);
    g_free(body);
    json_decref(reply);
    bufferevent_setcb(events, discard, on_written, on_end, connection);
    bufferevent_enable(events, EV_READ | EV_WRITE);
    bufferevent_trigger(events, EV_READ, BEV_TRIG_DEFER_CALLBACKS);
}
