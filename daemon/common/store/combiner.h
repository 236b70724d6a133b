/* Writes that one thread does for many. When thousands come in a second, passing the writer from thread to thread
 * takes half as long as the writes themselves. */
#pragma once

#include "daemon/common/store/store.h"

struct combiner {
    GMutex lock;
    GQueue waiting; /* the thread of the first does the next round */
};

/* May run on another thread; and again, after its changes were undone. */
typedef void combiner_work(struct db *db, void *context);

void combiner_init(struct combiner *combiner);
void combiner_clear(struct combiner *combiner);
/* Has the effect and the result of store_write(), work and store_end(). */
int combiner_run(struct combiner *combiner, struct store *store, combiner_work *work, void *context,
                 struct error *err);
