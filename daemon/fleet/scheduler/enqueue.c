#include "daemon/fleet/scheduler/enqueue.h"

#include <inttypes.h>

#include "daemon/common/app/clock.h"
#include "daemon/fleet/scheduler/aliases.h"
#include "daemon/fleet/scheduler/places.h"
#include "daemon/fleet/scheduler/probe.h"
#include "daemon/fleet/scheduler/workers.h"

/* How long a job is kept for an idle host that has its build. */
enum { PREFERENCE_MS = 500 };
/* Short jobs keep progress fresh, and lose little when a worker dies. */
static const double MAX_JOB_S = 30, MAX_LOCAL_JOB_S = 2;

struct job_needs needs_to_build(const struct hunt *hunt)
{
    return (struct job_needs){.platform = hunt->build_on ? hunt->build_on : hunt->platform,
                              .builds = true,
                              .project = hunt->project,
                              .local_hunt = hunt->origin == ORIGIN_LOCAL ? hunt->id : 0};
}

struct job_needs needs_to_run(const struct hunt *hunt)
{
    return (struct job_needs){.platform = hunt->platform,
                              .fixes_emulation = hunt->emulation_chosen,
                              .emulated = hunt->emulated,
                              .labels = hunt->labels,
                              .builds = !hunt->has_outputs,
                              .project = hunt->project,
                              .local_hunt = hunt->origin == ORIGIN_LOCAL ? hunt->id : 0};
}

char *build_key_of(const struct hunt *hunt, const struct hunt_spec *spec, const struct recipe *recipe)
{
    struct job_build build = recipe->build;
    build.timeout_s = 0;
    json_t *shape = json_pack("[s,o,o,s?]", hunt->platform, record_encode(&recipe->source, job_source_fields),
                              record_encode(&build, job_build_fields), spec->environment);
    char *key = json_digest(shape);
    json_decref(shape);
    return key;
}

/* Puts the value that a variable already has in the place of {inherited}. */
static void add_isolation(json_t *env, json_t *isolation)
{
    const char *name;
    json_t *value;
    json_object_foreach (isolation, name, value) {
        GString *text = g_string_new(json_string_value(value));
        const json_t *own = json_object_get(env, name);
        if (json_is_string(own) || json_is_null(own))
            g_string_replace(text, "{inherited}", json_is_null(own) ? "" : json_string_value(own), 1);
        json_object_set_new(env, name, json_text(text->str));
        g_string_free(text, TRUE);
    }
}

static json_t *make_message(const struct hunt *hunt, const struct plan_probe *probe,
                            const struct recipe *recipe, const struct queued_job *queued)
{
    double longest_s = hunt->origin == ORIGIN_LOCAL ? MAX_LOCAL_JOB_S : MAX_JOB_S;
    struct job job = {
        .source = recipe->source,
        .build = recipe->build,
        .test = recipe->test,
        .scenario = recipe->scenario,
        .stress = recipe->stress,
        .runs = probe->runs,
        .stop_at_failure = probe->stop_at_failure,
        .alone = probe->alone,
        .max_seconds = CLAMP(hunt->budget_seconds - hunt->seconds, 0.001, longest_s),
    };
    job.source.commit = queued->commit;
    job.build.key = queued->build_key;
    json_t *message = record_encode(&job, job_fields);
    json_object_del(message, "emulated"); /* The lease adds it. */
    return message;
}

static bool has_filled_host(struct db *db, int64_t hunt_id, const char *host)
{
    return db_int(db,
                  "SELECT count(*) >= (SELECT sum(slots) FROM workers WHERE host = ?2) FROM jobs"
                  " WHERE hunt_id = ?1 AND needs ->> 'host' = ?2",
                  hunt_id, host);
}

static bool has_other_host(struct db *db, struct job_needs needs, const char *host)
{
    needs.other_than = host;
    return fleet_has_sound_worker(db, &needs);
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

/* Says in needs where the job must or must not run, if that matters. */
static void restrict_hosts(struct job_needs *needs, struct db *db, const struct search *search,
                           const struct plan_probe *probe)
{
    int failing = search_failing_host(search);
    if (probe->round.number) {
        needs->host = search_host_name(search, probe->host);
    } else if (failing == PLAN_NONE) {
        /* The host with the build could take every job, and never meet a failure that others show. So while
         * nothing has failed there, one job goes elsewhere. */
        const char *host = search_host_name(search, sole_host(search));
        if (host &&
            !db_int(db, "SELECT 1 FROM jobs WHERE hunt_id = ? AND " JOB_NAMES_HOST, search->hunt_id) &&
            has_other_host(db, *needs, host))
            needs->other_than = host;
    } else if (probe->host != PLAN_NONE) {
        /* The planner names hosts only to compare the failing one with the others, so any other will do. They also
         * get what the failing one has no slot for, or a whole hunt would queue for one machine. */
        const char *host = search_host_name(search, failing);
        if (probe->host != failing ||
            (has_filled_host(db, search->hunt_id, host) && has_other_host(db, *needs, host)))
            needs->other_than = host;
        else
            needs->host = host;
    }
}

/* Only a search for a commit takes an incremental build, since a proof checks its answer. Returns the maker, or NULL;
 * free it with g_free(). */
static char *ask_for_clean(struct job_build *build, char **key, const struct hunt *hunt, int generation)
{
    bool searches = hunt->goal == GOAL_CULPRIT || hunt->goal == GOAL_FIX;
    char *maker =
        searches ? g_strdup_printf("%" PRId64 ".%" PRId64 ".%d", hunt->id, hunt->seed, MAX(generation, 1))
                 : NULL;
    build->maker = maker;
    build->clean = !searches || generation > 0;
    /* The daemon knows packed outputs by their key alone. */
    if (build->clean && hunt->has_outputs) {
        json_t *parts = json_pack("[s,s?]", *key, maker);
        g_free(*key);
        *key = json_digest(parts);
        json_decref(parts);
    }
    return maker;
}

void enqueue_probe(struct db *db, const struct search *search, const struct hunt *hunt,
                   const struct plan_probe *probe)
{
    struct job_setup setup = places_setup(search, probe->commit, &probe->variant);
    struct recipe recipe = recipe_make(&search->spec, &setup);
    places_guide(recipe.test.host, db, search, hunt, probe);
    add_isolation(recipe.test.env, search->spec.isolation);
    char *key = build_key_of(hunt, &search->spec, &recipe), *has_build = NULL;
    char *maker = ask_for_clean(&recipe.build, &key, hunt, probe->generation);
    struct queued_job job = {hunt->id, setup.commit, key, needs_to_run(hunt), .fetches = hunt->has_outputs};

    restrict_hosts(&job.needs, db, search, probe);
    if (job.needs.host) {
        job.preferred_host = job.needs.host;
        job.shared_ms = INT64_MAX;
    } else if (!job.needs.other_than && (has_build = fleet_host_with_build(db, key, setup.commit))) {
        job.preferred_host = has_build;
        job.shared_ms = clock_now_ms() + PREFERENCE_MS;
    }

    job.probe = probe_to_json(probe, &search->spec.profile, search_host_name(search, probe->host));
    if (json_object_size(setup.pins))
        json_object_set(job.probe, "pins", (json_t *)setup.pins);
    aliases_apply(&recipe, job.probe, search, probe->commit);
    job.message = make_message(hunt, probe, &recipe, &job);
    jobs_add(db, &job);
    json_decref(job.message);
    json_decref(job.probe);
    g_free(has_build);
    g_free(maker);
    g_free(key);
    recipe_clear(&recipe);
}

void enqueue_builds(struct db *db, const struct hunt *hunt)
{
    struct job_needs needs = needs_to_build(hunt);
    if (hunt->has_outputs)
        jobs_add_builds(db, hunt->id, &needs);
}
