/* One connection under the guard, and the memory that connections share.
 *
 *   READING -> HANDLING -> WRITING -> READING              a small request
 *   READING -> VETTING -> WAITING -> READING -> ...        a large one, whose body is not read meanwhile
 *   READING or VETTING -> REFUSED
 *
 * A stranger is a connection that has not shown a good token. It never gets further than a small request, but for
 * a webhook's delivery: only the whole body shows whether that is genuine, so it is read into the strangers' share. */
#pragma once

#include <event2/buffer.h>
#include <event2/http.h>

#include "daemon/serve/http/head.h"
#include "daemon/serve/http/vetting.h"

enum client_phase {
    CLIENT_READING,
    CLIENT_VETTING,
    CLIENT_WAITING,
    CLIENT_HANDLING,
    CLIENT_WRITING,
    CLIENT_REFUSED
};

struct room {
    size_t stranger_bytes; /* their requests and unread replies */
    size_t trusted_bytes;  /* large bodies, counted in full from when they are let in, and unread replies */
    GQueue waiting;        /* clients with a large body, in order of arrival */
    struct vetting *vetting;
    struct event *overrun; /* made active when strangers hold too much */
};

struct client {
    struct room *room;
    struct evhttp_connection *connection;
    struct evbuffer_cb_entry *input_watch, *output_watch;
    enum client_phase phase;
    bool trusted;
    bool let_in; /* has room for its large body */
    struct head head;
    size_t request_bytes;
    size_t held_bytes;   /* its part of the room */
    size_t stride_bytes; /* moved since progress_us */
    int64_t progress_us; /* when it last began a phase or finished a stride */
    struct vetting_ticket *ticket;
    GList place; /* among the waiting */
};

void room_init(struct room *room, struct event *overrun, struct app *app);
/* After its last client is freed. */
void room_clear(struct room *room);
bool room_is_overrun(const struct room *room);
/* Whether clients with a token are short of memory. */
bool room_is_full(const struct room *room);

struct client *client_new(struct room *room, struct evhttp_connection *connection);
/* For when its connection is closing. */
void client_free(struct client *client);
void client_request_arrived(struct client *client, struct evhttp_request *request);
void client_request_answered(struct client *client, bool authenticated);
