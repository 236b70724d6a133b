#include "daemon/scheduler/leases.h"

#include "base/random.h"
#include "daemon/clock.h"
#include "daemon/scheduler/fleet.h"

/* A hunt that has gone this long without a job moves up one rank, so that none starves. */
enum { PROMOTION_MS = 10 * 60 * 1000, LEASE_RANDOM_BYTES = 16 };

int64_t lease_length_ms(const struct config *config)
{
    return (int64_t)(json_get_real(config->root, "lease", 0) * 1000);
}

void lease_give_up(struct db *db, const struct applicant *applicant)
{
    db_exec(
        db,
        "UPDATE jobs SET lease = NULL WHERE lease IN (SELECT secret FROM leases WHERE worker = ? AND slot = ?)",
        applicant->worker, applicant->slot);
}

/* The needs of waiting jobs, as stored, that the applicant meets; each with the platform that would serve it.
 */
static json_t *needs_met(struct db *db, const struct applicant *applicant)
{
    json_t *waiting =
        db_rows(db,
                "SELECT DISTINCT needs AS text, needs AS \"needs:json\" FROM jobs WHERE lease IS NULL"
                " AND coalesce(needs ->> 'host', ?1) = ?1"
                " AND (SELECT rest_until_ms FROM workers WHERE name = ?2) <= ?3",
                applicant->host, applicant->worker, clock_now_ms());
    json_t *met = json_object();
    JSON_EACH (row, waiting) {
        const json_t *platform = fleet_fit(applicant->offer, json_object_get(row, "needs"));
        if (platform)
            json_object_set(met, json_get_text(row, "text", ""), (json_t *)platform);
    }
    json_decref(waiting);
    return met;
}

/* A job that keeps meeting faults ends its hunt, so a worker at fault leaves second tries to sound ones. */
static json_t *needs_left_to_others(struct db *db, const struct applicant *applicant, const json_t *met)
{
    json_t *spared = json_array();
    const char *text;
    json_t *platform;
    json_object_foreach (applicant->at_fault ? (json_t *)met : NULL, text, platform) {
        json_t *needs = json_loads(text, 0, NULL);
        if (fleet_has_sound_worker(db, needs, NULL))
            json_array_append_new(spared, json_string(text));
        json_decref(needs);
    }
    return spared;
}

/* By rank; then the project that has had least; then a build that the worker has; then the longest wait. */
static json_t *choose_job(struct db *db, const struct applicant *applicant, const json_t *met)
{
    json_t *spared = needs_left_to_others(db, applicant, met);
    json_t *job = db_row(
        db,
        "WITH busy AS MATERIALIZED (SELECT h.project_id, count(*) AS jobs FROM jobs j JOIN hunts h ON h.id = j.hunt_id"
        "  WHERE j.lease IS NOT NULL GROUP BY 1),"
        " chosen AS (SELECT j.id FROM jobs j JOIN hunts h ON h.id = j.hunt_id"
        "  LEFT JOIN busy ON busy.project_id = h.project_id"
        "  LEFT JOIN spending s ON s.project_id = h.project_id AND s.day = unixepoch() / 86400"
        "  WHERE j.lease IS NULL AND h.state = 'running' AND j.needs IN (SELECT key FROM json_each(?1))"
        "  AND (j.shared_ms <= ?2 OR j.preferred_host = ?3)"
        "  AND " JOB_IS_READY " AND (j.faults = 0 OR j.needs NOT IN (SELECT value FROM json_each(?6)))"
        "  ORDER BY CASE h.origin WHEN 'automatic' THEN 1 WHEN 'nightly' THEN 2 ELSE 0 END - (?2 - h.served_ms) / ?5,"
        "   coalesce(busy.jobs, 0), coalesce(s.seconds, 0),"
        "   NOT EXISTS (SELECT 1 FROM worker_builds b"
        "    WHERE b.build_key = j.build_key AND b.commit_id = j.commit_id AND b.worker = ?4),"
        "   h.served_ms, j.id LIMIT 1)"
        " SELECT id, hunt_id, needs, fetches, build_key, commit_id, message AS \"message:json\""
        " FROM chosen JOIN jobs USING (id)",
        met, clock_now_ms(), applicant->host, applicant->worker, PROMOTION_MS, spared);
    json_decref(spared);
    return job;
}

static void add_fetch(struct db *db, json_t *message, const json_t *job)
{
    json_object_set_new(
        json_object_get(message, "build"), "fetch",
        db_row(db,
               "UPDATE outputs SET used_at = unixepoch() WHERE build_key = ? AND commit_id = ?"
               " RETURNING sha256, size",
               json_get_text(job, "build_key", NULL), json_get_text(job, "commit_id", NULL)));
}

static json_t *grant(struct db *db, const json_t *job, const json_t *platform,
                     const struct applicant *applicant, int64_t lease_ms)
{
    int64_t id = json_get_int(job, "id", 0);
    char *secret = random_hex(LEASE_RANDOM_BYTES);
    db_exec(db, "INSERT INTO leases (secret, job_id, worker, host, slot) VALUES (?, ?, ?, ?, ?)", secret, id,
            applicant->worker, applicant->host, applicant->slot);
    db_exec(db, "UPDATE jobs SET lease = ?, expires_ms = ? WHERE id = ?", secret, clock_now_ms() + lease_ms,
            id);
    db_exec(db, "UPDATE hunts SET served_ms = ? WHERE id = ?", clock_now_ms(),
            json_get_int(job, "hunt_id", 0));

    json_t *message = json_incref(json_object_get(job, "message"));
    json_object_update_new(message, json_pack("{s:I,s:s,s:I,s:s,s:b}", "id", (json_int_t)id, "lease", secret,
                                              "lease_ms", (json_int_t)lease_ms, "platform",
                                              json_get_text(platform, "name", ""), "emulated",
                                              json_get_bool(platform, "emulated")));
    if (json_get_bool(job, "fetches"))
        add_fetch(db, message, job);
    g_free(secret);
    return message;
}

json_t *lease_take(struct db *db, const struct config *config, const struct applicant *applicant)
{
    json_t *met = needs_met(db, applicant);
    json_t *job = json_object_size(met) ? choose_job(db, applicant, met) : NULL;
    json_t *message = job ? grant(db, job, json_object_get(met, json_get_text(job, "needs", "")), applicant,
                                  lease_length_ms(config))
                          : NULL;
    json_decref(job);
    json_decref(met);
    return message;
}

int lease_renew(bool *stop, struct db *db, const struct config *config, int64_t job_id, const char *secret,
                struct error *err)
{
    db_exec(db, "UPDATE workers SET seen_ms = ? WHERE name = (SELECT worker FROM leases WHERE secret = ?)",
            clock_now_ms(), secret);
    /* A lapsed lease comes back to life if nobody has taken the job since. */
    if (!db_exec(db,
                 "UPDATE jobs SET lease = ?2, expires_ms = ?3 WHERE id = ?1 AND coalesce(lease, ?2) = ?2"
                 " AND id = (SELECT job_id FROM leases WHERE secret = ?2)",
                 job_id, secret, clock_now_ms() + lease_length_ms(config)))
        return error_set(err, ERR_CONFLICT, "the lease is gone");
    *stop =
        db_int(db, "SELECT h.state <> 'running' FROM jobs j JOIN hunts h ON h.id = j.hunt_id WHERE j.id = ?",
               job_id);
    return 0;
}
