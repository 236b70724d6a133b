#include "daemon/fleet/scheduler/jobs.h"

#include "daemon/common/app/clock.h"
#include "daemon/fleet/scheduler/fleet.h"
#include "daemon/fleet/scheduler/probe.h"
#include "daemon/fleet/scheduler/queue.h"
#include "daemon/hunts/hunts.h"
#include "daemon/hunts/recipe.h"

/* How long a job is kept for an idle host that has its build. */
enum { PREFERENCE_MS = 500 };
/* Short jobs keep progress fresh, and lose little with a worker. */
static const double MAX_JOB_S = 30, MAX_LOCAL_JOB_S = 2;

json_t *job_needs(const json_t *hunt, bool for_build)
{
    bool fetches = json_get_bool(hunt, "has_outputs");
    if (for_build && !fetches)
        return NULL;
    const char *platform = json_get_text(hunt, "platform", "");
    return json_pack("{s:s,s:O?,s:O?,s:b,s:s,s:I}", "platform",
                     for_build ? json_get_text(hunt, "build_on", platform) : platform, "emulated",
                     for_build ? NULL : json_object_get(hunt, "emulated"), "labels",
                     for_build ? NULL : json_object_get(hunt, "labels"), "builds", for_build || !fetches,
                     "project", json_get_text(hunt, "project", ""), "local_hunt",
                     (json_int_t)(json_get_bool(hunt, "local") ? json_get_int(hunt, "id", 0) : 0));
}

char *job_build_key(const json_t *hunt, const json_t *spec, const json_t *recipe)
{
    json_t *build = json_copy(json_object_get(recipe, "build"));
    json_object_del(build, "timeout_s");
    json_t *shape = json_pack("[s,O,o,O?]", json_get_text(hunt, "platform", ""),
                              json_object_get(recipe, "source"), build, json_object_get(spec, "environment"));
    char *key = json_digest(shape);
    json_decref(shape);
    return key;
}

void jobs_replan_stranded(struct db *db)
{
    json_t *pinned = db_rows(db, "SELECT id, hunt_id, needs AS \"needs:json\" FROM jobs"
                                 " WHERE lease IS NULL AND " JOB_NAMES_HOST);
    JSON_EACH (job, pinned) {
        if (fleet_has_sound_worker(db, json_object_get(job, "needs")))
            continue;
        jobs_delete(db, json_get_int(job, "id", 0));
        hunt_replan(db, json_get_int(job, "hunt_id", 0));
    }
    json_decref(pinned);
    /* A build serves all who wait for it, but goes with the hunt that asked first. */
    struct db_result *waiting =
        db_query(db, "SELECT DISTINCT hunt_id FROM jobs WHERE lease IS NULL AND " JOB_LACKS_BUILD);
    for (int64_t hunt_id; db_next(waiting, &hunt_id);)
        hunt_replan(db, hunt_id);
    db_result_free(waiting);
}

/* Puts the value that a variable already has in the place of {inherited}. */
static void add_isolation(json_t *env, json_t *isolation)
{
    const char *name;
    json_t *value;
    json_object_foreach (isolation, name, value) {
        GString *text = g_string_new(json_string_value(value));
        bool is_unset = json_is_null(json_object_get(env, name));
        g_string_replace(text, "{inherited}", json_get_text(env, name, is_unset ? "" : "{inherited}"), 1);
        json_object_set_new(env, name, json_text(text->str));
        g_string_free(text, TRUE);
    }
}

static json_t *make_message(const struct search *search, const json_t *hunt, const struct plan_probe *probe)
{
    json_t *message = recipe_for(search->spec, &probe->variant);
    char *key = job_build_key(hunt, search->spec, message);
    const char *commit = search->history.ids[probe->commit];
    double longest_s = json_get_bool(hunt, "local") ? MAX_LOCAL_JOB_S : MAX_JOB_S;
    json_object_set_new(json_object_get(message, "build"), "key", json_string(key));
    if (commit)
        json_object_set_new(json_object_get(message, "source"), "commit", json_string(commit));
    add_isolation(json_object_get(json_object_get(message, "test"), "env"),
                  json_object_get(search->spec, "isolation"));
    json_object_update_new(message,
                           json_pack("{s:I,s:b,s:b,s:f}", "runs", (json_int_t)probe->runs, "stop_at_failure",
                                     probe->stop_at_failure, "alone", probe->alone, "max_seconds",
                                     CLAMP(json_get_real(hunt, "seconds_left", 0), 0.001, longest_s)));
    g_free(key);
    return message;
}

static bool has_filled_host(struct db *db, int64_t hunt_id, const char *host)
{
    return db_int(db,
                  "SELECT count(*) >= (SELECT sum(slots) FROM workers WHERE host = ?2) FROM jobs"
                  " WHERE hunt_id = ?1 AND needs ->> 'host' = ?2",
                  hunt_id, host);
}

/* The host of every trial, or PLAN_NONE. */
static int sole_host(const struct search *search)
{
    const struct plan_trial *trials = (const struct plan_trial *)search->trials->data;
    for (guint i = 1; i < search->trials->len; i++)
        if (trials[i].probe.host != trials[0].probe.host)
            return PLAN_NONE;
    return search->trials->len ? trials[0].probe.host : PLAN_NONE;
}

/* The host with the build could take every job, and never meet a failure that others show. So while nothing
 * has failed there, one job goes elsewhere. */
static bool send_elsewhere(json_t *needs, struct db *db, const struct search *search)
{
    const char *host = search_host_name(search, sole_host(search));
    if (!host || db_int(db, "SELECT 1 FROM jobs WHERE hunt_id = ? AND " JOB_NAMES_HOST, search->hunt_id))
        return false;
    json_object_set_new(needs, "other_than", json_string(host));
    if (fleet_has_sound_worker(db, needs))
        return true;
    json_object_del(needs, "other_than");
    return false;
}

/* Gives the host that has first call on the job, or NULL; free it with g_free().
 *
 * The planner names hosts only to compare the failing one with the others, so of those, whichever is free will
 * do. They also get what the failing one has no slot for, or a whole hunt would queue for one machine. */
static char *place_job(json_t *needs, struct db *db, const struct search *search,
                       const struct plan_probe *probe, const char *build_key)
{
    int failing = search_failing_host(search);
    if (failing == PLAN_NONE && send_elsewhere(needs, db, search))
        return NULL;
    if (probe->host == PLAN_NONE || failing == PLAN_NONE)
        return fleet_host_with_build(db, build_key, search->history.ids[probe->commit]);
    const char *host = search_host_name(search, failing);
    json_object_set_new(needs, "other_than", json_string(host));
    if (probe->host != failing ||
        (has_filled_host(db, search->hunt_id, host) && fleet_has_sound_worker(db, needs)))
        return NULL;
    json_object_del(needs, "other_than");
    json_object_set_new(needs, "host", json_string(host));
    return g_strdup(host);
}

void job_queue(struct db *db, const struct search *search, const json_t *hunt, const struct plan_probe *probe)
{
    const char *commit = search->history.ids[probe->commit];
    const char *host = search_host_name(search, probe->host);
    json_t *message = make_message(search, hunt, probe);
    json_t *stored = probe_to_json(probe, json_object_get(search->spec, "profile"), host);
    json_t *needs = job_needs(hunt, false);
    const char *key = json_get_text(json_object_get(message, "build"), "key", NULL);
    char *preferred = place_job(needs, db, search, probe, key);
    int64_t shared_ms = json_object_get(needs, "host") ? INT64_MAX
                        : preferred                    ? clock_now_ms() + PREFERENCE_MS
                                                       : 0;
    jobs_add(db, &(struct queued_job){search->hunt_id, commit, key, job_needs_decode(needs), stored,
                                      json_get_bool(hunt, "has_outputs"), preferred, shared_ms, message});
    g_free(preferred);
    json_decref(needs);
    json_decref(stored);
    json_decref(message);
}

void jobs_queue_builds(struct db *db, const json_t *hunt)
{
    json_t *needs = job_needs(hunt, true);
    if (!needs)
        return;
    struct job_needs typed = job_needs_decode(needs);
    jobs_add_builds(db, json_get_int(hunt, "id", 0), &typed);
    json_decref(needs);
}
