/* A release that reads logs differently reclusters what is stored, by itself. Every signature is marked as due, and
 * loses the mark in the transaction that reclusters it, so an interruption loses nothing. Meanwhile, new failures find
 * their clusters through daemon/clusters/ancestors.h, and no issue is filed. */
#pragma once

#include "daemon/common/app/app.h"

/* Marks the signatures, if another reader made them. Call it before any failure is stored. */
int upgrade_begin(struct store *store, struct error *err);
/* Reclusters the marked signatures, until none is left, stopping is set, or clock_now_ms() passes the deadline. It
 * does nothing if another process is at it. */
int upgrade_advance(struct app *app, int64_t deadline_ms, const atomic_bool *stopping, struct error *err);
