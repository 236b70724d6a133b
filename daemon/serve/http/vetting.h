/* Checks tokens for the event loop, which may not wait for the database. Call it from the loop's thread. */
#pragma once

#include <event2/event.h>

#include "daemon/common/app/app.h"
#include "daemon/serve/http/head.h"

/* refusal is NULL for a good token or session, and for anyone where reading is open. */
typedef void vetting_verdict(void *subject, const struct error *refusal);

struct vetting;
struct vetting_ticket;

struct vetting *vetting_new(struct event_base *base, struct app *app, vetting_verdict *verdict);
/* Every ticket must have had its verdict, or have been withdrawn. */
void vetting_free(struct vetting *vetting);
/* The result lasts until the verdict, which comes later. */
struct vetting_ticket *vetting_ask(struct vetting *vetting, const struct head *head, void *subject);
/* There will be no verdict. */
void vetting_withdraw(struct vetting_ticket *ticket);
