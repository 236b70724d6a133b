#include "daemon/fleet/scheduler/results.h"

#include "core/signature/redact.h"
#include "daemon/fleet/scheduler/findings.h"
#include "daemon/fleet/scheduler/outputs.h"
#include "daemon/fleet/scheduler/workers.h"
#include "daemon/hunts/observations.h"

enum { MAX_FAULTS = 20, MAX_LOCAL_FAULTS = 3, MAX_MESSAGE_CHARS = 4000 };

/* A result on its way into the database. */
struct receipt {
    struct leased_job job;
    struct job_result result; /* as it was sent, except that the daemon may change its status */
    char *message;            /* the result's, with no secrets */
    struct runs runs;
    char *refusal; /* the line in which the runtime refused a stress setting, or NULL */
};

static bool is_fault(const struct job_result *result)
{
    return result->status == JOB_HOST_FAULT || result->status == JOB_REFUSED;
}

/* A fault of the host ends a job, but does not spoil the runs before it. */
static bool has_sound_runs(const struct job_result *result)
{
    return result->status == JOB_DONE || result->status == JOB_HOST_FAULT;
}

/* False if there is no such lease, as when the job already has a result. Free job->storage either way. */
static bool read_job(struct leased_job *job, struct db *db, int64_t id, const char *secret)
{
    struct db_result *row = db_query(
        db,
        "SELECT j.kind = 'build', j.commit_id, j.build_key, j.faults, j.message -> 'stress', l.worker, l.host,"
        " h.id, h.project_id, h.platform, h.goal, h.origin, h.cluster_id,"
        " json_remove(h.spec, '$.source', '$.profile'), h.spec -> '$.profile.runtime'"
        " FROM leases l JOIN jobs j ON j.id = l.job_id JOIN hunts h ON h.id = j.hunt_id"
        " WHERE l.secret = ? AND j.id = ?",
        secret, id);
    *job = (struct leased_job){.id = id, .storage = row};
    return db_next(row, &job->is_build, &job->commit, &job->build_key, &job->faults, &job->stress,
                   &job->worker, &job->host, &job->hunt_id, &job->project_id, &job->platform,
                   DB_ENUM(&job->goal, hunt_goal_names), DB_ENUM(&job->origin, hunt_origin_names),
                   &job->cluster_id, &job->spec, &job->runtime);
}

static double setup_seconds(const struct job_result *result)
{
    return MAX(0, result->build_seconds + result->prepare_seconds);
}

static void charge(struct db *db, const struct receipt *receipt)
{
    double seconds = setup_seconds(&receipt->result) + MAX(0, receipt->runs.seconds);
    hunt_charge(db, receipt->job.hunt_id, seconds, receipt->runs.total, receipt->result.built);
    if (receipt->job.origin != ORIGIN_LOCAL)
        db_exec(db,
                "INSERT INTO spending (project_id, day, seconds) VALUES (?1, unixepoch() / 86400, ?2)"
                " ON CONFLICT DO UPDATE SET seconds = seconds + ?2",
                receipt->job.project_id, seconds);
}

static struct observation observation_of(const struct receipt *receipt, const struct hunt_spec *spec)
{
    const struct runs *runs = &receipt->runs;
    const struct job_result *result = &receipt->result;
    struct observation observation = {
        .job_id = receipt->job.id,
        .worker = receipt->job.worker,
        .host = receipt->job.host,
        .concurrency = result->concurrency,
        .status = runs->no_test_ran || result->status == JOB_ABSENT ? TRIAL_ABSENT
                  : has_sound_runs(result)                          ? TRIAL_RAN
                                                                    : TRIAL_UNTESTABLE,
        .message = runs->no_test_ran ? runs->no_test_ran : receipt->message,
        .runs = runs->total,
        .passes = runs->passes,
        .matches = spec->match ? 0 : -1,
        .run_seconds = MAX(0, runs->seconds),
        .setup_seconds = setup_seconds(result),
        .built = result->built,
        .refused = receipt->refusal,
    };
    ARRAY_EACH (struct failed_run, run, runs->failed)
        observation.matches += run->matches;
    return observation;
}

/* What was wrong with a build is the result of every job that waited for it, but its cost counts once. */
static void fail_waiting_jobs(struct db *db, const struct leased_job *build, struct observation observation)
{
    struct db_result *waiting =
        db_query(db, "SELECT id, hunt_id FROM jobs WHERE fetches AND build_key = ? AND commit_id = ?",
                 build->build_key, build->commit);
    observation.setup_seconds = 0;
    observation.built = false;
    for (int64_t hunt_id; db_next(waiting, &observation.job_id, &hunt_id);) {
        observation_add(db, &observation);
        jobs_delete(db, observation.job_id);
        hunt_replan(db, hunt_id);
    }
    db_result_free(waiting);
}

static void store_measurement(struct db *db, struct store *store, const struct receipt *receipt)
{
    const struct leased_job *job = &receipt->job;
    const struct job_result *result = &receipt->result;
    struct hunt_spec spec = hunt_spec_decode(json_incref(job->spec));
    struct observation observation = observation_of(receipt, &spec);
    if (receipt->runs.total || !result->stopped) {
        int64_t observation_id = observation_add(db, &observation);
        findings_store_failures(db, job, &spec, &receipt->runs, observation_id);
        findings_store_files(db, job, result, observation_id);
    }
    if (result->outputs.upload && !is_fault(result))
        outputs_record(db, store, job->project_id, job->build_key, job->commit, &result->outputs);
    else if (result->status != JOB_DONE && job->is_build)
        fail_waiting_jobs(db, job, observation);
    jobs_delete(db, job->id);
    workers_note_fault(db, job->worker, job->project_id, is_fault(result) ? receipt->message : NULL);
    hunt_spec_clear(&spec);
}

/* A fault says nothing about the commit, so the job waits for another try. */
static void store_fault(struct db *db, struct store *store, const struct receipt *receipt)
{
    const struct leased_job *job = &receipt->job;
    bool local = job->origin == ORIGIN_LOCAL;
    workers_note_fault(db, job->worker, job->project_id, receipt->message);
    outputs_forget_lost(db, store, job->build_key, job->commit);
    lease_fail(db, job->id, receipt->result.lease);
    if (job->faults + 1 < (local ? MAX_LOCAL_FAULTS : MAX_FAULTS))
        return;
    char *note = g_strdup_printf("%s could not do a job: %s", job->worker, receipt->message);
    hunt_end(db, job->hunt_id, HUNT_FAILED, local ? receipt->message : note);
    g_free(note);
}

/* A runtime refuses a setting every time, so an earlier pass shows that the words came from something else. */
static bool has_passed_before(struct db *db, const struct leased_job *job)
{
    return db_int(
        db,
        "SELECT 1 FROM jobs j JOIN observations o ON o.hunt_id = j.hunt_id WHERE j.id = ? AND o.host = ?"
        " AND o.commit_id IS j.commit_id AND o.passes > 0"
        " AND json_remove(o.probe -> 'variant', '$.seed', '$.apart')"
        "  = json_remove(j.probe -> 'variant', '$.seed', '$.apart')",
        job->id, job->host);
}

/* Makes the job untestable, so that the planner asks no more of its settings. Its runs still cost their time. */
static void apply_refusal(struct db *db, struct receipt *receipt)
{
    if (has_passed_before(db, &receipt->job)) {
        g_clear_pointer(&receipt->refusal, g_free);
        return;
    }
    double seconds = receipt->runs.seconds;
    runs_clear(&receipt->runs);
    runs_init(&receipt->runs);
    receipt->runs.seconds = seconds;
    receipt->result.status = JOB_UNTESTABLE;
    g_free(receipt->message);
    receipt->message = g_strconcat("the runtime refuses a stress setting: ", receipt->refusal, NULL);
}

/* The job is read again, since another result may have come while this one's output was scanned. */
static int store_receipt(bool *counted, struct app *app, int64_t job_id, struct receipt *receipt,
                         struct error *err)
{
    struct db *db = store_write(app->store);
    *counted = read_job(&receipt->job, db, job_id, receipt->result.lease);
    if (*counted) {
        workers_set_builds(db, receipt->job.worker, receipt->result.builds);
        if (receipt->refusal)
            apply_refusal(db, receipt);
        charge(db, receipt);
        if (is_fault(&receipt->result) && !receipt->runs.total)
            store_fault(db, app->store, receipt);
        else
            store_measurement(db, app->store, receipt);
    }
    db_result_free(receipt->job.storage);
    return store_end(app->store, db, 0, err);
}

/* Keeps the end of a long message, since that is where a build says what went wrong. */
static char *clean_message(const char *message, const struct config *config)
{
    char *clean = redact_with_known(message ? message : "", secrets_known(&config->command_secrets));
    glong length = g_utf8_strlen(clean, -1);
    char *end = g_utf8_substring(clean, MAX(0, length - MAX_MESSAGE_CHARS), length);
    g_free(clean);
    return end;
}

/* A build or a test may print the secrets that its own commands gave it. */
static json_t *without_secrets(const json_t *body, const json_t *spec)
{
    struct secrets secrets;
    secrets_init(&secrets);
    secrets_find(&secrets, spec);
    json_t *clean = secrets_mask(&secrets, body);
    secrets_clear(&secrets);
    return clean;
}

int result_accept(bool *counted, struct app *app, const struct config *config, int64_t job_id,
                  const json_t *body, struct error *err)
{
    struct receipt receipt = {.result = job_result_decode(body)};
    struct job_result *result = &receipt.result;
    if (result->status == JOB_UNKNOWN)
        return error_set(err, ERR_INPUT, "unknown status '%s'", json_get_text(body, "status", ""));
    const struct rules *rules;
    if (config_rules(&rules, config, err) < 0)
        return -1;
    struct db *db = store_read(app->store);
    struct leased_job job;
    bool found = read_job(&job, db, job_id, result->lease);
    int rc = store_end(app->store, db, 0, err);
    *counted = false;
    if (rc < 0 || !found) {
        db_result_free(job.storage);
        return rc;
    }

    json_t *masked_body = without_secrets(body, job.spec);
    struct job_result masked = job_result_decode(masked_body);
    if (json_is_object(json_object_get(body, "outputs")) &&
        outputs_receive(app->store, &result->outputs, err) < 0) {
        result->status = JOB_HOST_FAULT;
        masked.message = err->message;
    }
    receipt.message = clean_message(masked.message, config);
    struct hunt_spec spec = hunt_spec_decode(json_incref(job.spec));
    runs_init(&receipt.runs);
    if (has_sound_runs(result))
        runs_read(&receipt.runs, &masked, &spec, rules);
    char *refusal = result->status == JOB_DONE ? runs_find_refusal(&masked, job.stress, job.runtime) : NULL;
    receipt.refusal = refusal ? clean_message(refusal, config) : NULL;

    rc = store_receipt(counted, app, job_id, &receipt, err);
    waker_signal(&app->hunts_changed, NULL);
    runs_clear(&receipt.runs);
    g_free(refusal);
    g_free(receipt.refusal);
    g_free(receipt.message);
    hunt_spec_clear(&spec);
    json_decref(masked_body);
    db_result_free(job.storage);
    return rc;
}
