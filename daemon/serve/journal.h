/* Writes the events of hunts, nights, issues and decisions to the daemon's log, once they are committed. */
#pragma once

#include <stdatomic.h>

#include "daemon/common/app/app.h"

/* A service of serve.c. It starts with the next event, and writes the last ones when it stops. */
int journal_start(void **journal, struct app *app, const char *url, struct error *err);
int journal_round(void *data, const atomic_bool *stopping, struct error *err);
void journal_stop(void *journal);
