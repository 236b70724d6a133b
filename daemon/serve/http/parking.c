#include "daemon/serve/http/parking.h"

#include <event2/bufferevent.h>
#include <poll.h>
#include <string.h>

#include "daemon/common/app/clock.h"

/* With one, each of a burst of jobs would wait for the disk sync of the one before. */
enum { WAKES_PER_SUCCESS = 2 };

struct parking {
    struct event_base *base;
    exchange_action *retry, *expire;
    void *context;
    GHashTable *groups; /* of GQueue, never empty */
};

struct place {
    struct parking *parking;
    struct exchange *exchange;
    struct event *timer;
    GList link;
};

static struct exchange *leave(struct place *place)
{
    struct exchange *exchange = place->exchange;
    GQueue *group = g_hash_table_lookup(place->parking->groups, exchange->request.wait.group);
    g_queue_unlink(group, &place->link);
    if (g_queue_is_empty(group))
        g_hash_table_remove(place->parking->groups, exchange->request.wait.group);
    event_free(place->timer);
    g_free(place);
    return exchange;
}

static void time_out(evutil_socket_t unused, short what, void *data)
{
    struct parking *parking = ((struct place *)data)->parking;
    parking->expire(parking->context, leave(data));
}

/* evhttp does not read while a request is parked, so it cannot tell. */
static bool client_left(const struct exchange *exchange)
{
    struct evhttp_connection *connection = evhttp_request_get_connection(exchange->http);
    if (!connection)
        return true;
    struct pollfd socket = {bufferevent_getfd(evhttp_connection_get_bufferevent(connection)), POLLRDHUP};
    return poll(&socket, 1, 0) > 0;
}

/* False if its client had gone. */
static bool wake_place(struct place *place)
{
    struct parking *parking = place->parking;
    bool present = !client_left(place->exchange);
    (present ? parking->retry : parking->expire)(parking->context, leave(place));
    return present;
}

static void wake_first(struct parking *parking, const char *group)
{
    GQueue *queue;
    while ((queue = g_hash_table_lookup(parking->groups, group)) && !wake_place(g_queue_peek_head(queue)))
        continue;
}

void parking_wake_group(struct parking *parking, const char *group)
{
    for (int i = 0; i < WAKES_PER_SUCCESS; i++)
        wake_first(parking, group);
}

static void wake_host(struct parking *parking, const char *group, const char *host)
{
    GQueue *queue = g_hash_table_lookup(parking->groups, group);
    for (GList *link = queue->head, *next; link; link = next) {
        struct place *place = link->data;
        next = link->next;
        if (strcmp(place->exchange->request.wait.host, host) == 0 && wake_place(place))
            return;
    }
}

/* A copy, since waking removes groups. Free with g_strfreev(). */
static char **group_names(struct parking *parking)
{
    char **borrowed = (char **)g_hash_table_get_keys_as_array(parking->groups, NULL);
    char **names = g_strdupv(borrowed);
    g_free(borrowed);
    return names;
}

void parking_wake(struct parking *parking, const char *host)
{
    char **names = group_names(parking);
    for (char **name = names; *name; name++)
        if (host)
            wake_host(parking, *name, host);
        else
            wake_first(parking, *name);
    g_strfreev(names);
}

void parking_add(struct parking *parking, struct exchange *exchange)
{
    const struct request_wait *wait = &exchange->request.wait;
    GQueue *group = g_hash_table_lookup(parking->groups, wait->group);
    if (!group) {
        group = g_queue_new();
        g_hash_table_insert(parking->groups, g_strdup(wait->group), group);
    }
    struct place *place = g_new(struct place, 1);
    *place = (struct place){parking, exchange, evtimer_new(parking->base, time_out, place), {place}};
    g_queue_push_tail_link(group, &place->link);
    int64_t left_ms = CLAMP(exchange->arrived_ms + wait->ms - clock_now_ms(), 0, wait->ms);
    evtimer_add(place->timer, (&(struct timeval){left_ms / 1000, left_ms % 1000 * 1000}));
}

struct parking *parking_new(struct event_base *base, exchange_action *retry, exchange_action *expire,
                            void *context)
{
    struct parking *parking = g_new(struct parking, 1);
    *parking = (struct parking){
        base, retry, expire, context,
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_queue_free)};
    return parking;
}

void parking_free(struct parking *parking)
{
    char **names = group_names(parking);
    for (char **name = names; *name; name++)
        for (GQueue *queue; (queue = g_hash_table_lookup(parking->groups, *name));)
            parking->expire(parking->context, leave(g_queue_peek_head(queue)));
    g_strfreev(names);
    g_hash_table_unref(parking->groups);
    g_free(parking);
}
