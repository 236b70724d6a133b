#include "daemon/serve/http/client.h"

#include <event2/bufferevent.h>
#include <event2/event.h>
#include <string.h>

#include "base/protocol.h"
#include "daemon/serve/http/guard.h"
#include "daemon/serve/http/refusal.h"

enum {
    SMALL_BODY_BYTES = 16 << 10,
    MAX_STRANGER_BYTES = 48 << 20,
    RUSH_BYTES = MAX_STRANGER_BYTES / 8,
    MAX_TRUSTED_BYTES = 128 << 20,
    MAX_DELIVERY_BYTES = 25 << 20, /* GitHub's own limit */
    FRAMING_BYTES = 1 << 20,       /* of a chunked body */
    HEADER_COST_BYTES = 128,       /* what evhttp allocates for the shortest */
    STRIDE_BYTES = 16 << 10,       /* less does not count as progress */
};

bool room_is_overrun(const struct room *room)
{
    return room->stranger_bytes > MAX_STRANGER_BYTES;
}

bool room_is_full(const struct room *room)
{
    return room->waiting.length || room->trusted_bytes > MAX_TRUSTED_BYTES;
}

static struct bufferevent *events_of(const struct client *client)
{
    return evhttp_connection_get_bufferevent(client->connection);
}

static void hold(struct client *client, size_t bytes)
{
    struct room *room = client->room;
    size_t *total = client->trusted ? &room->trusted_bytes : &room->stranger_bytes;
    *total = *total - client->held_bytes + bytes;
    client->held_bytes = bytes;
    if (bytes && !client->trusted && room_is_overrun(room))
        event_active(room->overrun, 0, 0);
}

static void trust(struct client *client)
{
    hold(client, 0);
    client->trusted = true;
}

static void note_progress(struct client *client)
{
    client->progress_us = g_get_monotonic_time();
    client->stride_bytes = 0;
}

static void note_movement(struct client *client, size_t bytes)
{
    client->stride_bytes += bytes;
    if (client->stride_bytes >= STRIDE_BYTES)
        note_progress(client);
}

static void enter(struct client *client, enum client_phase phase)
{
    g_clear_pointer(&client->ticket, vetting_withdraw);
    if (client->phase == CLIENT_WAITING)
        g_queue_unlink(&client->room->waiting, &client->place);
    if (phase == CLIENT_WAITING)
        g_queue_push_tail_link(&client->room->waiting, &client->place);
    client->phase = phase;
    note_progress(client);
}

static void refuse(struct client *client, const struct error *why)
{
    enter(client, CLIENT_REFUSED);
    refusal_send(client->connection, why);
}

static bool is_delivery(const struct head *head)
{
    return head->to_webhook && head->has_signature;
}

static size_t body_limit(const struct head *head)
{
    return is_delivery(head) ? MAX_DELIVERY_BYTES : PROTOCOL_MAX_BODY_BYTES;
}

static size_t body_allowance(const struct head *head)
{
    return head->chunked ? body_limit(head) + FRAMING_BYTES : head->body_bytes;
}

static void let_in_waiting(struct room *room)
{
    for (struct client *client; (client = g_queue_peek_head(&room->waiting));) {
        size_t bytes = body_allowance(&client->head);
        if (room->trusted_bytes + bytes > MAX_TRUSTED_BYTES)
            return;
        enter(client, CLIENT_READING);
        hold(client, bytes);
        client->let_in = true;
        bufferevent_enable(events_of(client), EV_READ);
    }
}

static void on_verdict(void *subject, const struct error *refusal)
{
    struct client *client = subject;
    if (refusal) {
        refuse(client, refusal);
        return;
    }
    trust(client);
    enter(client, CLIENT_WAITING);
    let_in_waiting(client->room);
}

/* Beyond the bytes themselves, if every line is a header. */
static size_t header_cost(const char *bytes, size_t size)
{
    size_t cost = size; /* the head's copy */
    for (const char *at = bytes; (at = memchr(at, '\n', bytes + size - at)); at++)
        cost += HEADER_COST_BYTES;
    return cost;
}

/* The last size bytes of the input are new to the request. */
static void take_input(struct client *client, struct evbuffer *input, size_t size)
{
    client->request_bytes += size;
    if (!size || (client->head.complete && client->trusted))
        return;
    struct evbuffer_ptr start;
    char *bytes = g_malloc(size);
    evbuffer_ptr_set(input, &start, evbuffer_get_length(input) - size, EVBUFFER_PTR_SET);
    evbuffer_copyout_from(input, &start, bytes, size);
    size_t head_before = client->head.size;
    head_feed(&client->head, bytes, size);
    evhttp_connection_set_max_body_size(client->connection, (ev_ssize_t)body_limit(&client->head));
    /* A proxy sends deliveries over connections that have carried other people's tokens. */
    if (client->trusted && is_delivery(&client->head)) {
        hold(client, 0);
        client->trusted = false;
    }
    /* Headers can follow a chunked body too. */
    size_t header_bytes = client->head.chunked ? size : client->head.size - head_before;
    if (!client->trusted)
        hold(client, client->held_bytes + size + header_cost(bytes, header_bytes));
    g_free(bytes);
}

static int check_size(const struct client *client, struct error *err)
{
    const struct head *head = &client->head;
    if (head->size > GUARD_MAX_HEADER_BYTES)
        return error_set(err, ERR_TOO_LARGE, "the address and headers can be at most %d KiB",
                         GUARD_MAX_HEADER_BYTES >> 10);
    bool too_large = (head->complete && head->body_bytes > body_limit(head)) ||
                     client->request_bytes > body_limit(head) + FRAMING_BYTES;
    if (too_large && is_delivery(head))
        return error_set(err, ERR_TOO_LARGE, "a delivery can be at most %d MiB", MAX_DELIVERY_BYTES >> 20);
    if (too_large)
        return error_set(
            err, ERR_TOO_LARGE,
            "a body can be at most %d MiB: compress it, or use `heisen ingest`, which sends a large "
            "file in parts",
            PROTOCOL_MAX_BODY_BYTES >> 20);
    return 0;
}

/* In a rush, a token gets even a small body out of the strangers' share before that runs out. */
static bool needs_vetting(const struct client *client)
{
    const struct head *head = &client->head;
    bool rush = client->room->stranger_bytes > RUSH_BYTES && !client->trusted && head->authorization;
    return head->complete && !client->let_in && !is_delivery(head) &&
           body_allowance(head) > (rush ? 0 : SMALL_BODY_BYTES);
}

static void judge_request(struct client *client)
{
    const struct head *head = &client->head;
    struct error err;
    if (check_size(client, &err) < 0) {
        refuse(client, &err);
    } else if (needs_vetting(client)) {
        bufferevent_disable(events_of(client), EV_READ);
        enter(client, CLIENT_VETTING);
        client->ticket = vetting_ask(client->room->vetting, head, client);
    } else if (head->complete && client->request_bytes > head->size + body_allowance(head)) {
        bufferevent_disable(events_of(client), EV_READ);
    }
}

/* Runs before evhttp sees the bytes. */
static void on_input(struct evbuffer *input, const struct evbuffer_cb_info *change, void *data)
{
    struct client *client = data;
    if (!change->n_added || client->phase == CLIENT_REFUSED)
        return;
    if (client->phase != CLIENT_READING) {
        bufferevent_disable(events_of(client), EV_READ);
        return;
    }
    if (!client->request_bytes)
        note_progress(client);
    note_movement(client, change->n_added);
    take_input(client, input, change->n_added);
    judge_request(client);
}

static void on_output(struct evbuffer *output, const struct evbuffer_cb_info *change, void *client)
{
    note_movement(client, change->n_deleted);
}

/* The input may already hold the start of the next request. */
static void on_reply_written(struct evhttp_request *request, void *data)
{
    struct client *client = data;
    struct evbuffer *input = bufferevent_get_input(events_of(client));
    enter(client, CLIENT_READING);
    hold(client, 0);
    take_input(client, input, evbuffer_get_length(input));
    let_in_waiting(client->room);
}

void client_request_arrived(struct client *client, struct evhttp_request *request)
{
    enter(client, CLIENT_HANDLING);
    evhttp_request_set_on_complete_cb(request, on_reply_written, client);
}

void client_request_answered(struct client *client, bool authenticated)
{
    struct bufferevent *events = events_of(client);
    size_t unread_bytes = evbuffer_get_length(bufferevent_get_input(events));
    if (authenticated)
        trust(client);
    enter(client, CLIENT_WRITING);
    head_clear(&client->head);
    client->request_bytes = 0;
    client->let_in = false;
    hold(client, unread_bytes + evbuffer_get_length(bufferevent_get_output(events)));
    /* evhttp goes on reading while it writes, however much is waiting already. */
    if (unread_bytes)
        bufferevent_disable(events, EV_READ);
    let_in_waiting(client->room);
}

struct client *client_new(struct room *room, struct evhttp_connection *connection)
{
    struct client *client = g_new(struct client, 1);
    *client = (struct client){.room = room, .connection = connection, .place.data = client};
    client->input_watch = evbuffer_add_cb(bufferevent_get_input(events_of(client)), on_input, client);
    client->output_watch = evbuffer_add_cb(bufferevent_get_output(events_of(client)), on_output, client);
    note_progress(client);
    return client;
}

/* libevent would do this only after the loop's other callbacks, by when the descriptor is closed, and other
 * clients have counted on the memory. */
static void release_now(struct bufferevent *events)
{
    struct evbuffer *input = bufferevent_get_input(events), *output = bufferevent_get_output(events);
    bufferevent_disable(events, EV_READ | EV_WRITE);
    evbuffer_unfreeze(output, 1);
    evbuffer_drain(output, evbuffer_get_length(output));
    evbuffer_drain(input, evbuffer_get_length(input));
}

void client_free(struct client *client)
{
    evbuffer_remove_cb_entry(bufferevent_get_input(events_of(client)), client->input_watch);
    evbuffer_remove_cb_entry(bufferevent_get_output(events_of(client)), client->output_watch);
    release_now(events_of(client));
    enter(client, CLIENT_REFUSED);
    hold(client, 0);
    let_in_waiting(client->room);
    head_clear(&client->head);
    g_free(client);
}

void room_init(struct room *room, struct event *overrun, struct app *app)
{
    *room =
        (struct room){.vetting = vetting_new(event_get_base(overrun), app, on_verdict), .overrun = overrun};
}

void room_clear(struct room *room)
{
    vetting_free(room->vetting);
}
