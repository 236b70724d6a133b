#include "daemon/serve/http/guard.h"

#include <event2/event.h>
#include <sys/resource.h>

#include "daemon/serve/http/connection.h"

enum {
    MAX_CONNECTIONS = 8192,
    MIN_CONNECTIONS = 64,
    SPARE_DESCRIPTORS = 512, /* for the database, uploads, git and the rest */
    STALL_CHECK_MS = 500,
    /* How long a client may make no progress while others need what it holds. */
    UNAUTHENTICATED_GRACE_S = 1,
    AUTHENTICATED_GRACE_S = 5,
    REFUSED_GRACE_S = 10, /* to finish sending, and read the refusal */
};

struct guard {
    struct evconnlistener *acceptor;
    struct event *stall_timer, *adopt, *overrun;
    GPtrArray *accepted; /* bufferevents that evhttp is still setting up */
    GQueue connections;  /* oldest first */
    GHashTable *links;   /* of that queue, by connection */
    struct memory_budget budget;
    size_t max_connections;
    bool paused;
    bool was_crowded; /* since the last check for stalls */
};

static bool is_crowded(const struct guard *guard)
{
    return guard->connections.length + guard->accepted->len >= guard->max_connections;
}

/* New clients wait in the kernel's queue meanwhile, while stalled connections are dropped. */
static void regulate_accepting(struct guard *guard)
{
    if (guard->paused == is_crowded(guard))
        return;
    guard->paused = !guard->paused;
    (guard->paused ? evconnlistener_disable : evconnlistener_enable)(guard->acceptor);
    guard->was_crowded |= guard->paused;
}

static void forget(struct evhttp_connection *http, void *data)
{
    struct guard *guard = data;
    GList *link = g_hash_table_lookup(guard->links, http);
    evhttp_connection_set_closecb(http, NULL, NULL);
    connection_free(link->data);
    g_queue_delete_link(&guard->connections, link);
    g_hash_table_remove(guard->links, http);
    regulate_accepting(guard);
}

/* libevent 2.1 has no hook for a new connection, but makes it the argument of the bufferevent's callbacks. */
static void adopt_accepted(evutil_socket_t unused, short what, void *data)
{
    struct guard *guard = data;
    for (guint i = 0; i < guard->accepted->len; i++) {
        void *http = NULL;
        bufferevent_getcb(guard->accepted->pdata[i], NULL, NULL, NULL, &http);
        if (http) {
            g_queue_push_tail(&guard->connections, connection_new(&guard->budget, http));
            g_hash_table_insert(guard->links, http, guard->connections.tail);
            evhttp_connection_set_closecb(http, forget, guard);
        }
        bufferevent_decref(guard->accepted->pdata[i]);
    }
    g_ptr_array_set_size(guard->accepted, 0);
    regulate_accepting(guard);
}

static void evict_unauthenticated(evutil_socket_t unused, short what, void *data)
{
    struct guard *guard = data;
    for (GList *link = guard->connections.head, *next; link && memory_budget_is_overrun(&guard->budget);
         link = next) {
        struct connection *conn = link->data;
        next = link->next;
        if (!conn->authenticated && conn->held_bytes && conn->phase != CONNECTION_HANDLING)
            evhttp_connection_free(conn->http);
    }
}

/* A client that waits for the daemon has not stalled. */
static bool is_stalled(const struct guard *guard, const struct connection *conn, int64_t now_us)
{
    if (conn->phase == CONNECTION_PREAUTH || conn->phase == CONNECTION_WAITING ||
        conn->phase == CONNECTION_HANDLING)
        return false;
    int64_t grace_s = conn->phase == CONNECTION_REFUSED ? REFUSED_GRACE_S : GUARD_SILENCE_S;
    if (guard->was_crowded ||
        (conn->authenticated && conn->held_bytes && memory_budget_is_full(&guard->budget)))
        grace_s = conn->authenticated ? AUTHENTICATED_GRACE_S : UNAUTHENTICATED_GRACE_S;
    return now_us - conn->progress_us > grace_s * G_USEC_PER_SEC;
}

static void drop_stalled(evutil_socket_t unused, short what, void *data)
{
    struct guard *guard = data;
    int64_t now_us = g_get_monotonic_time();
    for (GList *link = guard->connections.head, *next; link; link = next) {
        struct connection *conn = link->data;
        next = link->next;
        if (is_stalled(guard, conn, now_us))
            evhttp_connection_free(conn->http);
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
        .stall_timer = event_new(base, -1, EV_PERSIST, drop_stalled, guard),
        .adopt = event_new(base, -1, 0, adopt_accepted, guard),
        .overrun = event_new(base, -1, 0, evict_unauthenticated, guard),
        .accepted = g_ptr_array_new(),
        .links = g_hash_table_new(NULL, NULL),
        .max_connections = affordable_connections(),
    };
    event_priority_set(guard->overrun, 0);
    memory_budget_init(&guard->budget, guard->overrun, app);
    event_add(guard->stall_timer, &(struct timeval){.tv_usec = STALL_CHECK_MS * 1000});
    return guard;
}

void guard_free(struct guard *guard)
{
    adopt_accepted(-1, 0, guard);
    for (struct connection *conn; (conn = g_queue_peek_head(&guard->connections));)
        evhttp_connection_free(conn->http);
    memory_budget_clear(&guard->budget);
    g_ptr_array_unref(guard->accepted);
    g_hash_table_unref(guard->links);
    event_free(guard->overrun);
    event_free(guard->adopt);
    event_free(guard->stall_timer);
    g_free(guard);
}

void guard_admit(struct guard *guard, struct bufferevent *events)
{
    bufferevent_incref(events);
    g_ptr_array_add(guard->accepted, events);
    event_active(guard->adopt, 0, 0);
    regulate_accepting(guard);
}

void guard_request_arrived(struct guard *guard, struct evhttp_request *request)
{
    GList *link = g_hash_table_lookup(guard->links, evhttp_request_get_connection(request));
    connection_request_arrived(link->data, request);
}

void guard_request_answered(struct guard *guard, struct evhttp_connection *http, bool authenticated)
{
    GList *link = g_hash_table_lookup(guard->links, http);
    if (link)
        connection_request_answered(link->data, authenticated);
}
