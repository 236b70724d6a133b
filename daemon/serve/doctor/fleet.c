/* Checks that the fleet can serve a project's jobs, and that its workers and pools are sound. */
#include <inttypes.h>
#include <string.h>

#include "core/plural.h"
#include "daemon/fleet/scheduler/overview.h"
#include "daemon/fleet/scheduler/workers.h"
#include "daemon/serve/doctor/doctor.h"
#include "worker/workspace/workspace.h"

/* The options with which a worker would fit. Free with g_free(). */
static char *describe_needs(const struct job_needs *needs)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "--platform %s", needs->platform);
    JSON_EACH (label, needs->labels)
        g_string_append_printf(text, " --label %s", json_string_value(label));
    return g_string_free(text, FALSE);
}

static void check_needs(struct examination *exam, struct db *db, const json_t *stored)
{
    struct job_needs needs = job_needs_decode(stored);
    struct fleet_survey survey = fleet_survey(db, &needs);
    int64_t slots = survey.slots;
    const char *platform = needs.platform;
    const char *work = needs.builds ? "builds" : "runs tests";
    char *options = describe_needs(&needs);
    char *mend = g_strdup_printf("Start `heisen-worker %s`, or configure a pool that does.", options);
    if (slots)
        examination_add(exam, FINDING_OK, NULL, "the fleet %s on %s, in %" PRId64 " slot%s", work, platform,
                        slots, plural(slots));
    else
        examination_add(exam, FINDING_PROBLEM, mend, "no worker or pool %s on %s", work, platform);
    g_free(mend);
    g_free(options);
    fleet_survey_clear(&survey);
}

int doctor_check_workers(struct examination *exam, struct error *err)
{
    if (!json_object_size(exam->needs))
        return 0;
    struct db *db = store_read(exam->app->store);
    const char *key;
    json_t *needs;
    if (exam->has_daemon)
        json_object_foreach (exam->needs, key, needs)
            check_needs(exam, db, needs);
    else
        examination_add(exam, FINDING_OK, NULL,
                        "no daemon is running, so `heisen hunt` uses this machine alone");
    return store_end(exam->app->store, db, 0, err);
}

static bool requires_sandbox(const struct pool *pool)
{
    const json_t *settings = pool_settings(pool, json_string_value(json_array_get(pool->platforms, 0)));
    return strstr(json_get_text(settings, "worker_options", ""), "--require-sandbox");
}

int doctor_check_sandbox(struct examination *exam, struct error *err)
{
    bool runs_here = !exam->has_daemon, is_required = false;
    ARRAY_EACH (const struct pool, pool, exam->config->pools) {
        runs_here |= !pool->stop;
        is_required |= !pool->stop && exam->has_daemon && requires_sandbox(pool);
    }
    if (!runs_here)
        return 0;
    struct error why;
    enum isolation isolation = workspace_probe(exam->config->cache, &why);
    if (isolation == ISOLATION_OVERLAYS)
        examination_add(exam, FINDING_OK, NULL, "builds and tests on this machine run in a sandbox");
    else if (isolation == ISOLATION_SANDBOX)
        examination_add(
            exam, FINDING_NOTE, "Overlays need Linux 5.11, and a cache on a local disk.",
            "the sandbox has no overlays, so builds are copied, and runs that write in them take turns: %s",
            why.message);
    else
        examination_add(
            exam, is_required ? FINDING_PROBLEM : FINDING_NOTE,
            "Install bubblewrap and allow user namespaces, or start a worker as another user. To let a "
            "daemon's tests run beside its secrets, set 'pools: {local: {use: local}}'.",
            "there is no sandbox, without which the default pool runs no tests: %s", why.message);
    return 0;
}

int doctor_check_fleet(struct examination *exam, struct error *err)
{
    if (!exam->has_daemon)
        return 0;
    struct db *db = store_read(exam->app->store);
    json_t *fleet = overview_of_fleet(db, exam->name);
    JSON_EACH (worker, json_object_get(fleet, "workers")) {
        const char *fault = json_get_text(worker, "fault", NULL);
        if (fault)
            examination_add(exam, FINDING_PROBLEM,
                            "Mend its host; the worker is given jobs again by itself, less and less often.",
                            "the worker %s on %s cannot do its jobs: %s", json_get_text(worker, "name", ""),
                            json_get_text(worker, "host", ""), fault);
    }
    JSON_EACH (pool, json_object_get(fleet, "pools")) {
        const char *problem = json_get_text(pool, "problem", NULL);
        if (problem)
            examination_add(exam, FINDING_PROBLEM,
                            "Run its 'start' by hand as the daemon's user, and check that the worker can "
                            "reach the daemon.",
                            "the pool %s starts no workers for %s: %s", json_get_text(pool, "name", ""),
                            json_get_text(pool, "platform", ""), problem);
    }
    json_decref(fleet);
    return store_end(exam->app->store, db, 0, err);
}
