/* When an outside service may next be called. Nothing here sleeps: the caller comes back later. */
#pragma once

#include "base/http.h"

/* All zeros allows a call now. Keep one across rounds, and across restarts if it is stored. */
struct backoff {
    int64_t not_before_ms; /* since 1970 */
    int64_t failures;      /* in a row */
};

/* After a network error. */
void backoff_fail(struct backoff *backoff, int64_t now_ms);
/* Takes in any reply, since even a good one can ask for a pause. True if the reply means "try again later". */
bool backoff_observe(struct backoff *backoff, const struct http_reply *reply, int64_t now_ms);
