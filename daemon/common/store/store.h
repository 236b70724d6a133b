/* The database: any number of readers, and one writer at a time. Threads share a store. */
#pragma once

#include "daemon/common/store/db.h"

struct store;

/* Creates the file and its folder if need be, for the owner alone, and brings the schema up to date. */
int store_open(struct store **out, const char *path, struct error *err);
void store_close(struct store *store);
/* Of the database, without links. */
const char *store_path(const struct store *store);
/* A path in the folder beside the database, which holds files too large for it. Free with g_free(). */
char *store_side_path(const struct store *store, const char *name);

/* A consistent snapshot. */
struct db *store_read(struct store *store);
/* The writer, which others wait for: parse, compress and call git before taking it. */
struct db *store_write(struct store *store);
/* Ends either. If rc is negative or a statement failed, the changes are undone and the result is -1.
 * Otherwise they are on disk when this returns; writers that overlap share one sync. */
int store_end(struct store *store, struct db *db, int rc, struct error *err);

/* It may run on another thread, and may run again after its changes were undone. */
typedef void store_work(struct db *db, void *context);
/* Has the effect of store_write(), work and store_end(), and is faster when thousands of writes come in a second. */
int store_submit(struct store *store, store_work *work, void *context, struct error *err);

/* Gives the write-ahead log's space back, unless a reader is using it. */
void store_checkpoint(struct store *store);
/* Writes the file anew and empties the log, so that nothing deleted is left in either. Call it before other threads
 * use the store. */
int store_rewrite(struct store *store, struct error *err);
