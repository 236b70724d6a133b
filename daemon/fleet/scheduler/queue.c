#include "daemon/fleet/scheduler/queue.h"

#include "base/random.h"
#include "daemon/common/app/clock.h"
#include "daemon/fleet/scheduler/outputs.h"
#include "daemon/hunts/hunts.h"

/* A hunt that has gone this long without a job moves up one rank, so that none starves. */
enum { PROMOTION_MS = 10 * 60 * 1000 };
enum { LEASE_RANDOM_BYTES = 16 };

/* A worker's slot that asks for a job. */
struct applicant {
    const struct lease_holder *holder;
    const struct worker_offer *offer;
    json_t *
        shapes; /* of the waiting jobs that it fits. A job's shape is its needs, less the project and the host. */
};

int64_t queue_lease_ms(const struct config *config)
{
    return (int64_t)(config->lease_s * 1000);
}

/* Few shapes are distinct, so the query skips from each to the next. */
static json_t *shapes_met(struct db *db, const char *worker, const struct worker_offer *offer)
{
    struct db_result *waiting = db_query(
        db,
        "WITH RECURSIVE found(shape) AS (SELECT '' UNION ALL SELECT (SELECT j.shape FROM jobs j"
        "  INDEXED BY jobs_waiting WHERE j.lease IS NULL AND j.shape > found.shape ORDER BY j.shape LIMIT 1)"
        "  FROM found WHERE shape IS NOT NULL)"
        " SELECT shape, shape FROM found WHERE shape <> '' AND EXISTS (SELECT 1 FROM workers WHERE name = ?)",
        worker);
    json_t *met = json_array();
    const json_t *stored;
    for (const char *shape; db_next(waiting, &shape, &stored);) {
        struct job_needs needs = job_needs_decode(stored);
        needs.project = offer->project;
        if (offer_serves(&(struct offered_platform){0}, offer, &needs))
            json_array_append_new(met, json_string(shape));
    }
    db_result_free(waiting);
    return met;
}

/* By rank; then the project that has had least; then a build that the worker has; then the longest wait. Nights
 * go before automatic hunts while they have had less than half of the day's machine time, and otherwise after. */
static struct db_result *hunts_in_turn(struct db *db, const struct applicant *applicant)
{
    return db_query(
        db,
        "SELECT h.id FROM hunts h INDEXED BY hunts_in_turn LEFT JOIN leased_jobs l ON l.project_id = h.project_id"
        " LEFT JOIN spending s ON s.project_id = h.project_id AND s.day = ?2 / 1000 / ?6"
        " WHERE h.state = 'running' AND (?5 IS NULL OR h.project_id = (SELECT id FROM projects WHERE name = ?5))"
        " AND NOT EXISTS (SELECT 1 FROM worker_rests WHERE worker = ?3 AND project_id = h.project_id AND until_ms > ?2)"
        " AND EXISTS (SELECT 1 FROM jobs INDEXED BY jobs_waiting"
        "  WHERE lease IS NULL AND shape IN (SELECT value FROM json_each(?1)) AND hunt_id = h.id)"
        " ORDER BY CASE h.origin WHEN 'automatic' THEN 1 WHEN 'nightly' THEN"
        "  (SELECT iif(2 * total(night_seconds) <= total(seconds), 0.5, 1.5) FROM projects p"
        "   CROSS JOIN spending ON project_id = p.id AND day = ?2 / 1000 / ?6) ELSE 0 END - (?2 - h.served_ms) / ?4,"
        "  coalesce(l.jobs, 0), coalesce(s.seconds, 0),"
        "  h.id NOT IN (SELECT j.hunt_id FROM worker_builds b CROSS JOIN jobs j INDEXED BY jobs_waiting_by_build"
        "   USING (build_key, commit_id) WHERE b.worker = ?3 AND j.lease IS NULL), h.served_ms, h.id",
        applicant->shapes, clock_now_ms(), applicant->holder->worker, PROMOTION_MS, applicant->offer->project,
        SECONDS_PER_DAY);
}

/* A job that keeps meeting faults ends its hunt, so a worker at fault leaves further tries to sound ones. */
static bool leaves_retry_to_others(struct db *db, const char *worker, const json_t *stored_needs)
{
    struct job_needs needs = job_needs_decode(stored_needs);
    return workers_is_at_fault(db, worker, needs.project) && fleet_has_sound_worker(db, &needs);
}

/* A job's id, or 0. Those whose build the worker has come first. */
static int64_t choose_in_hunt(struct db *db, const struct applicant *applicant, int64_t hunt_id)
{
    struct db_result *jobs = db_query(
        db,
        "SELECT id, iif(faults, needs, NULL) FROM jobs j INDEXED BY jobs_waiting"
        " WHERE lease IS NULL AND shape IN (SELECT value FROM json_each(?4)) AND hunt_id = ?2"
        " AND needs ->> 'other_than' IS NOT ?3 AND (preferred_host = ?3 OR shared_ms <= ?1) AND " JOB_IS_READY
        " ORDER BY NOT EXISTS (SELECT 1 FROM worker_builds b"
        "  WHERE b.build_key = j.build_key AND b.commit_id = j.commit_id AND b.worker = ?5), id",
        clock_now_ms(), hunt_id, applicant->holder->host, applicant->shapes, applicant->holder->worker);
    int64_t chosen = 0;
    const json_t *retry_needs;
    for (int64_t id; !chosen && db_next(jobs, &id, &retry_needs);)
        if (!retry_needs || !leaves_retry_to_others(db, applicant->holder->worker, retry_needs))
            chosen = id;
    db_result_free(jobs);
    return chosen;
}

/* Returns the job's message, with what the lease adds to it. */
static json_t *grant(struct db *db, const struct applicant *applicant, int64_t id, int64_t lease_ms)
{
    struct db_result *row = db_query(
        db, "SELECT hunt_id, commit_id, build_key, fetches, needs, message FROM jobs WHERE id = ?", id);
    struct queued_job job;
    json_t *needs, *message = NULL;
    if (db_next(row, &job.hunt_id, &job.commit, &job.build_key, &job.fetches, &needs, &message)) {
        struct offered_platform platform = {""};
        job.needs = job_needs_decode(needs);
        offer_serves(&platform, applicant->offer, &job.needs);
        char *secret = random_hex(LEASE_RANDOM_BYTES);
        lease_grant(db, id, secret, applicant->holder, clock_now_ms() + lease_ms);
        hunt_mark_served(db, job.hunt_id);
        json_object_update_new(message, json_pack("{s:I,s:s,s:I,s:s,s:b}", "id", (json_int_t)id, "lease",
                                                  secret, "lease_ms", (json_int_t)lease_ms, "platform",
                                                  platform.name, "emulated", platform.emulated));
        if (job.fetches)
            json_object_set_new(json_object_get(message, "build"), "fetch",
                                outputs_use(db, job.build_key, job.commit));
        json_incref(message);
        g_free(secret);
    }
    db_result_free(row);
    return message;
}

json_t *queue_take(struct db *db, const struct config *config, const struct lease_holder *holder,
                   const struct worker_offer *offer)
{
    struct applicant applicant = {holder, offer, shapes_met(db, holder->worker, offer)};
    struct db_result *hunts = json_array_size(applicant.shapes) ? hunts_in_turn(db, &applicant) : NULL;
    int64_t job_id = 0;
    for (int64_t hunt_id; hunts && !job_id && db_next(hunts, &hunt_id);)
        job_id = choose_in_hunt(db, &applicant, hunt_id);
    db_result_free(hunts);
    json_decref(applicant.shapes);
    return job_id ? grant(db, &applicant, job_id, queue_lease_ms(config)) : NULL;
}

int queue_renew(bool *stop, struct db *db, const struct config *config, int64_t job_id, const char *secret,
                struct error *err)
{
    workers_mark_seen(db, secret);
    if (!lease_extend(db, job_id, secret, clock_now_ms() + queue_lease_ms(config)))
        return error_set(err, ERR_CONFLICT, "the lease is gone");
    *stop =
        db_int(db, "SELECT h.state <> 'running' FROM jobs j JOIN hunts h ON h.id = j.hunt_id WHERE j.id = ?",
               job_id);
    return 0;
}

struct db_result *queue_hosts_to_wake(struct db *db)
{
    return db_query(
        db,
        "SELECT preferred_host FROM jobs INDEXED BY jobs_kept WHERE lease IS NULL AND shared_ms > ?1"
        " UNION ALL SELECT NULL WHERE EXISTS (SELECT 1 FROM jobs j INDEXED BY jobs_kept"
        "  WHERE lease IS NULL AND shared_ms <= ?1 AND " JOB_IS_READY ")",
        clock_now_ms());
}

void queue_reclaim(struct db *db, const struct config *config)
{
    workers_remove_silent(db, queue_lease_ms(config));
    leases_expire(db, clock_now_ms());

    /* A job may wait for a host that has gone, or is at fault. */
    struct db_result *jobs =
        db_query(db, "SELECT id, hunt_id, needs FROM jobs WHERE lease IS NULL AND " JOB_NAMES_HOST);
    const json_t *stored;
    for (int64_t id, hunt_id; db_next(jobs, &id, &hunt_id, &stored);) {
        struct job_needs needs = job_needs_decode(stored);
        if (fleet_has_sound_worker(db, &needs))
            continue;
        jobs_delete(db, id);
        hunt_replan(db, hunt_id);
    }
    db_result_free(jobs);

    /* A build serves every job that waits for it, but is withdrawn with the hunt that asked for it first. */
    struct db_result *hunts =
        db_query(db, "SELECT DISTINCT hunt_id FROM jobs WHERE lease IS NULL AND " JOB_LACKS_BUILD);
    for (int64_t hunt_id; db_next(hunts, &hunt_id);)
        hunt_replan(db, hunt_id);
    db_result_free(hunts);
}
