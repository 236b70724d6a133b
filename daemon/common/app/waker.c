#include "daemon/common/app/waker.h"

void waker_init(struct waker *waker)
{
    *waker = (struct waker){0};
    g_mutex_init(&waker->lock);
    g_cond_init(&waker->changed);
}

void waker_clear(struct waker *waker)
{
    g_mutex_clear(&waker->lock);
    g_cond_clear(&waker->changed);
}

void waker_listen(struct waker *waker, waker_listener *listener, void *context)
{
    g_mutex_lock(&waker->lock);
    waker->listener = listener;
    waker->context = context;
    g_mutex_unlock(&waker->lock);
}

void waker_signal(struct waker *waker, const char *hint)
{
    g_mutex_lock(&waker->lock);
    waker->generation++;
    if (waker->listener)
        waker->listener(waker->context, hint);
    g_cond_broadcast(&waker->changed);
    g_mutex_unlock(&waker->lock);
}

uint64_t waker_generation(struct waker *waker)
{
    g_mutex_lock(&waker->lock);
    uint64_t generation = waker->generation;
    g_mutex_unlock(&waker->lock);
    return generation;
}

bool waker_wait(struct waker *waker, uint64_t generation, int64_t timeout_ms)
{
    int64_t deadline = g_get_monotonic_time() + timeout_ms * G_TIME_SPAN_MILLISECOND;
    g_mutex_lock(&waker->lock);
    while (waker->generation == generation && g_cond_wait_until(&waker->changed, &waker->lock, deadline))
        continue;
    bool changed = waker->generation != generation;
    g_mutex_unlock(&waker->lock);
    return changed;
}
