/* Packed build outputs, which one worker makes and others fetch. The least recently used go when room runs
 * out. */
#pragma once

#include "daemon/common/store/store.h"

/* Checks an upload against the {upload, sha256, size} that its worker sent, and keeps it. */
int outputs_receive(struct store *store, const json_t *outputs, struct error *err);
/* After outputs_receive(). job has build_key, commit_id and project_id. */
void outputs_record(struct db *db, const struct store *store, const json_t *job, const json_t *outputs);
/* {base64}: one part. scope is the only project whose outputs may be read, or NULL. */
int outputs_read(json_t **reply, struct db *db, const struct store *store, const char *sha256, int64_t offset,
                 const char *scope, struct error *err);
/* Forgets the job's outputs if their file is gone, as after a restore, so that they are built again. */
void outputs_forget_lost(struct db *db, const struct store *store, const json_t *job);
