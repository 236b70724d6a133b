#include "daemon/fleet/scheduler/fleet.h"

#include "base/platform.h"
#include "base/protocol.h"
#include "daemon/common/app/clock.h"
#include "daemon/hunts/jobs.h"

enum { FIRST_REST_MS = 250, MAX_REST_DOUBLINGS = 8, SAMPLE_HOSTS = 8 };

/* The worker w met no fault in its last job for the project whose name is ?1. */
#define IS_SOUND                                                   \
    "NOT EXISTS (SELECT 1 FROM worker_rests WHERE worker = w.name" \
    " AND project_id = (SELECT id FROM projects WHERE name = ?1))"

const json_t *fleet_fit(const json_t *offer, const json_t *needs)
{
    const char *project = json_get_text(offer, "project", NULL);
    if (json_get_int(offer, "local_hunt", 0) != json_get_int(needs, "local_hunt", 0) ||
        (project && g_strcmp0(project, json_get_text(needs, "project", NULL)) != 0) ||
        (json_get_bool(needs, "builds") && !json_get_bool(offer, "can_build")))
        return NULL;
    JSON_EACH (label, json_object_get(needs, "labels"))
        if (!json_has_text(json_object_get(offer, "labels"), json_string_value(label)))
            return NULL;
    const json_t *emulated = json_object_get(needs, "emulated");
    JSON_EACH (platform, json_object_get(offer, "platforms"))
        if (platform_serves(json_get_text(platform, "name", ""), json_get_text(needs, "platform", "")) &&
            (!json_is_boolean(emulated) || json_is_true(emulated) == json_get_bool(platform, "emulated")))
            return platform;
    return NULL;
}

static json_int_t survey_workers(json_t *hosts, struct db *db, const json_t *needs)
{
    json_t *offers = db_rows(db, "SELECT offer AS text, offer AS \"offer:json\", slots FROM offers");
    json_int_t slots = 0;
    JSON_EACH (kind, offers) {
        if (!fleet_fit(json_object_get(kind, "offer"), needs))
            continue;
        slots += json_get_int(kind, "slots", 0);
        json_t *names =
            db_column(db, "SELECT DISTINCT host FROM workers w WHERE " IS_SOUND " AND offer = ?2 LIMIT ?3",
                      json_get_text(needs, "project", NULL), json_get_text(kind, "text", ""), SAMPLE_HOSTS);
        JSON_EACH (name, names)
            json_object_set_new(hosts, json_string_value(name), json_true());
        json_decref(names);
    }
    json_decref(offers);
    return slots;
}

/* The slots of workers that are not there yet. */
static json_int_t survey_pools(json_t *survey, struct db *db, const json_t *needs)
{
    json_t *pools = db_rows(
        db,
        "SELECT offer AS \"offer:json\", slots * max(0, most_workers - (SELECT count(*) FROM pool_workers w"
        "  WHERE w.pool = p.name AND w.platform = p.platform AND w.name IN (SELECT name FROM workers))) AS slots,"
        " iif(retry_ms > ?, 'the pool ' || name || ' is backing off: ' || problem, NULL) AS problem FROM pools p",
        clock_now_ms());
    json_int_t slots = 0;
    JSON_EACH (pool, pools) {
        if (!fleet_fit(json_object_get(pool, "offer"), needs))
            continue;
        if (json_get_text(pool, "problem", NULL))
            json_object_set(survey, "problem", json_object_get(pool, "problem"));
        else
            slots += json_get_int(pool, "slots", 0);
    }
    json_decref(pools);
    return slots;
}

json_t *fleet_survey(struct db *db, const json_t *needs)
{
    json_t *hosts = json_object(), *survey = json_pack("{s:o}", "hosts", hosts);
    json_object_set_new(survey, "slots",
                        json_integer(survey_workers(hosts, db, needs) + survey_pools(survey, db, needs)));
    return survey;
}

bool fleet_has_sound_worker(struct db *db, const json_t *needs)
{
    const char *host = json_get_text(needs, "host", NULL);
    const char *project = json_get_text(needs, "project", NULL);
    json_t *offers = host ? db_column(db,
                                      "SELECT DISTINCT offer AS \"offer:json\" FROM workers w WHERE " IS_SOUND
                                      " AND host = ?2",
                                      project, host)
                          : db_column(db,
                                      "SELECT offer AS \"offer:json\" FROM offers o WHERE EXISTS"
                                      " (SELECT 1 FROM workers w WHERE offer = o.offer AND " IS_SOUND
                                      " AND host IS NOT ?2)",
                                      project, json_get_text(needs, "other_than", NULL));
    bool found = false;
    JSON_EACH (offer, offers)
        found = found || fleet_fit(offer, needs);
    json_decref(offers);
    return found;
}

char *fleet_host_with_build(struct db *db, const char *build_key, const char *commit)
{
    return db_text(
        db,
        "SELECT w.host FROM worker_builds b JOIN workers w ON w.name = b.worker"
        " WHERE b.build_key = ? AND b.commit_id = ? AND w.faults = 0 AND w.slots > " FLEET_BUSY_SLOTS
        " + (SELECT count(*) FROM jobs INDEXED BY jobs_waiting_by_host"
        " WHERE lease IS NULL AND preferred_host = w.host)"
        " ORDER BY w.seen_ms LIMIT 1",
        build_key, commit);
}

void fleet_greet(struct db *db, const char *worker, const char *host, int64_t slots, const json_t *offer)
{
    if (!db_exec(db, "UPDATE workers SET seen_ms = ? WHERE name = ? AND host = ? AND slots = ? AND offer = ?",
                 clock_now_ms(), worker, host, slots, offer))
        db_exec(db,
                "INSERT INTO workers (name, host, slots, offer, seen_ms) VALUES (?1, ?2, ?3, ?4, ?5)"
                " ON CONFLICT DO UPDATE SET host = ?2, slots = ?3, offer = ?4, seen_ms = ?5",
                worker, host, slots, offer, clock_now_ms());
}

void fleet_set_builds(struct db *db, const char *worker, const json_t *builds)
{
    if (!json_is_array(builds))
        return;
    char *digest = json_digest(builds);
    if (db_exec(db, "UPDATE workers SET builds_digest = ?2 WHERE name = ?1 AND builds_digest IS NOT ?2",
                worker, digest)) {
        db_exec(db, "DELETE FROM worker_builds WHERE worker = ?", worker);
        db_exec(db,
                "INSERT OR IGNORE INTO worker_builds (build_key, commit_id, worker)"
                " SELECT value ->> 'key', value ->> 'commit', ? FROM json_each(?) WHERE type = 'object'",
                worker, builds);
    }
    g_free(digest);
}

void fleet_note_fault(struct db *db, const char *worker, int64_t project_id, const char *fault)
{
    if (!fault) {
        db_exec(db, "UPDATE workers SET fault = NULL, faults = 0 WHERE name = ? AND faults > 0", worker);
        db_exec(db, "DELETE FROM worker_rests WHERE worker = ? AND project_id = ?", worker, project_id);
    } else if (db_exec(db, "UPDATE workers SET fault = ?, faults = faults + 1 WHERE name = ?", fault,
                       worker)) {
        db_exec(db,
                "INSERT INTO worker_rests (worker, project_id, faults, until_ms) VALUES (?1, ?2, 1, ?3 + ?4)"
                " ON CONFLICT DO UPDATE SET until_ms = ?3 + (?4 << min(faults, ?5)), faults = faults + 1",
                worker, project_id, clock_now_ms(), FIRST_REST_MS, MAX_REST_DOUBLINGS);
    }
}

bool fleet_is_at_fault(struct db *db, const char *worker, const char *project)
{
    return db_int(db,
                  "SELECT 1 FROM worker_rests r JOIN projects p ON p.id = r.project_id"
                  " WHERE r.worker = ?1 AND coalesce(?2, p.name) = p.name",
                  worker, project);
}

void fleet_remove(struct db *db, const char *worker)
{
    leases_release_worker(db, worker);
    db_exec(db, "DELETE FROM workers WHERE name = ?", worker);
}

json_t *fleet_silent(struct db *db, int64_t lease_ms)
{
    /* An idle worker calls once for each long wait, a busy one several times for each lease. */
    return db_column(db, "SELECT name FROM workers WHERE seen_ms < ?",
                     clock_now_ms() - lease_ms - PROTOCOL_MAX_WAIT_MS);
}
