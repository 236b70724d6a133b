#include "daemon/fleet/scheduler/workers.h"

#include "base/platform.h"
#include "base/protocol.h"
#include "daemon/common/app/clock.h"

enum { FIRST_REST_MS = 250, MAX_REST_DOUBLINGS = 8, SAMPLE_HOSTS = 8 };

/* The worker w met no fault in its last job for the project whose name is ?1. */
#define IS_SOUND                                                   \
    "NOT EXISTS (SELECT 1 FROM worker_rests WHERE worker = w.name" \
    " AND project_id = (SELECT id FROM projects WHERE name = ?1))"

const struct field worker_offer_fields[] =
    FIELDS(struct worker_offer, platforms, labels, can_build, project, local_hunt);

bool offer_serves(struct offered_platform *out, const struct worker_offer *offer,
                  const struct job_needs *needs)
{
    if (offer->local_hunt != needs->local_hunt || (needs->builds && !offer->can_build) ||
        (offer->project && g_strcmp0(offer->project, needs->project) != 0))
        return false;
    JSON_EACH (label, needs->labels)
        if (!json_has_text(offer->labels, json_string_value(label)))
            return false;
    JSON_EACH (platform, offer->platforms) {
        *out = (struct offered_platform){""};
        record_decode(out, offered_platform_fields, platform);
        if (platform_serves(out->name, needs->platform) &&
            (!needs->fixes_emulation || needs->emulated == out->emulated))
            return true;
    }
    return false;
}

bool offer_fits(const json_t *stored, const struct job_needs *needs)
{
    struct worker_offer offer = {0};
    record_decode(&offer, worker_offer_fields, stored);
    return offer_serves(&(struct offered_platform){0}, &offer, needs);
}

static void survey_workers(struct fleet_survey *survey, struct db *db, const struct job_needs *needs)
{
    struct db_result *offers = db_query(db, "SELECT offer, offer, slots FROM offers");
    const char *text;
    const json_t *offer;
    for (int64_t slots; db_next(offers, &text, &offer, &slots);) {
        if (!offer_fits(offer, needs))
            continue;
        survey->slots += slots;
        struct db_result *hosts =
            db_query(db, "SELECT DISTINCT host FROM workers w WHERE " IS_SOUND " AND offer = ?2 LIMIT ?3",
                     needs->project, text, SAMPLE_HOSTS);
        for (const char *host; db_next(hosts, &host);)
            if (!g_ptr_array_find_with_equal_func(survey->hosts, host, g_str_equal, NULL))
                g_ptr_array_add(survey->hosts, g_strdup(host));
        db_result_free(hosts);
    }
    db_result_free(offers);
}

/* Adds the slots of workers that are not there yet. */
static void survey_pools(struct fleet_survey *survey, struct db *db, const struct job_needs *needs)
{
    struct db_result *pools = db_query(
        db,
        "SELECT offer, slots * max(0, most_workers - (SELECT count(*) FROM pool_workers w"
        "  WHERE w.pool = p.name AND w.platform = p.platform AND w.name IN (SELECT name FROM workers))),"
        " iif(retry_ms > ?, 'the pool ' || name || ' is backing off: ' || problem, NULL) FROM pools p",
        clock_now_ms());
    const json_t *offer;
    const char *problem;
    for (int64_t slots; db_next(pools, &offer, &slots, &problem);) {
        if (!offer_fits(offer, needs))
            continue;
        if (problem) {
            g_free(survey->problem);
            survey->problem = g_strdup(problem);
        } else {
            survey->slots += slots;
        }
    }
    db_result_free(pools);
}

struct fleet_survey fleet_survey(struct db *db, const struct job_needs *needs)
{
    struct fleet_survey survey = {.hosts = g_ptr_array_new_with_free_func(g_free)};
    survey_workers(&survey, db, needs);
    survey_pools(&survey, db, needs);
    return survey;
}

void fleet_survey_clear(struct fleet_survey *survey)
{
    g_ptr_array_unref(survey->hosts);
    g_free(survey->problem);
}

bool fleet_has_sound_worker(struct db *db, const struct job_needs *needs)
{
    struct db_result *offers =
        needs->host
            ? db_query(db, "SELECT DISTINCT offer FROM workers w WHERE " IS_SOUND " AND host = ?2",
                       needs->project, needs->host)
            : db_query(db,
                       "SELECT offer FROM offers o WHERE EXISTS"
                       " (SELECT 1 FROM workers w WHERE offer = o.offer AND " IS_SOUND " AND host IS NOT ?2)",
                       needs->project, needs->other_than);
    bool found = false;
    for (const json_t *offer; !found && db_next(offers, &offer);)
        found = offer_fits(offer, needs);
    db_result_free(offers);
    return found;
}

char *fleet_host_with_build(struct db *db, const char *build_key, const char *commit)
{
    return db_text(
        db,
        "SELECT w.host FROM worker_builds b JOIN workers w ON w.name = b.worker"
        " WHERE b.build_key = ? AND b.commit_id = ? AND w.faults = 0 AND w.slots > " WORKER_BUSY_SLOTS
        " + (SELECT count(*) FROM jobs INDEXED BY jobs_waiting_by_host"
        " WHERE lease IS NULL AND preferred_host = w.host)"
        " ORDER BY w.seen_ms LIMIT 1",
        build_key, commit);
}

void workers_register(struct db *db, const struct lease_request *request, const json_t *offer)
{
    if (!db_exec(db, "UPDATE workers SET seen_ms = ? WHERE name = ? AND host = ? AND slots = ? AND offer = ?",
                 clock_now_ms(), request->worker, request->host, request->slots, offer))
        db_exec(db,
                "INSERT INTO workers (name, host, slots, offer, seen_ms) VALUES (?1, ?2, ?3, ?4, ?5)"
                " ON CONFLICT DO UPDATE SET host = ?2, slots = ?3, offer = ?4, seen_ms = ?5",
                request->worker, request->host, request->slots, offer, clock_now_ms());
    workers_set_builds(db, request->worker, request->builds);
}

void workers_set_builds(struct db *db, const char *worker, const json_t *builds)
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

void workers_mark_seen(struct db *db, const char *secret)
{
    db_exec(db, "UPDATE workers SET seen_ms = ? WHERE name = (SELECT worker FROM leases WHERE secret = ?)",
            clock_now_ms(), secret);
}

void workers_mark_busy_seen(struct db *db)
{
    db_exec(db, "UPDATE workers AS w SET seen_ms = ? WHERE " WORKER_BUSY_SLOTS " > 0", clock_now_ms());
}

void workers_note_fault(struct db *db, const char *worker, int64_t project_id, const char *fault)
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

bool workers_is_at_fault(struct db *db, const char *worker, const char *project)
{
    return db_int(db,
                  "SELECT 1 FROM worker_rests r JOIN projects p ON p.id = r.project_id"
                  " WHERE r.worker = ?1 AND coalesce(?2, p.name) = p.name",
                  worker, project);
}

void workers_remove(struct db *db, const char *worker)
{
    leases_release_worker(db, worker);
    db_exec(db, "DELETE FROM workers WHERE name = ?", worker);
}

void workers_remove_silent(struct db *db, int64_t lease_ms)
{
    /* An idle worker calls once for each long poll, and a busy one several times for each lease. */
    struct db_result *silent = db_query(db, "SELECT name FROM workers WHERE seen_ms < ?",
                                        clock_now_ms() - lease_ms - PROTOCOL_MAX_WAIT_MS);
    for (const char *worker; db_next(silent, &worker);)
        workers_remove(db, worker);
    db_result_free(silent);
}
