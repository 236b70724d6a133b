#include "daemon/serve/http/long_poll.h"

#include <event2/bufferevent.h>
#include <poll.h>
#include <string.h>

#include "daemon/common/app/clock.h"

/* If only one were woken, each of a burst of jobs would wait for the disk sync of the one before. */
enum { WAKES_PER_SUCCESS = 2 };

struct long_polls {
    struct event_base *base;
    exchange_action *retry, *expire;
    void *context;
    GHashTable *groups; /* of GQueue, never empty */
};

struct waiter {
    struct long_polls *polls;
    struct exchange *exchange;
    struct event *timer;
    GList link;
};

static struct exchange *leave(struct waiter *waiter)
{
    struct exchange *exchange = waiter->exchange;
    GQueue *group = g_hash_table_lookup(waiter->polls->groups, exchange->request.wait.group);
    g_queue_unlink(group, &waiter->link);
    if (g_queue_is_empty(group))
        g_hash_table_remove(waiter->polls->groups, exchange->request.wait.group);
    event_free(waiter->timer);
    g_free(waiter);
    return exchange;
}

static void time_out(evutil_socket_t unused, short what, void *data)
{
    struct long_polls *polls = ((struct waiter *)data)->polls;
    polls->expire(polls->context, leave(data));
}

/* evhttp does not read while a request waits, so it does not notice a closed socket. */
static bool client_left(const struct exchange *exchange)
{
    struct evhttp_connection *connection = evhttp_request_get_connection(exchange->http);
    if (!connection)
        return true;
    struct pollfd socket = {bufferevent_getfd(evhttp_connection_get_bufferevent(connection)), POLLRDHUP};
    return poll(&socket, 1, 0) > 0;
}

/* False if its client had gone. */
static bool wake(struct waiter *waiter)
{
    struct long_polls *polls = waiter->polls;
    bool present = !client_left(waiter->exchange);
    (present ? polls->retry : polls->expire)(polls->context, leave(waiter));
    return present;
}

static void wake_first(struct long_polls *polls, const char *group)
{
    GQueue *queue;
    while ((queue = g_hash_table_lookup(polls->groups, group)) && !wake(g_queue_peek_head(queue)))
        continue;
}

void long_polls_wake_group(struct long_polls *polls, const char *group)
{
    for (int i = 0; i < WAKES_PER_SUCCESS; i++)
        wake_first(polls, group);
}

static void wake_host(struct long_polls *polls, const char *group, const char *host)
{
    GQueue *queue = g_hash_table_lookup(polls->groups, group);
    for (GList *link = queue->head, *next; link; link = next) {
        struct waiter *waiter = link->data;
        next = link->next;
        if (strcmp(waiter->exchange->request.wait.host, host) == 0 && wake(waiter))
            return;
    }
}

/* A copy, since waking removes groups. Free with g_strfreev(). */
static char **group_names(struct long_polls *polls)
{
    char **borrowed = (char **)g_hash_table_get_keys_as_array(polls->groups, NULL);
    char **names = g_strdupv(borrowed);
    g_free(borrowed);
    return names;
}

void long_polls_wake(struct long_polls *polls, const char *host)
{
    char **names = group_names(polls);
    for (char **name = names; *name; name++)
        if (host)
            wake_host(polls, *name, host);
        else
            wake_first(polls, *name);
    g_strfreev(names);
}

void long_polls_add(struct long_polls *polls, struct exchange *exchange)
{
    const struct request_wait *wait = &exchange->request.wait;
    GQueue *group = g_hash_table_lookup(polls->groups, wait->group);
    if (!group) {
        group = g_queue_new();
        g_hash_table_insert(polls->groups, g_strdup(wait->group), group);
    }
    struct waiter *waiter = g_new(struct waiter, 1);
    *waiter = (struct waiter){polls, exchange, evtimer_new(polls->base, time_out, waiter), {waiter}};
    g_queue_push_tail_link(group, &waiter->link);
    int64_t left_ms = CLAMP(exchange->arrived_ms + wait->ms - clock_now_ms(), 0, wait->ms);
    evtimer_add(waiter->timer, (&(struct timeval){left_ms / 1000, left_ms % 1000 * 1000}));
}

struct long_polls *long_polls_new(struct event_base *base, exchange_action *retry, exchange_action *expire,
                                  void *context)
{
    struct long_polls *polls = g_new(struct long_polls, 1);
    *polls = (struct long_polls){
        base, retry, expire, context,
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_queue_free)};
    return polls;
}

void long_polls_free(struct long_polls *polls)
{
    char **names = group_names(polls);
    for (char **name = names; *name; name++)
        for (GQueue *queue; (queue = g_hash_table_lookup(polls->groups, *name));)
            polls->expire(polls->context, leave(g_queue_peek_head(queue)));
    g_strfreev(names);
    g_hash_table_unref(polls->groups);
    g_free(polls);
}
