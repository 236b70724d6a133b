/* The tables `failures` and `evidence`, for reports and reruns alike. */
#pragma once

#include "core/report/report.h"
#include "daemon/common/store/db.h"

/* Where and when a failure was seen. Borrows everything. */
struct sighting {
    int64_t project_id;
    int64_t report_id;           /* or: */
    int64_t observation_id, run; /* which failed run of it */
    const char *job_key;         /* of an upload, or NULL */
    const struct rules *rules;
    const struct report *report; /* or NULL */
    const struct scan_context *context;
    const char *platform, *arch; /* or NULL */
    const json_t *stress;
    int64_t seen_at;
    bool collected; /* from a file that the run left, not from its output */
    bool huntable;  /* may start an automatic hunt */
    GBytes *packed; /* from failure_pack(), made before the writer was taken; or NULL */
};

GBytes *failure_pack(const struct failure *failure);
/* The id of the failure's signature. */
int64_t failure_record(struct db *db, const struct failure *failure, const struct sighting *sighting);
/* Makes one failure of two in reports. The first stays, with these sources, and gains the test, platform and stress
 * that it lacks. */
void failures_join(struct db *db, int64_t id, int64_t repeat_id, unsigned sources, bool takes_signature);
/* Moves the failures in an array of ids to a signature, with their counts. Set their evidence's lines first. Then
 * call signature_recount() for the signature that they left. */
void failures_move(struct db *db, const json_t *ids, int64_t signature_id);
/* Moves all failures of one signature to another, with the counts of those that retention has deleted. */
void failures_move_all(struct db *db, int64_t from_id, int64_t to_id);
/* Deletes a report's failure and its evidence. It stays counted. */
void failure_delete(struct db *db, int64_t id);
void evidence_set_line(struct db *db, int64_t id, const char *line);
void evidence_set_excerpt(struct db *db, int64_t id, GBytes *packed);
/* Leaves the excerpts, which are compressed. */
void failures_scrub(struct db *db, const struct db_filter *text, const struct db_filter *json);
