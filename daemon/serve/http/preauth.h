/* Pre-authentication: checks a request's token before its body is read, on another thread, because the event loop
 * may not wait for the database. Call it from the loop's thread. */
#pragma once

#include <event2/event.h>

#include "daemon/common/app/app.h"
#include "daemon/serve/http/head.h"

/* refusal is NULL for a good token or session, and for anyone where reading is open. */
typedef void preauth_callback(void *subject, const struct error *refusal);

struct preauth;
struct preauth_check;

struct preauth *preauth_new(struct event_base *base, struct app *app, preauth_callback *callback);
/* Every check must have finished or been cancelled. */
void preauth_free(struct preauth *preauth);
/* The result is valid until the callback, which comes later. */
struct preauth_check *preauth_start(struct preauth *preauth, const struct head *head, void *subject);
/* The callback will not be called. */
void preauth_cancel(struct preauth_check *check);
