#pragma once

#include <glib.h>
#include <stdint.h>

enum { SECONDS_PER_DAY = 86400 };

/* Days count from 1970, in UTC. */
static inline int64_t clock_today(void)
{
    return g_get_real_time() / G_USEC_PER_SEC / SECONDS_PER_DAY;
}

/* Since 1970, so that stored deadlines mean the same after a restart. */
static inline int64_t clock_now_ms(void)
{
    return g_get_real_time() / 1000;
}
