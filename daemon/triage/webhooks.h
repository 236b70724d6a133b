/* Tells other services what happens. The table `events` is the outbox: an event is written with the change that it tells
 * of, and the table `webhooks` has each webhook's place in it. So events go out in order, and at least once. */
#pragma once

#include "daemon/common/app/app.h"

/* Gives each new webhook its place, after the latest event, and forgets those that left the configuration. */
int webhooks_register(struct app *app, struct error *err);
/* A ticker_round; its context is the app. */
int webhooks_send(void *app, const atomic_bool *stopping, struct error *err);
/* Whether its address and its secret can be read. */
int webhook_check(const struct webhook_config *webhook, const struct config *config, struct error *err);
