/* Tells waiting threads, and one listener, that something changed. Read the generation, look for work, then
 * wait for a later generation: no signal is missed in between. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Called on the signalling thread, with the waker locked. */
typedef void waker_listener(void *context, const char *hint);

struct waker {
    GMutex lock;
    GCond changed;
    uint64_t generation;
    waker_listener *listener;
    void *context;
};

void waker_init(struct waker *waker);
void waker_clear(struct waker *waker);
void waker_listen(struct waker *waker, waker_listener *listener, void *context);
/* hint, which may be NULL, only goes to the listener. */
void waker_signal(struct waker *waker, const char *hint);
uint64_t waker_generation(struct waker *waker);
/* False if the time ran out first. */
bool waker_wait(struct waker *waker, uint64_t generation, int64_t timeout_ms);
