/* The runs that a source has listed, which wait until they have been read, and what became of each of their files.
 * This is the only writer of the tables `source_runs` and `source_files`. */
#pragma once

#include "daemon/intake/sources/source.h"

struct queue_entry {
    int64_t id;
    int tries; /* that have failed */
    bool is_last_try;
    struct polled_run run;
    struct db_result *row; /* lends run its text */
};

/* One attempt at a job of a run. If it is not known which job made a file, key, name and url are NULL. */
struct ci_job {
    const char *key; /* unique within the run, over all its attempts */
    const char *name, *url;
    int64_t attempt, started_at, finished_at;
    bool failed, cancelled;
    const char *ending; /* what the service says of it that its log lacks, or NULL */
};

enum source_file_kind {
    FILE_RESULTS,
    FILE_LOG,     /* of a whole job */
    FILE_CONSOLE, /* of one part of a job */
};

struct source_file {
    enum source_file_kind kind;
    const char *key; /* unique within the run, over all its attempts */
    const char *name;
    struct ci_job job;
    const char *platform_hint; /* a name that may say where it ran, better than the job's; or NULL */
    const char *repeats;       /* for a console: the key of results that tell of its failures too; or NULL */
};

/* Leaves out a run that the source's settings do not want. */
void listing_add(struct run_listing *listing, const struct polled_run *run);
/* Adds the runs that are new, or have been run again. */
void queue_add(struct db *db, const struct run_listing *listing);
/* The next run that is due, or false. Either way, free out->row with db_result_free(). */
bool queue_next(struct queue_entry *out, struct db *db, const struct source *source);
/* Takes the run off the queue or, if there was trouble, has it tried again later. */
void queue_end_try(struct db *db, const struct queue_entry *entry, const char *trouble);

bool queue_has_file(struct db *db, int64_t run_id, const char *key);
/* A file has either a report or a reason why it was skipped. */
void queue_note_file(struct db *db, int64_t run_id, const struct source_file *file, int64_t report_id,
                     const char *why_skipped);
/* The ids of the run's reports that may tell of the same failures as the file. */
json_t *queue_related_reports(struct db *db, int64_t run_id, const struct source_file *file);

/* Makes the runs that wait to be tried again due now. */
void queue_hurry(struct db *db, int64_t source_id);
/* Queues the runs again that finished since that time and have skipped files. */
void queue_retry_skipped(struct db *db, int64_t source_id, int64_t since);
/* Of old runs, keeps only what tells whether, and how far, they were read. */
void queue_shrink(struct db *db, int64_t source_id);
void queue_scrub(struct db *db, const struct db_filter *text);
