#include "daemon/fleet/scheduler/leases.h"

#include "base/random.h"
#include "daemon/common/app/clock.h"
#include "daemon/hunts/hunts.h"

enum { LEASE_RANDOM_BYTES = 16 };

int64_t lease_length_ms(const struct config *config)
{
    return (int64_t)(json_get_real(config->root, "lease", 0) * 1000);
}

void lease_give_up(struct db *db, const struct applicant *applicant)
{
    leases_release_slot(db, &(struct lease_holder){applicant->worker, applicant->host, applicant->slot});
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
    lease_grant(db, id, secret, &(struct lease_holder){applicant->worker, applicant->host, applicant->slot},
                clock_now_ms() + lease_ms);
    hunt_mark_served(db, json_get_int(job, "hunt_id", 0));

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
    const json_t *platform;
    json_t *job = queue_choose(&platform, db, applicant);
    json_t *message = job ? grant(db, job, platform, applicant, lease_length_ms(config)) : NULL;
    json_decref(job);
    return message;
}

int lease_renew(bool *stop, struct db *db, const struct config *config, int64_t job_id, const char *secret,
                struct error *err)
{
    db_exec(db, "UPDATE workers SET seen_ms = ? WHERE name = (SELECT worker FROM leases WHERE secret = ?)",
            clock_now_ms(), secret);
    if (!lease_extend(db, job_id, secret, clock_now_ms() + lease_length_ms(config)))
        return error_set(err, ERR_CONFLICT, "the lease is gone");
    *stop =
        db_int(db, "SELECT h.state <> 'running' FROM jobs j JOIN hunts h ON h.id = j.hunt_id WHERE j.id = ?",
               job_id);
    return 0;
}
