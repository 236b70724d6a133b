/* Files too large for one body, collected part by part beside the database until a call uses them. */
#pragma once

#include <stdio.h>

#include "daemon/common/store/store.h"

/* part is one zstd frame. */
int upload_put_part(struct store *store, const char *name, int64_t offset, FILE *part, struct error *err);
/* Stores a whole file as a new upload. Free *name with g_free(). */
int upload_put_whole(char **name, struct store *store, FILE *file, struct error *err);
/* Where an upload that exists is. Free *path with g_free(). */
int upload_path(char **path, struct store *store, const char *name, struct error *err);
/* Keeps the reply to a call that consumed an upload, in case the reply is lost and the client calls again. */
int upload_keep_receipt(struct store *store, const json_t *call, const json_t *reply, struct error *err);
/* NULL if there is none. */
json_t *upload_find_receipt(struct store *store, const json_t *call);
/* Removes the uploads and receipts that nobody has touched for a while: they may hold secrets. */
void upload_sweep(struct store *store);
