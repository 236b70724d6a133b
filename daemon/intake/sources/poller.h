/* Gives each source that is due a turn: list its runs, and read those that are new. */
#pragma once

#include <stdatomic.h>

#include "daemon/common/app/app.h"

/* One process polls a database: the first to have a source to poll, until it clears its poller. */
struct poller {
    struct app *app;
    bool only_asked; /* leaves the sources that nobody waits for alone */
    bool has_claim;
    int claim; /* the lock that makes it that process */
};

/* A ticker_round, given the poller. A source's own trouble is stored with it, and is no error here. */
int poller_round(void *data, const atomic_bool *stopping, struct error *err);
void poller_clear(struct poller *poller);
