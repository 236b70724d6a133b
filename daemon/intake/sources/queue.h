/* The runs that a source has listed, which wait until they have been read. */
#pragma once

#include "daemon/intake/sources/source.h"

/* Adds those that are wanted and new, or have been run again. db is the writer. */
void queue_add(struct db *db, const struct source *source, const json_t *runs);
/* Reads the next run that is due. 1 if there was one, even if it has to be tried again; otherwise 0, or -1. */
int queue_read_next(struct source *source, struct error *err);
/* Makes the runs that wait to be tried again due now. */
void queue_hurry(struct db *db, int64_t source_id);
/* Has the skipped files of the runs that finished since then tried again. */
void queue_retry_skipped(struct db *db, int64_t source_id, int64_t since);
/* Of old runs, keeps only what tells whether, and how far, they were read. */
void queue_shrink(struct db *db, int64_t source_id);
