/* Packed build outputs, which one worker makes and others fetch. The least recently used go when room runs
 * out. */
#pragma once

#include "base/job.h"
#include "daemon/common/store/store.h"

/* Checks an upload against the size and hash that its worker sent, and keeps it. */
int outputs_receive(struct store *store, const struct job_outputs *outputs, struct error *err);
/* After outputs_receive(). */
void outputs_record(struct db *db, const struct store *store, int64_t project_id, const char *build_key,
                    const char *commit, const struct job_outputs *outputs);
/* Marks a build's outputs as just used. Returns the {sha256, size} with which a job fetches them, or NULL. */
json_t *outputs_use(struct db *db, const char *build_key, const char *commit);
/* Replies with one part, as {base64}. scope is the only project whose outputs may be read, or NULL. */
int outputs_read(json_t **reply, struct db *db, const struct store *store, const char *sha256, int64_t offset,
                 const char *scope, struct error *err);
/* Forgets a build's outputs if their file is gone, as after a restore, so that they are built again. */
void outputs_forget_lost(struct db *db, const struct store *store, const char *build_key, const char *commit);
