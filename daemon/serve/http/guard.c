#include "daemon/serve/http/guard.h"

#include <event2/event.h>
#include <sys/resource.h>

#include "daemon/serve/http/client.h"

enum {
    MAX_CONNECTIONS = 8192,
    MIN_CONNECTIONS = 64,
    SPARE_DESCRIPTORS = 512, /* for the database, uploads, git and the rest */
    PATROL_MS = 500,
    /* How long a client may make no progress while others need what it holds. */
    STRANGER_GRACE_S = 1,
    TRUSTED_GRACE_S = 5,
    REFUSED_GRACE_S = 10, /* to finish sending, and read the refusal */
};

struct guard {
    struct evconnlistener *acceptor;
    struct event *patrol, *newcomers, *overrun;
    GPtrArray *admitted; /* bufferevents that evhttp is still setting up */
    GQueue clients;      /* oldest first */
    GHashTable *links;   /* of that queue, by connection */
    struct room room;
    size_t max_connections;
    bool paused;
    bool was_crowded; /* since the last patrol */
};

static bool is_crowded(const struct guard *guard)
{
    return guard->clients.length + guard->admitted->len >= guard->max_connections;
}

/* New clients wait in the kernel's queue meanwhile, and the patrol makes room for them. */
static void regulate_accepting(struct guard *guard)
{
    if (guard->paused == is_crowded(guard))
        return;
    guard->paused = !guard->paused;
    (guard->paused ? evconnlistener_disable : evconnlistener_enable)(guard->acceptor);
    guard->was_crowded |= guard->paused;
}

static void forget(struct evhttp_connection *connection, void *data)
{
    struct guard *guard = data;
    GList *link = g_hash_table_lookup(guard->links, connection);
    evhttp_connection_set_closecb(connection, NULL, NULL);
    client_free(link->data);
    g_queue_delete_link(&guard->clients, link);
    g_hash_table_remove(guard->links, connection);
    regulate_accepting(guard);
}

/* libevent 2.1 has no hook for a new connection, but makes it the argument of the bufferevent's callbacks. */
static void adopt_newcomers(evutil_socket_t unused, short what, void *data)
{
    struct guard *guard = data;
    for (guint i = 0; i < guard->admitted->len; i++) {
        void *connection = NULL;
        bufferevent_getcb(guard->admitted->pdata[i], NULL, NULL, NULL, &connection);
        if (connection) {
            g_queue_push_tail(&guard->clients, client_new(&guard->room, connection));
            g_hash_table_insert(guard->links, connection, guard->clients.tail);
            evhttp_connection_set_closecb(connection, forget, guard);
        }
        bufferevent_decref(guard->admitted->pdata[i]);
    }
    g_ptr_array_set_size(guard->admitted, 0);
    regulate_accepting(guard);
}

static void evict_strangers(evutil_socket_t unused, short what, void *data)
{
    struct guard *guard = data;
    for (GList *link = guard->clients.head, *next; link && room_is_overrun(&guard->room); link = next) {
        struct client *client = link->data;
        next = link->next;
        if (!client->trusted && client->held_bytes && client->phase != CLIENT_HANDLING)
            evhttp_connection_free(client->connection);
    }
}

/* A client that waits for the daemon is never late. */
static bool is_late(const struct guard *guard, const struct client *client, int64_t now_us)
{
    if (client->phase == CLIENT_VETTING || client->phase == CLIENT_WAITING ||
        client->phase == CLIENT_HANDLING)
        return false;
    int64_t grace_s = client->phase == CLIENT_REFUSED ? REFUSED_GRACE_S : GUARD_SILENCE_S;
    if (guard->was_crowded || (client->trusted && client->held_bytes && room_is_full(&guard->room)))
        grace_s = client->trusted ? TRUSTED_GRACE_S : STRANGER_GRACE_S;
    return now_us - client->progress_us > grace_s * G_USEC_PER_SEC;
}

static void patrol(evutil_socket_t unused, short what, void *data)
{
    struct guard *guard = data;
    int64_t now_us = g_get_monotonic_time();
    for (GList *link = guard->clients.head, *next; link; link = next) {
        struct client *client = link->data;
        next = link->next;
        if (is_late(guard, client, now_us))
            evhttp_connection_free(client->connection);
    }
    guard->was_crowded = guard->paused;
}

static size_t affordable_connections(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = MAX(limit.rlim_cur, MIN(limit.rlim_max, MAX_CONNECTIONS + SPARE_DESCRIPTORS));
    setrlimit(RLIMIT_NOFILE, &limit);
    return CLAMP((int64_t)limit.rlim_cur - SPARE_DESCRIPTORS, MIN_CONNECTIONS, MAX_CONNECTIONS);
}

struct guard *guard_new(struct evconnlistener *acceptor, struct app *app)
{
    struct event_base *base = evconnlistener_get_base(acceptor);
    struct guard *guard = g_new(struct guard, 1);
    *guard = (struct guard){
        .acceptor = acceptor,
        .patrol = event_new(base, -1, EV_PERSIST, patrol, guard),
        .newcomers = event_new(base, -1, 0, adopt_newcomers, guard),
        .overrun = event_new(base, -1, 0, evict_strangers, guard),
        .admitted = g_ptr_array_new(),
        .links = g_hash_table_new(NULL, NULL),
        .max_connections = affordable_connections(),
    };
    event_priority_set(guard->overrun, 0);
    room_init(&guard->room, guard->overrun, app);
    event_add(guard->patrol, &(struct timeval){.tv_usec = PATROL_MS * 1000});
    return guard;
}

void guard_free(struct guard *guard)
{
    adopt_newcomers(-1, 0, guard);
    for (struct client *client; (client = g_queue_peek_head(&guard->clients));)
        evhttp_connection_free(client->connection);
    room_clear(&guard->room);
    g_ptr_array_unref(guard->admitted);
    g_hash_table_unref(guard->links);
    event_free(guard->overrun);
    event_free(guard->newcomers);
    event_free(guard->patrol);
    g_free(guard);
}

void guard_admit(struct guard *guard, struct bufferevent *events)
{
    bufferevent_incref(events);
    g_ptr_array_add(guard->admitted, events);
    event_active(guard->newcomers, 0, 0);
    regulate_accepting(guard);
}

void guard_request_arrived(struct guard *guard, struct evhttp_request *request)
{
    GList *link = g_hash_table_lookup(guard->links, evhttp_request_get_connection(request));
    client_request_arrived(link->data, request);
}

void guard_request_answered(struct guard *guard, struct evhttp_connection *connection, bool authenticated)
{
    GList *link = g_hash_table_lookup(guard->links, connection);
    if (link)
        client_request_answered(link->data, authenticated);
}
