#include "daemon/common/app/ticker.h"

#include <string.h>

#include "base/log.h"

struct ticker {
    const char *name;
    int64_t interval_ms;
    ticker_round *round;
    void *context;
    struct waker *waker, own_waker;
    atomic_bool stopping;
    GThread *thread;
};

static void *tick(void *data)
{
    struct ticker *ticker = data;
    struct error logged = {0};
    for (;;) {
        uint64_t generation = waker_generation(ticker->waker);
        if (ticker->stopping)
            return NULL;
        struct error err;
        if (ticker->round(ticker->context, &ticker->stopping, &err) == 0)
            err = (struct error){0};
        else if (!ticker->stopping && strcmp(err.message, logged.message) != 0)
            log_line(LOG_WARNING, "%s: %s", ticker->name, err.message);
        logged = err;
        waker_wait(ticker->waker, generation, ticker->interval_ms);
    }
}

struct ticker *ticker_start(const char *name, int64_t interval_ms, struct waker *waker, ticker_round *round,
                            void *context)
{
    struct ticker *ticker = g_new(struct ticker, 1);
    *ticker = (struct ticker){name, interval_ms, round, context, waker ? waker : &ticker->own_waker};
    waker_init(&ticker->own_waker);
    ticker->thread = g_thread_new(name, tick, ticker);
    return ticker;
}

void ticker_stop(struct ticker *ticker)
{
    if (!ticker)
        return;
    ticker->stopping = true;
    waker_signal(ticker->waker, NULL);
    g_thread_join(ticker->thread);
    waker_clear(&ticker->own_waker);
    g_free(ticker);
}
