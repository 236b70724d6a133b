/* The jobs that wait for a worker or are running, and their leases.
 *
 * A job waits (it has no lease), is leased, and goes back to waiting if the lease lapses, its worker leaves, or
 * the host is at fault. So it may run twice. Its row is deleted with the first result, so it counts once. */
#pragma once

#include "daemon/common/store/db.h"

/* Conditions on a row of jobs, for queries. */

/* A job that has not started is planned anew whenever there is news. One whose build is under way has started. */
#define JOB_HAS_STARTED                                                                          \
    "(faults > 0 OR id IN (SELECT job_id FROM leases) OR (fetches AND (build_key, commit_id) IN" \
    " (SELECT b.build_key, b.commit_id FROM jobs b WHERE b.kind = 'build' AND b.lease IS NOT NULL)))"
/* The job j has the build outputs that it needs to start. */
#define JOB_IS_READY \
    "(NOT j.fetches OR (j.build_key, j.commit_id) IN (SELECT build_key, commit_id FROM outputs))"
/* The job needs build outputs that nobody has, and that no job will make. */
#define JOB_LACKS_BUILD                                                                   \
    "fetches AND (build_key, commit_id) NOT IN (SELECT build_key, commit_id FROM outputs" \
    " UNION ALL SELECT build_key, commit_id FROM jobs WHERE kind = 'build')"
#define JOB_NAMES_HOST "coalesce(needs ->> 'host', needs ->> 'other_than') IS NOT NULL"

/* What a job asks of a worker. Borrows everything. */
struct job_needs {
    const char *platform;
    bool fixes_emulation; /* otherwise a native and an emulated platform will both do */
    bool emulated;
    const json_t *labels;
    bool builds;
    const char *project;
    int64_t local_hunt;            /* 0 for the fleet */
    const char *host, *other_than; /* at most one: where it must run, or where it must not */
};

/* Borrows everything. */
struct queued_job {
    int64_t hunt_id;
    const char *commit; /* NULL for a working tree */
    const char *build_key;
    struct job_needs needs;
    json_t *probe;
    bool fetches;               /* waits for the outputs of a build job */
    const char *preferred_host; /* has the job to itself until shared_ms */
    int64_t shared_ms;
    json_t *message; /* for the worker, before a lease is added */
};

/* One slot of a worker. */
struct lease_holder {
    const char *worker, *host;
    int64_t slot;
};

json_t *job_needs_encode(const struct job_needs *needs);
struct job_needs job_needs_decode(const json_t *stored);

void jobs_add(struct db *db, const struct queued_job *job);
/* Adds a build job for each of the hunt's jobs that waits for outputs which nobody is making. */
void jobs_add_builds(struct db *db, int64_t hunt_id, const struct job_needs *needs);
void jobs_delete(struct db *db, int64_t id);
/* These three delete a hunt's jobs: those that have not started, those with no lease, and all. */
void jobs_withdraw(struct db *db, int64_t hunt_id);
void jobs_delete_waiting(struct db *db, int64_t hunt_id);
void jobs_delete_all(struct db *db, int64_t hunt_id);

void lease_grant(struct db *db, int64_t job_id, const char *secret, const struct lease_holder *holder,
                 int64_t expires_ms);
/* False if the lease is gone. One that has lapsed is restored, if nobody has taken the job since. */
bool lease_extend(struct db *db, int64_t job_id, const char *secret, int64_t expires_ms);
/* Ends a lease after a fault of its host. The job waits for another try, on any host. */
void lease_fail(struct db *db, int64_t job_id, const char *secret);
void leases_release_slot(struct db *db, const struct lease_holder *holder);
void leases_release_worker(struct db *db, const char *worker);
/* Ends the leases that have lapsed, and deletes the waiting jobs of hunts that have ended. */
void leases_expire(struct db *db, int64_t now_ms);
void leases_extend_all(struct db *db, int64_t expires_ms);
