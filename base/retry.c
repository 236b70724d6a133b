#include "base/retry.h"

#include <glib.h>

enum { MAX_DOUBLINGS = 30, FIRST_CALL_PAUSE_MS = 100, LONGEST_CALL_PAUSE_MS = 5000, CANCEL_CHECK_US = 10000 };

int64_t retry_pause_ms(int64_t failures, int64_t first_ms, int64_t longest_ms)
{
    return MIN(first_ms << MIN(failures, MAX_DOUBLINGS), longest_ms);
}

int retry_call_pause_ms(int failures)
{
    int window_ms = (int)retry_pause_ms(failures, FIRST_CALL_PAUSE_MS, LONGEST_CALL_PAUSE_MS);
    return g_random_int_range(window_ms / 2, window_ms);
}

void retry_sleep(int64_t ms, const atomic_bool *cancel)
{
    int64_t due_us = g_get_monotonic_time() + ms * 1000;
    while (g_get_monotonic_time() < due_us && !(cancel && *cancel))
        g_usleep(CANCEL_CHECK_US);
}
