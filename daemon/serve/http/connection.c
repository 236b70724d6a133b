#include "daemon/serve/http/connection.h"

#include <event2/bufferevent.h>
#include <string.h>

#include "base/protocol.h"
#include "daemon/serve/api/access.h"
#include "daemon/serve/http/guard.h"

/* Pre-authentication: checks a request's token before its body is read, on another thread, because the event loop
 * may not wait for the database. */

/* refusal is NULL for a good token or session, and for anyone where reading is open. */
static void on_preauth(struct connection *conn, const struct error *refusal);

struct preauth {
    struct app *app;
    GThreadPool *checker;
    GAsyncQueue *checked;
    struct event *news;
};

struct preauth_check {
    struct connection *conn; /* for the loop's thread alone; NULL once cancelled */
    json_t *headers;
    int rc;
    struct error refusal;
};

static void identify(void *item, void *data)
{
    struct preauth *preauth = data;
    struct preauth_check *check = item;
    /* Any good token passes here. The route's own role is checked later. */
    struct request request = {.app = preauth->app, .method = "GET", .headers = check->headers};
    check->rc = access_identify(&request, ROLE_READ, &check->refusal);
    g_async_queue_push(preauth->checked, check);
    event_active(preauth->news, 0, 0);
}

static void deliver(evutil_socket_t unused, short what, void *data)
{
    struct preauth *preauth = data;
    for (struct preauth_check *check; (check = g_async_queue_try_pop(preauth->checked)); g_free(check)) {
        if (check->conn)
            on_preauth(check->conn, check->rc < 0 ? &check->refusal : NULL);
        json_decref(check->headers);
    }
}

static struct preauth *preauth_new(struct event_base *base, struct app *app)
{
    struct preauth *preauth = g_new(struct preauth, 1);
    *preauth = (struct preauth){app, g_thread_pool_new(identify, preauth, 1, TRUE, NULL), g_async_queue_new(),
                                event_new(base, -1, 0, deliver, preauth)};
    return preauth;
}

/* Every check must have finished or been cancelled. */
static void preauth_free(struct preauth *preauth)
{
    g_thread_pool_free(preauth->checker, FALSE, TRUE);
    deliver(-1, 0, preauth);
    event_free(preauth->news);
    g_async_queue_unref(preauth->checked);
    g_free(preauth);
}

/* The result is valid until on_preauth(), which is called later. */
static struct preauth_check *preauth_start(struct preauth *preauth, const struct head *head,
                                           struct connection *conn)
{
    struct preauth_check *check = g_new(struct preauth_check, 1);
    *check = (struct preauth_check){conn, json_pack("{s:o,s:o,s:o}", "authorization",
                                                    json_text(head->authorization), "cookie",
                                                    json_text(head->cookie), "host", json_text(head->host))};
    g_thread_pool_push(preauth->checker, check, NULL);
    return check;
}

enum {
    SMALL_BODY_BYTES = 16 << 10,
    MAX_UNAUTHENTICATED_BYTES = 48 << 20,
    EARLY_PREAUTH_BYTES = MAX_UNAUTHENTICATED_BYTES / 8,
    MAX_AUTHENTICATED_BYTES = 128 << 20,
    MAX_DELIVERY_BYTES = 25 << 20, /* GitHub's own limit */
    FRAMING_BYTES = 1 << 20,       /* of a chunked body */
    HEADER_COST_BYTES = 128,       /* what evhttp allocates for the shortest */
    MIN_PROGRESS_BYTES = 16 << 10, /* less does not count as progress */
};

bool memory_budget_is_overrun(const struct memory_budget *budget)
{
    return budget->unauthenticated_bytes > MAX_UNAUTHENTICATED_BYTES;
}

bool memory_budget_is_full(const struct memory_budget *budget)
{
    return budget->waiting.length || budget->authenticated_bytes > MAX_AUTHENTICATED_BYTES;
}

static struct bufferevent *events_of(const struct connection *conn)
{
    return evhttp_connection_get_bufferevent(conn->http);
}

static void hold(struct connection *conn, size_t bytes)
{
    struct memory_budget *budget = conn->budget;
    size_t *total = conn->authenticated ? &budget->authenticated_bytes : &budget->unauthenticated_bytes;
    *total = *total - conn->held_bytes + bytes;
    conn->held_bytes = bytes;
    if (bytes && !conn->authenticated && memory_budget_is_overrun(budget))
        event_active(budget->overrun, 0, 0);
}

static void mark_authenticated(struct connection *conn)
{
    hold(conn, 0);
    conn->authenticated = true;
}

static void note_progress(struct connection *conn)
{
    conn->progress_us = g_get_monotonic_time();
    conn->moved_bytes = 0;
}

static void note_movement(struct connection *conn, size_t bytes)
{
    conn->moved_bytes += bytes;
    if (conn->moved_bytes >= MIN_PROGRESS_BYTES)
        note_progress(conn);
}

static void enter(struct connection *conn, enum connection_phase phase)
{
    if (conn->check)
        conn->check->conn = NULL;
    conn->check = NULL;
    if (conn->phase == CONNECTION_WAITING)
        g_queue_unlink(&conn->budget->waiting, &conn->link);
    if (phase == CONNECTION_WAITING)
        g_queue_push_tail_link(&conn->budget->waiting, &conn->link);
    conn->phase = phase;
    note_progress(conn);
}

static void discard(struct bufferevent *events, void *http)
{
    struct evbuffer *input = bufferevent_get_input(events);
    evbuffer_drain(input, evbuffer_get_length(input));
}

static void on_refusal_written(struct bufferevent *events, void *http)
{
    shutdown(bufferevent_getfd(events), SHUT_WR);
}

static void on_refused_close(struct bufferevent *events, short what, void *http)
{
    evhttp_connection_free(http);
}

/* Answers a request that evhttp has not finished reading, and takes the connection from evhttp for good. What the
 * client still sends is discarded, since closing at once could destroy the answer on its way. */
static void refuse(struct connection *conn, const struct error *why)
{
    struct bufferevent *events = events_of(conn);
    enter(conn, CONNECTION_REFUSED);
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
    bufferevent_setcb(events, discard, on_refusal_written, on_refused_close, conn->http);
    bufferevent_enable(events, EV_READ | EV_WRITE);
    bufferevent_trigger(events, EV_READ, BEV_TRIG_DEFER_CALLBACKS);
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

static void admit_waiting(struct memory_budget *budget)
{
    for (struct connection *conn; (conn = g_queue_peek_head(&budget->waiting));) {
        size_t bytes = body_allowance(&conn->head);
        if (budget->authenticated_bytes + bytes > MAX_AUTHENTICATED_BYTES)
            return;
        enter(conn, CONNECTION_READING);
        hold(conn, bytes);
        conn->admitted = true;
        bufferevent_enable(events_of(conn), EV_READ);
    }
}

static void on_preauth(struct connection *conn, const struct error *refusal)
{
    if (refusal) {
        refuse(conn, refusal);
        return;
    }
    mark_authenticated(conn);
    enter(conn, CONNECTION_WAITING);
    admit_waiting(conn->budget);
}

/* The memory that these bytes take besides their own size, if every line is a header. */
static size_t header_cost(const char *bytes, size_t size)
{
    size_t cost = size; /* the head's copy */
    for (const char *at = bytes; (at = memchr(at, '\n', bytes + size - at)); at++)
        cost += HEADER_COST_BYTES;
    return cost;
}

/* The last size bytes of the input are new to the request. */
static void take_input(struct connection *conn, struct evbuffer *input, size_t size)
{
    conn->request_bytes += size;
    if (!size || (conn->head.complete && conn->authenticated))
        return;
    struct evbuffer_ptr start;
    char *bytes = g_malloc(size);
    evbuffer_ptr_set(input, &start, evbuffer_get_length(input) - size, EVBUFFER_PTR_SET);
    evbuffer_copyout_from(input, &start, bytes, size);
    size_t head_before = conn->head.size;
    head_feed(&conn->head, bytes, size);
    evhttp_connection_set_max_body_size(conn->http, (ev_ssize_t)body_limit(&conn->head));
    /* A proxy sends deliveries over connections that have carried other people's tokens. */
    if (conn->authenticated && is_delivery(&conn->head)) {
        hold(conn, 0);
        conn->authenticated = false;
    }
    /* Headers can follow a chunked body too. */
    size_t header_bytes = conn->head.chunked ? size : conn->head.size - head_before;
    if (!conn->authenticated)
        hold(conn, conn->held_bytes + size + header_cost(bytes, header_bytes));
    g_free(bytes);
}

static int check_size(const struct connection *conn, struct error *err)
{
    const struct head *head = &conn->head;
    if (head->size > GUARD_MAX_HEADER_BYTES)
        return error_set(err, ERR_TOO_LARGE, "the address and headers can be at most %d KiB",
                         GUARD_MAX_HEADER_BYTES >> 10);
    bool too_large = (head->complete && head->body_bytes > body_limit(head)) ||
                     conn->request_bytes > body_limit(head) + FRAMING_BYTES;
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

/* When the unauthenticated budget runs low, even a small request has its token checked first, to move it off that
 * budget. */
static bool needs_preauth(const struct connection *conn)
{
    const struct head *head = &conn->head;
    bool scarce = conn->budget->unauthenticated_bytes > EARLY_PREAUTH_BYTES && !conn->authenticated &&
                  head->authorization;
    return head->complete && !conn->admitted && !is_delivery(head) &&
           body_allowance(head) > (scarce ? 0 : SMALL_BODY_BYTES);
}

static void check_request(struct connection *conn)
{
    const struct head *head = &conn->head;
    struct error err;
    if (check_size(conn, &err) < 0) {
        refuse(conn, &err);
    } else if (needs_preauth(conn)) {
        bufferevent_disable(events_of(conn), EV_READ);
        enter(conn, CONNECTION_PREAUTH);
        conn->check = preauth_start(conn->budget->preauth, head, conn);
    } else if (head->complete && conn->request_bytes > head->size + body_allowance(head)) {
        bufferevent_disable(events_of(conn), EV_READ);
    }
}

/* Runs before evhttp sees the bytes. */
static void on_input(struct evbuffer *input, const struct evbuffer_cb_info *change, void *data)
{
    struct connection *conn = data;
    if (!change->n_added || conn->phase == CONNECTION_REFUSED)
        return;
    if (conn->phase != CONNECTION_READING) {
        bufferevent_disable(events_of(conn), EV_READ);
        return;
    }
    if (!conn->request_bytes)
        note_progress(conn);
    note_movement(conn, change->n_added);
    take_input(conn, input, change->n_added);
    check_request(conn);
}

static void on_output(struct evbuffer *output, const struct evbuffer_cb_info *change, void *conn)
{
    note_movement(conn, change->n_deleted);
}

/* The input may already hold the start of the next request. */
static void on_reply_written(struct evhttp_request *request, void *data)
{
    struct connection *conn = data;
    struct evbuffer *input = bufferevent_get_input(events_of(conn));
    enter(conn, CONNECTION_READING);
    hold(conn, 0);
    take_input(conn, input, evbuffer_get_length(input));
    admit_waiting(conn->budget);
}

void connection_request_arrived(struct connection *conn, struct evhttp_request *request)
{
    enter(conn, CONNECTION_HANDLING);
    evhttp_request_set_on_complete_cb(request, on_reply_written, conn);
}

void connection_request_answered(struct connection *conn, bool had_token)
{
    struct bufferevent *events = events_of(conn);
    size_t unread_bytes = evbuffer_get_length(bufferevent_get_input(events));
    if (had_token)
        mark_authenticated(conn);
    enter(conn, CONNECTION_WRITING);
    head_clear(&conn->head);
    conn->request_bytes = 0;
    conn->admitted = false;
    hold(conn, unread_bytes + evbuffer_get_length(bufferevent_get_output(events)));
    /* evhttp goes on reading while it writes, however much is waiting already. */
    if (unread_bytes)
        bufferevent_disable(events, EV_READ);
    admit_waiting(conn->budget);
}

struct connection *connection_new(struct memory_budget *budget, struct evhttp_connection *http)
{
    struct connection *conn = g_new(struct connection, 1);
    *conn = (struct connection){.budget = budget, .http = http, .link.data = conn};
    conn->input_watch = evbuffer_add_cb(bufferevent_get_input(events_of(conn)), on_input, conn);
    conn->output_watch = evbuffer_add_cb(bufferevent_get_output(events_of(conn)), on_output, conn);
    note_progress(conn);
    return conn;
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

void connection_free(struct connection *conn)
{
    evbuffer_remove_cb_entry(bufferevent_get_input(events_of(conn)), conn->input_watch);
    evbuffer_remove_cb_entry(bufferevent_get_output(events_of(conn)), conn->output_watch);
    release_now(events_of(conn));
    enter(conn, CONNECTION_REFUSED);
    hold(conn, 0);
    admit_waiting(conn->budget);
    head_clear(&conn->head);
    g_free(conn);
}

void memory_budget_init(struct memory_budget *budget, struct event *overrun, struct app *app)
{
    *budget =
        (struct memory_budget){.preauth = preauth_new(event_get_base(overrun), app), .overrun = overrun};
}

void memory_budget_clear(struct memory_budget *budget)
{
    preauth_free(budget->preauth);
}
