/* Stores the files of one run, each once.
 *
 * A result file names tests exactly, and a log shows where and how they ran. So a job's logs are held while its
 * results are stored, and lend them what they know; then the logs are stored. */
#pragma once

#include "daemon/intake/sources/source.h"

struct reading {
    struct source *source;
    const json_t *run; /* as in adapter.h */
    int64_t run_id;
    bool last_try;
    GPtrArray *held;
};

enum file_kind {
    FILE_RESULTS,
    FILE_LOG,     /* of a whole job */
    FILE_CONSOLE, /* of one part of a job */
};

/* Borrows everything. */
struct run_file {
    enum file_kind kind;
    const char *key; /* unique within the run, over all its attempts */
    const char *name;
    /* An object with attempt and finished_at. If it is known which job made the file, also that job's key, name
     * and url, whether it failed, and perhaps its ending: last words that its log lacks. */
    const json_t *job;
    const char *platform_hint; /* a name that may say where it ran, better than the job's; or NULL */
    const char *repeats;       /* for a console: the key of results that tell of its failures too; or NULL */
};

/* Reads the run, and leaves nothing held. An error means that it is to be read again later. */
int reading_perform(struct reading *reading, struct error *err);

/* Whether the file has been stored or skipped. */
bool reading_has(const struct reading *reading, const char *key);
/* An empty file beside the database, which goes when it is closed. */
int reading_scratch(FILE **out, const struct reading *reading, struct error *err);
/* Into a scratch file. */
int reading_download(FILE **out, const struct reading *reading, struct client *client, const char *path,
                     struct error *err);
/* err says why the file could not be had. If waiting will not help, notes it as skipped and returns 0. */
int reading_excuse(struct reading *reading, const struct run_file *file, struct error *err);

/* These two take content. */
int reading_store(struct reading *reading, const struct run_file *file, FILE *content, struct error *err);
void reading_hold(struct reading *reading, const struct run_file *file, FILE *content);
/* Unless the run has it, downloads the file and then stores it or, if it is not results, holds it. */
int reading_fetch(struct reading *reading, const struct run_file *file, struct client *client,
                  const char *path, struct error *err);
/* Stores the files of this kind that are held. */
int reading_release(struct reading *reading, enum file_kind kind, struct error *err);
