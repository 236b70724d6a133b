/* How long to wait before trying again. failures counts those in a row before the latest one, so it starts at 0. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* first_ms, doubled for each failure, up to longest_ms. */
int64_t retry_pause_ms(int64_t failures, int64_t first_ms, int64_t longest_ms);
/* For calls to the daemon. It is partly random, so that clients that failed together do not come back together. */
int retry_call_pause_ms(int failures);
/* Sleeps, but wakes soon after *cancel is set. cancel may be NULL. */
void retry_sleep(int64_t ms, const atomic_bool *cancel);
