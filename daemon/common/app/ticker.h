/* A thread that does one round of a service's work at once, and then again at intervals. */
#pragma once

#include <stdatomic.h>

#include "base/error.h"
#include "daemon/common/app/waker.h"

/* An error is logged, once until it changes, and the next round comes as usual. A long round watches
 * stopping. */
typedef int ticker_round(void *context, const atomic_bool *stopping, struct error *err);

struct ticker;

/* A signal on waker, which may be NULL, brings the next round forward. */
struct ticker *ticker_start(const char *name, int64_t interval_ms, struct waker *waker, ticker_round *round,
                            void *context);
/* Waits for the round in progress. Accepts NULL. */
void ticker_stop(struct ticker *ticker);
