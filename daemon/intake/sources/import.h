/* Stores the files of one queued run as reports, each once.
 *
 * A result file names tests exactly, and a log shows the platform and the stress settings, which a hunt needs from
 * its start. So a job's logs are held back while its results are stored, and fill in what those lack. Then the logs
 * are stored. */
#pragma once

#include "core/report/cases.h"
#include "daemon/intake/sources/queue.h"

struct import {
    struct source *source;
    const struct polled_run *run; /* that of entry */
    struct queue_entry entry;
    const struct rules *rules;
    GPtrArray *held;
    GStringChunk *texts;
};

/* Reads the next run that is due. 1 if there was one, even if it has to be tried again; otherwise 0, or -1. */
int import_next_run(struct source *source, struct error *err);

/* The rest is for adapters. An error means that the run is to be read again later. */

/* Formatted text that lasts until the import ends. */
const char *import_text(struct import *import, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Whether the file has been stored or skipped. */
bool import_has(const struct import *import, const char *key);
/* err says why the file could not be had. Notes that for the log, `heisen sources` and `heisen doctor`. */
int import_skip(struct import *import, const struct source_file *file, struct error *err);
/* The same if waiting will not help; otherwise -1. */
int import_skip_or_retry(struct import *import, const struct source_file *file, struct error *err);

/* Unless the run has the file, downloads it. Results are stored at once. Anything else is held back, so the text in
 * file must last. path is NULL for a log that has nothing but its job's ending. */
int import_fetch(struct import *import, const struct source_file *file, struct source_client *client,
                 const char *path, struct error *err);
int import_store_held(struct import *import, enum source_file_kind kind, struct error *err);

/* For results that the service gives through its API. The caller frees the reader. */
struct case_reader *import_begin_cases(struct import *import, const struct source_file *file,
                                       enum case_style style);
int import_store_cases(struct import *import, const struct source_file *file, struct case_reader *cases,
                       struct error *err);
