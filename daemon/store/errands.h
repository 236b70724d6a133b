/* Writes that one thread does for many. When thousands come in a second, passing the writer from thread to thread
 * takes half as long as the writes themselves. */
#pragma once

#include "daemon/store/store.h"

struct errands {
    GMutex lock;
    GQueue waiting; /* the thread of the first does the next round */
};

/* May run on another thread; and again, after its changes were undone. */
typedef void errand_work(struct db *db, void *context);

void errands_init(struct errands *errands);
void errands_clear(struct errands *errands);
/* Has the effect and the result of store_write(), work and store_end(). */
int errands_run(struct errands *errands, struct store *store, errand_work *work, void *context,
                struct error *err);
