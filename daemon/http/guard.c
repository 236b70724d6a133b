#include "daemon/http/guard.h"

#include <event2/buffer.h>
#include <event2/event.h>
#include <glib.h>
#include <sys/resource.h>

/* Descriptors left for the database, git and the rest. */
enum { SPARE_DESCRIPTORS = 256, MIN_CONNECTIONS = 64 };

struct client {
    struct guard *guard;
    struct evhttp_connection *connection;
    struct evbuffer_cb_entry *counter;
    GList link;         /* in the guard's order */
    size_t bytes;       /* of the request that is being read or handled */
    int64_t started_us; /* when that request began; 0 between requests */
    bool handling, trusted;
};

struct guard {
    struct event *patrol;
    GPtrArray *admitted; /* bufferevents that evhttp is still setting up */
    GHashTable *clients; /* by connection */
    GQueue order;        /* the longest without an answer first */
    size_t buffered_bytes;
    size_t max_connections;
};

static struct evbuffer *input_of(const struct client *client)
{
    return bufferevent_get_input(evhttp_connection_get_bufferevent(client->connection));
}

static void count_input(struct evbuffer *input, const struct evbuffer_cb_info *change, void *data)
{
    struct client *client = data;
    if (!change->n_added)
        return;
    if (!client->started_us)
        client->started_us = g_get_monotonic_time();
    client->bytes += change->n_added;
    client->guard->buffered_bytes += change->n_added;
    if (client->guard->buffered_bytes > GUARD_MAX_BUFFERED_BYTES)
        event_active(client->guard->patrol, 0, 0);
}

static void forget(struct evhttp_connection *connection, void *data)
{
    struct client *client = data;
    evhttp_connection_set_closecb(connection, NULL, NULL);
    evbuffer_remove_cb_entry(input_of(client), client->counter);
    client->guard->buffered_bytes -= client->bytes;
    g_queue_unlink(&client->guard->order, &client->link);
    g_hash_table_remove(client->guard->clients, connection);
}

/* libevent 2.1 has no hook for a new connection, but makes it the argument of the bufferevent's callbacks. */
static void adopt(struct guard *guard, struct bufferevent *events)
{
    void *connection = NULL;
    bufferevent_getcb(events, NULL, NULL, NULL, &connection);
    if (connection) {
        struct client *client = g_new(struct client, 1);
        *client = (struct client){.guard = guard, .connection = connection, .link.data = client};
        client->counter = evbuffer_add_cb(input_of(client), count_input, client);
        g_hash_table_insert(guard->clients, connection, client);
        g_queue_push_tail_link(&guard->order, &client->link);
        evhttp_connection_set_closecb(connection, forget, client);
    }
    bufferevent_decref(events);
}

static void drop_excess(struct guard *guard, bool trusted)
{
    int64_t too_old_us = g_get_monotonic_time() - (int64_t)GUARD_REQUEST_TIME_S * G_USEC_PER_SEC;
    for (GList *link = guard->order.head, *next; link; link = next) {
        struct client *client = link->data;
        next = link->next;
        bool in_the_way = guard->order.length > guard->max_connections ||
                          (guard->buffered_bytes > GUARD_MAX_BUFFERED_BYTES && client->bytes) ||
                          (client->started_us && client->started_us < too_old_us);
        if (in_the_way && !client->handling && client->trusted == trusted)
            evhttp_connection_free(client->connection);
    }
}

static void patrol(evutil_socket_t unused, short what, void *data)
{
    struct guard *guard = data;
    for (guint i = 0; i < guard->admitted->len; i++)
        adopt(guard, guard->admitted->pdata[i]);
    g_ptr_array_set_size(guard->admitted, 0);
    if ((what & EV_TIMEOUT) || guard->order.length > guard->max_connections ||
        guard->buffered_bytes > GUARD_MAX_BUFFERED_BYTES) {
        drop_excess(guard, false);
        drop_excess(guard, true);
    }
}

static size_t affordable_connections(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = MAX(limit.rlim_cur, MIN(limit.rlim_max, GUARD_MAX_CONNECTIONS + SPARE_DESCRIPTORS));
    setrlimit(RLIMIT_NOFILE, &limit);
    return CLAMP((int64_t)limit.rlim_cur - SPARE_DESCRIPTORS, MIN_CONNECTIONS, GUARD_MAX_CONNECTIONS);
}

struct guard *guard_new(struct event_base *base)
{
    struct guard *guard = g_new0(struct guard, 1);
    guard->patrol = event_new(base, -1, EV_PERSIST, patrol, guard);
    guard->admitted = g_ptr_array_new();
    guard->clients = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    guard->max_connections = affordable_connections();
    event_add(guard->patrol, &(struct timeval){.tv_sec = 1});
    return guard;
}

void guard_free(struct guard *guard)
{
    for (guint i = 0; i < guard->admitted->len; i++)
        bufferevent_decref(guard->admitted->pdata[i]);
    g_ptr_array_unref(guard->admitted);
    g_hash_table_unref(guard->clients);
    event_free(guard->patrol);
    g_free(guard);
}

void guard_admit(struct guard *guard, struct bufferevent *events)
{
    bufferevent_incref(events);
    g_ptr_array_add(guard->admitted, events);
    event_active(guard->patrol, 0, 0);
}

void guard_request_arrived(struct guard *guard, struct evhttp_connection *connection)
{
    struct client *client = g_hash_table_lookup(guard->clients, connection);
    if (client)
        client->handling = true;
}

void guard_request_answered(struct guard *guard, struct evhttp_connection *connection, bool authenticated)
{
    struct client *client = g_hash_table_lookup(guard->clients, connection);
    if (!client)
        return;
    guard->buffered_bytes -= client->bytes;
    client->bytes = 0;
    client->started_us = 0;
    client->handling = false;
    client->trusted |= authenticated;
    g_queue_unlink(&guard->order, &client->link);
    g_queue_push_tail_link(&guard->order, &client->link);
}
