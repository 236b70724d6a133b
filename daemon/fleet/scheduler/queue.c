#include "daemon/fleet/scheduler/queue.h"

#include "daemon/common/app/clock.h"
#include "daemon/fleet/scheduler/fleet.h"

/* A hunt that has gone this long without a job moves up one rank, so that none starves. */
enum { PROMOTION_MS = 10 * 60 * 1000 };

/* The shapes of waiting jobs that the applicant fits, each with the platform that would serve it. */
static json_t *shapes_met(struct db *db, const struct applicant *applicant)
{
    json_t *waiting = db_rows(
        db,
        "WITH RECURSIVE found(shape) AS (SELECT '' UNION ALL SELECT (SELECT j.shape FROM jobs j"
        "  INDEXED BY jobs_waiting WHERE j.lease IS NULL AND j.shape > found.shape ORDER BY j.shape LIMIT 1)"
        "  FROM found WHERE shape IS NOT NULL)"
        " SELECT shape, shape AS \"needs:json\" FROM found WHERE shape <> ''"
        " AND EXISTS (SELECT 1 FROM workers WHERE name = ?)",
        applicant->worker);
    json_t *met = json_object();
    JSON_EACH (row, waiting) {
        json_t *needs = json_object_get(row, "needs");
        json_object_set(needs, "project", json_object_get(applicant->offer, "project"));
        const json_t *platform = fleet_fit(applicant->offer, needs);
        if (platform)
            json_object_set(met, json_get_text(row, "shape", ""), (json_t *)platform);
    }
    json_decref(waiting);
    return met;
}

/* By rank; then the project that has had least; then a build that the worker has; then the longest wait. */
static json_t *hunts_in_turn(struct db *db, const struct applicant *applicant, const json_t *met)
{
    return db_column(
        db,
        "SELECT h.id FROM hunts h INDEXED BY hunts_in_turn LEFT JOIN leased_jobs l ON l.project_id = h.project_id"
        " LEFT JOIN spending s ON s.project_id = h.project_id AND s.day = ?2 / 1000 / ?6"
        " WHERE h.state = 'running' AND (?5 IS NULL OR h.project_id = (SELECT id FROM projects WHERE name = ?5))"
        " AND NOT EXISTS (SELECT 1 FROM worker_rests WHERE worker = ?3 AND project_id = h.project_id AND until_ms > ?2)"
        " AND EXISTS (SELECT 1 FROM jobs INDEXED BY jobs_waiting"
        "  WHERE lease IS NULL AND shape IN (SELECT key FROM json_each(?1)) AND hunt_id = h.id)"
        " ORDER BY CASE h.origin WHEN 'automatic' THEN 1 WHEN 'nightly' THEN 2 ELSE 0 END - (?2 - h.served_ms) / ?4,"
        "  coalesce(l.jobs, 0), coalesce(s.seconds, 0),"
        "  h.id NOT IN (SELECT j.hunt_id FROM worker_builds b CROSS JOIN jobs j INDEXED BY jobs_waiting_by_build"
        "   USING (build_key, commit_id) WHERE b.worker = ?3 AND j.lease IS NULL), h.served_ms, h.id",
        met, clock_now_ms(), applicant->worker, PROMOTION_MS,
        json_get_text(applicant->offer, "project", NULL), SECONDS_PER_DAY);
}

/* Those whose build the worker has come first. */
static json_t *jobs_in_turn(struct db *db, const struct applicant *applicant, const json_t *met,
                            int64_t hunt_id)
{
    return db_rows(
        db,
        "SELECT id, shape, iif(faults, needs, NULL) AS \"retry:json\" FROM jobs j INDEXED BY jobs_waiting"
        " WHERE lease IS NULL AND shape IN (SELECT key FROM json_each(?4)) AND hunt_id = ?2"
        " AND needs ->> 'other_than' IS NOT ?3 AND (preferred_host = ?3 OR shared_ms <= ?1) AND " JOB_IS_READY
        " ORDER BY NOT EXISTS (SELECT 1 FROM worker_builds b"
        "  WHERE b.build_key = j.build_key AND b.commit_id = j.commit_id AND b.worker = ?5), id",
        clock_now_ms(), hunt_id, applicant->host, met, applicant->worker);
}

/* A job that keeps meeting faults ends its hunt, so a worker at fault leaves further tries to sound ones. */
static bool is_for_others(struct db *db, const struct applicant *applicant, const json_t *job)
{
    const json_t *needs = json_object_get(job, "retry");
    return json_is_object(needs) &&
           fleet_is_at_fault(db, applicant->worker, json_get_text(needs, "project", NULL)) &&
           fleet_has_sound_worker(db, needs);
}

static json_t *choose_in_hunt(const json_t **platform, struct db *db, const struct applicant *applicant,
                              const json_t *met, int64_t hunt_id)
{
    json_t *candidates = jobs_in_turn(db, applicant, met, hunt_id), *job = NULL;
    JSON_EACH (candidate, candidates) {
        if (is_for_others(db, applicant, candidate))
            continue;
        *platform = json_object_get(met, json_get_text(candidate, "shape", ""));
        job = db_row(db,
                     "SELECT id, hunt_id, fetches, build_key, commit_id, message AS \"message:json\""
                     " FROM jobs WHERE id = ?",
                     json_get_int(candidate, "id", 0));
        break;
    }
    json_decref(candidates);
    return job;
}

json_t *queue_choose(const json_t **platform, struct db *db, const struct applicant *applicant)
{
    json_t *met = shapes_met(db, applicant), *job = NULL;
    json_t *hunts = json_object_size(met) ? hunts_in_turn(db, applicant, met) : NULL;
    for (size_t i = 0; !job && i < json_array_size(hunts); i++)
        job = choose_in_hunt(platform, db, applicant, met, json_integer_value(json_array_get(hunts, i)));
    json_decref(hunts);
    json_decref(met);
    return job;
}

json_t *queue_hosts_to_wake(struct db *db)
{
    return db_column(
        db,
        "SELECT preferred_host FROM jobs INDEXED BY jobs_kept WHERE lease IS NULL AND shared_ms > ?1"
        " UNION ALL SELECT NULL WHERE EXISTS (SELECT 1 FROM jobs j INDEXED BY jobs_kept"
        "  WHERE lease IS NULL AND shared_ms <= ?1 AND " JOB_IS_READY ")",
        clock_now_ms());
}
