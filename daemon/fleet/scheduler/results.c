#include "daemon/fleet/scheduler/results.h"

#include <string.h>

#include "base/record.h"
#include "core/signature/redact.h"
#include "daemon/fleet/scheduler/findings.h"
#include "daemon/fleet/scheduler/fleet.h"
#include "daemon/fleet/scheduler/outputs.h"
#include "daemon/fleet/scheduler/refusals.h"
#include "daemon/hunts/hunts.h"
#include "daemon/hunts/jobs.h"
#include "daemon/hunts/observations.h"

enum { MAX_FAULTS = 20, MAX_LOCAL_FAULTS = 3, MAX_MESSAGE_CHARS = 4000 };

struct receipt {
    const json_t *result;
    json_t *job;
    const char *status;
    char *message;
    struct runs runs;
    char *refusal; /* why the runs say nothing about the test, or NULL */
};

static bool is_fault(const struct receipt *receipt)
{
    return strcmp(receipt->status, "host-fault") == 0 || strcmp(receipt->status, "refused") == 0;
}

/* A fault of the host ends a job, but does not spoil the runs before it. */
static bool has_sound_runs(const struct receipt *receipt)
{
    return strcmp(receipt->status, "done") == 0 || strcmp(receipt->status, "host-fault") == 0;
}

static json_t *find_job(struct db *db, int64_t job_id, const char *secret)
{
    return db_row(
        db,
        "SELECT j.id, j.hunt_id, j.kind, j.commit_id, j.build_key, j.faults, j.lease = l.secret AS current,"
        " l.worker, l.host, h.project_id, h.platform, h.goal, h.origin = 'local' AS local,"
        " h.origin = 'nightly' AS nightly, h.cluster_id,"
        " json_remove(h.spec, '$.source', '$.profile') AS \"spec:json\", j.message -> 'stress' AS \"stress:json\""
        ", h.spec -> '$.profile.runtime' AS \"runtime:json\""
        " FROM leases l JOIN jobs j ON j.id = l.job_id JOIN hunts h ON h.id = j.hunt_id"
        " WHERE l.secret = ? AND j.id = ?",
        secret, job_id);
}

static double setup_seconds(const json_t *result)
{
    return MAX(0, json_get_real(result, "build_seconds", 0) + json_get_real(result, "prepare_seconds", 0));
}

static void charge(struct db *db, const struct receipt *receipt)
{
    double seconds = setup_seconds(receipt->result) + MAX(0, receipt->runs.seconds);
    hunt_charge(db, json_get_int(receipt->job, "hunt_id", 0), seconds, receipt->runs.total,
                json_get_bool(receipt->result, "built"));
    if (!json_get_bool(receipt->job, "local"))
        db_exec(db,
                "INSERT INTO spending (project_id, day, seconds) VALUES (?1, unixepoch() / 86400, ?2)"
                " ON CONFLICT DO UPDATE SET seconds = seconds + ?2",
                json_get_int(receipt->job, "project_id", 0), seconds);
}

static int64_t add_observation(struct db *db, const struct receipt *receipt, int64_t job_id)
{
    const struct runs *runs = &receipt->runs;
    bool own = job_id == json_get_int(receipt->job, "id", 0);
    int64_t matches = json_object_get(json_object_get(receipt->job, "spec"), "match") ? 0 : -1;
    for (guint i = 0; i < runs->failed->len; i++)
        matches += g_array_index(runs->failed, struct failed_run, i).matches;
    const char *status = runs->no_test_ran ? "absent" : has_sound_runs(receipt) ? "ran" : receipt->status;
    return observation_add(
        db, &(struct observation){
                job_id, json_get_text(receipt->job, "worker", ""), json_get_text(receipt->job, "host", ""),
                json_get_int(receipt->result, "concurrency", 1), enum_parse(observation_status_names, status),
                runs->no_test_ran ? runs->no_test_ran : receipt->message, runs->total, runs->passes, matches,
                MAX(0, runs->seconds), own ? setup_seconds(receipt->result) : 0,
                own && json_get_bool(receipt->result, "built"), receipt->refusal != NULL});
}

/* What was wrong with a build is the result of every job that waited for it. */
static void fail_waiting_jobs(struct db *db, const struct receipt *receipt)
{
    json_t *waiting = db_rows(
        db, "SELECT id, hunt_id FROM jobs WHERE fetches AND build_key = ? AND commit_id = ?",
        json_get_text(receipt->job, "build_key", NULL), json_get_text(receipt->job, "commit_id", NULL));
    JSON_EACH (job, waiting) {
        add_observation(db, receipt, json_get_int(job, "id", 0));
        jobs_delete(db, json_get_int(job, "id", 0));
        hunt_replan(db, json_get_int(job, "hunt_id", 0));
    }
    json_decref(waiting);
}

static void store_measurement(struct db *db, struct store *store, const struct receipt *receipt)
{
    int64_t id = json_get_int(receipt->job, "id", 0);
    const json_t *outputs = json_object_get(receipt->result, "outputs");
    bool done = strcmp(receipt->status, "done") == 0;
    if (receipt->runs.total || !json_get_bool(receipt->result, "stopped")) {
        int64_t observation_id = add_observation(db, receipt, id);
        findings_store_failures(db, receipt->job, &receipt->runs, observation_id);
        findings_store_files(db, receipt->job, receipt->result, observation_id);
    }
    if (json_is_object(outputs) && !is_fault(receipt))
        outputs_record(db, store, receipt->job, outputs);
    else if (!done && strcmp(json_get_text(receipt->job, "kind", ""), "build") == 0)
        fail_waiting_jobs(db, receipt);
    jobs_delete(db, id);
    fleet_note_fault(db, json_get_text(receipt->job, "worker", ""),
                     json_get_int(receipt->job, "project_id", 0),
                     is_fault(receipt) ? receipt->message : NULL);
}

/* It says nothing about the commit, so the job waits for another try. */
static void store_fault(struct db *db, struct store *store, const struct receipt *receipt)
{
    const json_t *job = receipt->job;
    char *note =
        g_strdup_printf("%s could not do a job: %s", json_get_text(job, "worker", ""), receipt->message);
    fleet_note_fault(db, json_get_text(job, "worker", ""), json_get_int(job, "project_id", 0),
                     receipt->message);
    outputs_forget_lost(db, store, job);
    lease_fail(db, json_get_int(job, "id", 0), json_get_text(receipt->result, "lease", ""));
    if (json_get_int(job, "faults", 0) + 1 >= (json_get_bool(job, "local") ? MAX_LOCAL_FAULTS : MAX_FAULTS))
        hunt_end(db, json_get_int(job, "hunt_id", 0), HUNT_FAILED,
                 json_get_bool(job, "local") ? receipt->message : note);
    g_free(note);
}

/* Makes the job untestable, so that the planner asks no more of its settings. Its runs still cost their time. */
static void apply_refusal(struct db *db, struct receipt *receipt)
{
    if (refusal_is_disproved(db, json_get_int(receipt->job, "id", 0),
                             json_get_text(receipt->job, "host", ""))) {
        g_clear_pointer(&receipt->refusal, g_free);
        return;
    }
    double seconds = receipt->runs.seconds;
    runs_clear(&receipt->runs);
    runs_read(&receipt->runs, NULL, NULL, NULL);
    receipt->runs.seconds = seconds;
    receipt->status = "untestable";
    g_free(receipt->message);
    receipt->message = g_strconcat("the runtime refuses a stress setting: ", receipt->refusal, NULL);
}

static int store_receipt(bool *counted, struct app *app, struct receipt *receipt, struct error *err)
{
    struct db *db = store_write(app->store);
    json_t *job =
        find_job(db, json_get_int(receipt->job, "id", 0), json_get_text(receipt->result, "lease", ""));
    *counted = job;
    if (job) {
        json_object_update_new(receipt->job, job);
        fleet_set_builds(db, json_get_text(receipt->job, "worker", ""),
                         json_object_get(receipt->result, "builds"));
        if (receipt->refusal)
            apply_refusal(db, receipt);
        charge(db, receipt);
        if (is_fault(receipt) && !receipt->runs.total)
            store_fault(db, app->store, receipt);
        else
            store_measurement(db, app->store, receipt);
    }
    return store_end(app->store, db, 0, err);
}

/* The end of a build's output is what tells. */
static char *clean_message(const char *message, const struct config *config)
{
    char *clean = redact_with_known(message, secrets_known(&config->command_secrets));
    glong length = g_utf8_strlen(clean, -1);
    char *end = g_utf8_substring(clean, MAX(0, length - MAX_MESSAGE_CHARS), length);
    g_free(clean);
    return end;
}

/* A build or a test may print the secrets that its own commands gave it. */
static json_t *without_secrets(const json_t *result, const json_t *spec)
{
    struct secrets secrets;
    secrets_init(&secrets);
    secrets_find(&secrets, spec);
    json_t *clean = secrets_mask(&secrets, result);
    secrets_clear(&secrets);
    return clean;
}

int result_accept(bool *counted, struct app *app, const struct config *config, int64_t job_id,
                  const json_t *result, struct error *err)
{
    static const char *const statuses[] = {"done", "untestable", "absent", "refused", "host-fault", NULL};
    struct receipt receipt = {.result = result, .status = json_get_text(result, "status", "")};
    if (!g_strv_contains(statuses, receipt.status))
        return error_set(err, ERR_INPUT, "unknown status '%s'", receipt.status);
    const struct rules *rules;
    if (config_rules(&rules, config, err) < 0)
        return -1;
    struct db *db = store_read(app->store);
    json_t *job = find_job(db, job_id, json_get_text(result, "lease", ""));
    int rc = store_end(app->store, db, 0, err);
    *counted = false;
    if (rc < 0 || !job) {
        json_decref(job);
        return rc;
    }

    json_t *printed = without_secrets(result, json_object_get(job, "spec"));
    const char *message = json_get_text(printed, "message", "");
    const json_t *outputs = json_object_get(result, "outputs");
    if (json_is_object(outputs) && outputs_receive(app->store, outputs, err) < 0) {
        receipt.status = "host-fault";
        message = err->message;
    }
    receipt.job = json_copy(job);
    receipt.message = clean_message(message, config);
    runs_read(&receipt.runs, has_sound_runs(&receipt) ? printed : NULL, json_object_get(job, "spec"), rules);
    if (strcmp(receipt.status, "done") == 0) {
        char *line =
            refusal_of_result(printed, json_object_get(job, "stress"), json_object_get(job, "runtime"));
        receipt.refusal = line ? clean_message(line, config) : NULL;
        g_free(line);
    }
    rc = store_receipt(counted, app, &receipt, err);
    waker_signal(&app->hunts_changed, NULL);
    runs_clear(&receipt.runs);
    g_free(receipt.refusal);
    g_free(receipt.message);
    json_decref(printed);
    json_decref(receipt.job);
    json_decref(job);
    return rc;
}
