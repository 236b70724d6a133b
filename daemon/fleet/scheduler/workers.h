/* The workers that are there, and which jobs they fit. */
#pragma once

#include "base/job.h"
#include "daemon/hunts/jobs.h"

/* For queries: how many jobs the worker w is running. */
#define WORKER_BUSY_SLOTS \
    "(SELECT count(*) FROM leases l JOIN jobs j ON j.lease = l.secret WHERE l.worker = w.name)"

/* What a worker can do, or a pool's workers will. Borrows everything. */
struct worker_offer {
    const json_t *platforms; /* of struct offered_platform */
    const json_t *labels;
    bool can_build;
    const char *project; /* NULL for all */
    int64_t local_hunt;  /* 0 for the fleet */
};

/* The room that the fleet has for jobs with certain needs. */
struct fleet_survey {
    int64_t slots;    /* of the workers that fit, and of those that pools can start */
    GPtrArray *hosts; /* the names of a few that are sound */
    char *problem;    /* why a pool starts no worker, or NULL */
};

extern const struct field worker_offer_fields[];

/* Finds the platform with which the offer meets the needs. It ignores what they say about hosts. */
bool offer_serves(struct offered_platform *out, const struct worker_offer *offer,
                  const struct job_needs *needs);
/* The same, for an offer as it is stored. */
bool offer_fits(const json_t *stored, const struct job_needs *needs);

struct fleet_survey fleet_survey(struct db *db, const struct job_needs *needs);
void fleet_survey_clear(struct fleet_survey *survey);
/* Whether a sound worker fits, on a host that the needs allow. One is sound for a project if its last job for
 * that project met no fault. */
bool fleet_has_sound_worker(struct db *db, const struct job_needs *needs);
/* A host with a free slot that has the build, or NULL. Free with g_free(). */
char *fleet_host_with_build(struct db *db, const char *build_key, const char *commit);

/* Adds a worker that has asked for a job, or brings its row up to date. */
void workers_register(struct db *db, const struct lease_request *request, const json_t *offer);
/* builds is the worker's list of struct cached_build. NULL changes nothing. */
void workers_set_builds(struct db *db, const char *worker, const json_t *builds);
/* Notes that the holder of a lease is alive. */
void workers_mark_seen(struct db *db, const char *secret);
/* The same for every worker that holds a lease. */
void workers_mark_busy_seen(struct db *db);
/* A worker that met a fault rests from the project's jobs, longer each time, so that it cannot spoil them all. The
 * project may have caused the fault, so other projects are still served. A NULL fault ends the rest. */
void workers_note_fault(struct db *db, const char *worker, int64_t project_id, const char *fault);
/* Whether the worker met a fault in its last job for the project, or for any project if that is NULL. */
bool workers_is_at_fault(struct db *db, const char *worker, const char *project);
/* Forgets a worker, and frees its jobs for others. */
void workers_remove(struct db *db, const char *worker);
/* Removes each worker that has been silent for too long. */
void workers_remove_silent(struct db *db, int64_t lease_ms);
