#include "daemon/hunts/jobs.h"

#include "base/record.h"

static const struct field needs_fields[] = FIELDS(struct job_needs, platform, emulated, labels, builds,
                                                  project, local_hunt, OPTIONAL(host), OPTIONAL(other_than));

json_t *job_needs_encode(const struct job_needs *needs)
{
    json_t *stored = record_encode(needs, needs_fields);
    if (!needs->fixes_emulation)
        json_object_set_new(stored, "emulated", json_null());
    return stored;
}

struct job_needs job_needs_decode(const json_t *stored)
{
    struct job_needs needs = {"", .fixes_emulation = json_is_boolean(json_object_get(stored, "emulated"))};
    record_decode(&needs, needs_fields, stored);
    return needs;
}

void jobs_add(struct db *db, const struct queued_job *job)
{
    json_t *needs = job_needs_encode(&job->needs);
    db_exec(
        db,
        "INSERT INTO jobs (hunt_id, kind, commit_id, build_key, needs, probe, fetches, preferred_host, shared_ms,"
        " message) VALUES (?, 'run', ?, ?, ?, ?, ?, ?, ?, ?)",
        job->hunt_id, job->commit, job->build_key, needs, job->probe, job->fetches, job->preferred_host,
        job->shared_ms, job->message);
    json_decref(needs);
}

void jobs_add_builds(struct db *db, int64_t hunt_id, const struct job_needs *needs)
{
    json_t *stored = job_needs_encode(needs);
    db_exec(
        db,
        "INSERT INTO jobs (hunt_id, kind, commit_id, build_key, needs, probe, fetches, shared_ms, message)"
        " SELECT hunt_id, 'build', commit_id, build_key, ?, probe, 0, 0, json_remove(message, '$.test') FROM jobs"
        " WHERE hunt_id = ? AND " JOB_LACKS_BUILD " GROUP BY build_key, commit_id",
        stored, hunt_id);
    json_decref(stored);
}

void jobs_delete(struct db *db, int64_t id)
{
    db_exec(db, "DELETE FROM jobs WHERE id = ?", id);
}

void jobs_withdraw(struct db *db, int64_t hunt_id)
{
    db_exec(db, "DELETE FROM jobs WHERE hunt_id = ? AND lease IS NULL AND NOT " JOB_HAS_STARTED, hunt_id);
}

void jobs_delete_waiting(struct db *db, int64_t hunt_id)
{
    db_exec(db, "DELETE FROM jobs WHERE hunt_id = ? AND lease IS NULL", hunt_id);
}

void jobs_delete_all(struct db *db, int64_t hunt_id)
{
    db_exec(db, "DELETE FROM jobs WHERE hunt_id = ?", hunt_id);
}

void lease_grant(struct db *db, int64_t job_id, const char *secret, const struct lease_holder *holder,
                 int64_t expires_ms)
{
    db_exec(db, "INSERT INTO leases (secret, job_id, worker, host, slot) VALUES (?, ?, ?, ?, ?)", secret,
            job_id, holder->worker, holder->host, holder->slot);
    db_exec(db, "UPDATE jobs SET lease = ?, expires_ms = ? WHERE id = ?", secret, expires_ms, job_id);
}

bool lease_extend(struct db *db, int64_t job_id, const char *secret, int64_t expires_ms)
{
    return db_exec(db,
                   "UPDATE jobs SET lease = ?2, expires_ms = ?3 WHERE id = ?1 AND coalesce(lease, ?2) = ?2"
                   " AND id = (SELECT job_id FROM leases WHERE secret = ?2)",
                   job_id, secret, expires_ms);
}

void lease_fail(struct db *db, int64_t job_id, const char *secret)
{
    db_exec(db, "DELETE FROM leases WHERE secret = ?", secret);
    db_exec(db, "UPDATE jobs SET lease = nullif(lease, ?), faults = faults + 1, shared_ms = 0 WHERE id = ?",
            secret, job_id);
}

void leases_release_slot(struct db *db, const struct lease_holder *holder)
{
    db_exec(
        db,
        "UPDATE jobs SET lease = NULL WHERE lease IN (SELECT secret FROM leases WHERE worker = ? AND slot = ?)",
        holder->worker, holder->slot);
}

void leases_release_worker(struct db *db, const char *worker)
{
    db_exec(db, "UPDATE jobs SET lease = NULL WHERE lease IN (SELECT secret FROM leases WHERE worker = ?)",
            worker);
}

void leases_expire(struct db *db, int64_t now_ms)
{
    db_exec(db, "UPDATE jobs SET lease = NULL WHERE lease IS NOT NULL AND expires_ms < ?", now_ms);
    db_exec(
        db,
        "DELETE FROM jobs WHERE lease IS NULL AND (SELECT state FROM hunts WHERE id = hunt_id) <> 'running'");
}

void leases_extend_all(struct db *db, int64_t expires_ms)
{
    db_exec(db, "UPDATE jobs SET expires_ms = ? WHERE lease IS NOT NULL", expires_ms);
}
