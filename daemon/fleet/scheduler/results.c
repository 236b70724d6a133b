#include "daemon/fleet/scheduler/results.h"

#include <string.h>

#include "base/platform.h"
#include "core/signature/redact.h"
#include "daemon/clusters/failures.h"
#include "daemon/common/store/compress.h"
#include "daemon/fleet/scheduler/deadline.h"
#include "daemon/fleet/scheduler/outputs.h"
#include "daemon/fleet/scheduler/polluters.h"
#include "daemon/fleet/scheduler/runs.h"
#include "daemon/fleet/scheduler/workers.h"
#include "daemon/hunts/hunts.h"
#include "daemon/hunts/listing.h"
#include "daemon/hunts/observations.h"

/* A job whose result has come. */
struct leased_job {
    int64_t id;
    bool is_build;
    const char *commit, *build_key;
    int64_t faults; /* in earlier tries */
    const json_t *stress, *argv;
    const json_t *tracing; /* its test's host */
    const char *worker, *host;

    /* Of its hunt. */
    int64_t hunt_id, project_id;
    const char *platform;
    enum plan_goal goal;
    enum hunt_origin origin;
    const char *cluster_id;
    json_t *spec;          /* less the source and the profile, which can be large */
    const json_t *runtime; /* from the profile */

    struct db_result *storage; /* owns the text and JSON */
};

enum { MAX_RUNS_WITH_FILES = 3 };

enum interest { INTEREST_NONE, INTEREST_REPORTED, INTEREST_HUNTED };

/* What stays the same while one observation's failures are stored. */
struct finder {
    struct db *db;
    const struct leased_job *job;
    const struct hunt_spec *spec;
    struct sighting sighting;
};

/* The greatest interest in any of the failures. A weak signature in a report may be of any other bug. */
static enum interest interest_in(const struct finder *finder, const GPtrArray *failures)
{
    enum interest interest = INTEREST_NONE;
    for (guint i = 0; i < failures->len && interest < INTEREST_HUNTED; i++) {
        const struct failure *failure = failures->pdata[i];
        struct db_result *known = db_query(
            finder->db,
            "SELECT cluster_id = (SELECT current_id FROM clusters WHERE id = ?), failures > 0 AND NOT weak"
            " FROM signatures WHERE project_id = ? AND key = ?",
            finder->job->cluster_id, finder->job->project_id, failure->key);
        bool hunted = false, reported = false;
        db_next(known, &hunted, &reported);
        db_result_free(known);
        if (hunted || json_has_text(finder->spec->keys, failure->key))
            interest = INTEREST_HUNTED;
        else if (reported)
            interest = INTEREST_REPORTED;
    }
    return interest;
}

static bool any_shows(const GPtrArray *failures, const char *text)
{
    for (guint i = 0; i < failures->len; i++)
        if (strstr(((const struct failure *)failures->pdata[i])->excerpt, text))
            return true;
    return false;
}

/* Whether a hunt that does not yet know its failure should take this one. */
static bool is_first_sighting(const struct finder *finder, const struct failed_run *run,
                              const struct failure *failure)
{
    const struct hunt_spec *spec = finder->spec;
    if (run->overdue)
        return false;
    if (spec->match)
        return run->matches &&
               (strstr(failure->excerpt, spec->match) || !any_shows(run->printed, spec->match));
    if (spec->neighbours && spec->test_name && failure->test && !spec->keys &&
        !listing_names_agree(failure->test, spec->test_name))
        return false;
    return g_strcmp0(finder->job->commit, hunt_spec_failing_end(spec, finder->job->goal)) == 0 &&
           (!spec->keys || json_has_text(spec->keys, failure->key));
}

static void store_failures(const struct finder *finder, const struct failed_run *run,
                           const GPtrArray *failures)
{
    struct sighting sighting = finder->sighting;
    sighting.collected = failures == run->filed;
    sighting.huntable &= !run->overdue;
    sighting.context = sighting.collected ? &(struct scan_context){0} : &run->context;
    for (guint i = 0; i < failures->len; i++) {
        int64_t signature_id = failure_record(finder->db, failures->pdata[i], &sighting);
        if (is_first_sighting(finder, run, failures->pdata[i]))
            hunt_adopt_cluster(finder->db, finder->job->hunt_id, signature_id);
    }
}

static gboolean add_test(void *path, void *outcome, void *tests)
{
    json_object_set_new(tests, path, json_boolean(GPOINTER_TO_INT(outcome) == TEST_PASSED));
    return FALSE;
}

static void store_outcomes(struct db *db, const struct outcomes *outcomes, int64_t observation_id,
                           int64_t run, bool matches)
{
    int64_t ran = outcomes->counted ? outcomes->ran : -1;
    json_t *tests = json_object();
    g_tree_foreach(outcomes->tests, add_test, tests);
    json_t *whole = json_pack("[I,I,O]", (json_int_t)ran, (json_int_t)outcomes->skipped, tests);
    char *digest = json_digest(whole);
    db_exec(db,
            "INSERT OR IGNORE INTO outcomes (digest, ran, skipped, tests) VALUES (?, nullif(?, -1), ?, ?)",
            digest, ran, outcomes->skipped, tests);
    db_exec(db,
            "INSERT INTO run_outcomes (observation_id, run, outcomes_id, matches)"
            " SELECT ?, ?, id, ? FROM outcomes WHERE digest = ?",
            observation_id, run, matches, digest);
    g_free(digest);
    json_decref(whole);
    json_decref(tests);
}

/* Keeps the run as an example, if it is the hunt's first of its kind. Its outcomes and failures are stored by now. */
static void store_example(struct db *db, int64_t observation_id, int64_t run)
{
    db_exec(
        db,
        "INSERT OR IGNORE INTO run_examples (hunt_id, kind, observation_id, run)"
        " SELECT hunt_id, json_array(commit_id, outcomes_id, r.matches, (SELECT group_concat(signature_id || ':'"
        "  || coalesce(test_id, 0)) FROM failures WHERE observation_id = ?1 AND run = ?2)), ?1, ?2"
        " FROM observations o JOIN run_outcomes r ON r.observation_id = o.id WHERE o.id = ?1 AND r.run = ?2",
        observation_id, run);
}

/* Also tells a hunt which failure is its own, if it does not know yet. */
static void store_findings(struct db *db, const struct leased_job *job, const struct hunt_spec *spec,
                           const struct runs *runs, int64_t observation_id)
{
    struct platform platform = {0};
    struct error ignored;
    platform_parse(&platform, job->platform, &ignored);
    struct sighting sighting = {
        .project_id = job->project_id,
        .observation_id = observation_id,
        .rules = runs->rules,
        .platform = job->platform,
        .arch = platform.arch,
        .stress = job->stress,
        .seen_at = time(NULL),
        .huntable = job->origin == ORIGIN_NIGHTLY,
    };
    /* Which tests passed is not stored for a night, which has very many passes and hunts no one test. */
    if (runs->passes && job->origin != ORIGIN_NIGHTLY) {
        store_outcomes(db, &runs->first_pass, observation_id, 0, false);
        store_example(db, observation_id, 0);
    }
    struct finder finder = {db, job, spec, sighting};
    ARRAY_EACH (struct failed_run, run, runs->failed) {
        finder.sighting.run++;
        store_outcomes(db, &run->outcomes, observation_id, finder.sighting.run, run->matches);
        store_failures(&finder, run, run->printed);
        /* The log and a result file may both tell of one failure. The file says more, but CI may have sent only its log. */
        bool by_log = run->vague->len && interest_in(&finder, run->vague) > interest_in(&finder, run->filed);
        store_failures(&finder, run, by_log ? run->vague : run->filed);
        store_example(db, observation_id, finder.sighting.run);
    }
}

static void store_file(struct db *db, const json_t *file, int64_t observation_id)
{
    const char *name;
    GBytes *content = run_file_bytes(&name, file);
    size_t size;
    const char *data = g_bytes_get_data(content, &size);
    char *text = size && g_utf8_validate_len(data, size, NULL) ? g_strndup(data, size) : NULL;
    char *clean = text ? redact_secrets(text) : NULL;
    size = clean ? strlen(clean) : size;
    GBytes *packed = compress_bytes(clean ? clean : data, size);
    run_file_add(db, observation_id, name, packed, (int64_t)size);
    g_bytes_unref(packed);
    g_free(clean);
    g_free(text);
    g_bytes_unref(content);
}

/* Stores the dumps and result files of the first failed run, until the hunt has enough. */
static void store_files(struct db *db, const struct leased_job *job, const struct job_result *result,
                        int64_t observation_id)
{
    const json_t *files = job_run_decode(json_array_get(result->failures, 0)).files;
    if (!json_array_size(files) ||
        db_int(db,
               "SELECT count(DISTINCT o.id) FROM observations o JOIN run_files f ON f.observation_id = o.id"
               " WHERE o.hunt_id = ?",
               job->hunt_id) >= MAX_RUNS_WITH_FILES)
        return;
    JSON_EACH (file, files)
        store_file(db, file, observation_id);
}

enum { MAX_FAULTS = 20, MAX_LOCAL_FAULTS = 3, MAX_MESSAGE_CHARS = 4000 };

/* A result on its way into the database. */
struct receipt {
    struct leased_job job;
    struct job_result result; /* as it was sent, except that the daemon may change its status */
    char *message;            /* the result's, with no secrets */
    struct runs runs;
    json_t *held;  /* the pauses of the first failed run, with no secrets; or NULL */
    char *refusal; /* the line in which the runtime refused a stress setting, or NULL */
    char *miss;    /* why a stress setting had no effect, or NULL */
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
        "SELECT j.kind = 'build', j.commit_id, j.build_key, j.faults, j.message -> 'stress', j.message -> '$.test.host', l.worker, l.host,"
        " h.id, h.project_id, h.platform, h.goal, h.origin, h.cluster_id,"
        " json_remove(h.spec, '$.source', '$.profile', '$.listing'), h.spec -> '$.profile.runtime',"
        " j.message -> '$.test.argv'"
        " FROM leases l JOIN jobs j ON j.id = l.job_id JOIN hunts h ON h.id = j.hunt_id"
        " WHERE l.secret = ? AND j.id = ?",
        secret, id);
    *job = (struct leased_job){.id = id, .storage = row};
    return db_next(row, &job->is_build, &job->commit, &job->build_key, &job->faults, &job->stress,
                   &job->tracing, &job->worker, &job->host, &job->hunt_id, &job->project_id, &job->platform,
                   DB_ENUM(&job->goal, hunt_goal_names), DB_ENUM(&job->origin, hunt_origin_names),
                   &job->cluster_id, &job->spec, &job->runtime, &job->argv);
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
        db_exec(
            db,
            "INSERT INTO spending (project_id, day, seconds, night_seconds) VALUES (?1, unixepoch() / 86400, ?2, ?3)"
            " ON CONFLICT DO UPDATE SET seconds = seconds + ?2, night_seconds = night_seconds + ?3",
            receipt->job.project_id, seconds, receipt->job.origin == ORIGIN_NIGHTLY ? seconds : 0.0);
}

static struct job_tracing tracing_of(const struct leased_job *job)
{
    struct job_tracing tracing = {0};
    record_decode(&tracing, job_tracing_fields, job->tracing);
    return tracing;
}

/* NULL if each of the given pauses held a thread in some run. */
static const char *unreached_place(const struct receipt *receipt)
{
    struct job_pause pause = {0};
    const json_t *given = tracing_of(&receipt->job).pauses;
    JSON_EACH (runs, receipt->result.reached)
        if (!pause.place && json_integer_value(runs) == 0)
            record_decode(&pause, job_pause_fields, json_array_get(given, runs_index));
    return pause.place;
}

/* The failure that a hunt was told of counts, whatever brings it about. */
static void mark_overdue(struct db *db, const struct receipt *receipt, const struct hunt_spec *spec)
{
    const struct leased_job *job = &receipt->job;
    struct job_tracing tracing = tracing_of(job);
    if (!tracing.pauses && !tracing.explore.seed)
        return;
    struct finder finder = {db, job, spec};
    double usual_seconds = -1;
    ARRAY_EACH (struct failed_run, run, receipt->runs.failed) {
        if (run->matches || !deadline_is_named(run) ||
            interest_in(&finder, run->printed) == INTEREST_HUNTED ||
            interest_in(&finder, run->filed) == INTEREST_HUNTED)
            continue;
        if (usual_seconds < 0) {
            struct db_result *row = db_query(
                db,
                "SELECT sum(run_seconds) / sum(runs) FROM observations WHERE hunt_id = ? AND passes = runs AND stress = json(?)",
                job->hunt_id, job->stress);
            db_next(row, &usual_seconds);
            db_result_free(row);
        }
        if (receipt->runs.passes > 0)
            usual_seconds = MAX(usual_seconds, receipt->result.pass_seconds / (double)receipt->runs.passes);
        run->overdue = deadline_was_missed(run, usual_seconds);
    }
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
        .held = receipt->held,
        .unreached = unreached_place(receipt),
        .clean = result->clean,
        .refused = result->unsupported || receipt->refusal || receipt->miss,
    };
    ARRAY_EACH (struct failed_run, run, runs->failed) {
        observation.matches += run->matches;
        observation.overdue += run->overdue;
    }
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
    mark_overdue(db, receipt, &spec);
    struct observation observation = observation_of(receipt, &spec);
    if (receipt->runs.total || !result->stopped) {
        int64_t observation_id = observation_add(db, &observation);
        store_findings(db, job, &spec, &receipt->runs, observation_id);
        store_files(db, job, result, observation_id);
    }
    if (result->listing)
        polluters_store_listing(db, job->hunt_id, result->listing);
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

/* A harness skips a test under a stress that the test forbids. That is no reason to think it absent. */
static void notice_forbidden_stress(struct db *db, struct receipt *receipt)
{
    const struct leased_job *job = &receipt->job;
    if (receipt->runs.no_test_ran && !receipt->miss && json_array_size(job->stress) &&
        db_int(
            db,
            "SELECT 1 FROM observations WHERE hunt_id = ? AND commit_id IS ? AND status = 'ran' AND runs > 0",
            job->hunt_id, job->commit) &&
        !has_passed_before(db, job))
        receipt->miss = g_strdup(receipt->runs.no_test_ran);
}

/* Makes the job untestable, so that the planner asks no more of its settings. Its runs still cost their time. */
static void drop_settings(struct receipt *receipt)
{
    double seconds = receipt->runs.seconds;
    runs_clear(&receipt->runs);
    runs_init(&receipt->runs);
    receipt->runs.seconds = seconds;
    receipt->result.status = JOB_UNTESTABLE;
    g_free(receipt->message);
    receipt->message = receipt->refusal
                           ? g_strconcat("the runtime refuses a stress setting: ", receipt->refusal, NULL)
                           : g_strconcat("a stress setting has no effect: ", receipt->miss, NULL);
}

/* The job is read again, since another result may have come while this one's output was scanned. */
static int store_receipt(bool *counted, struct app *app, int64_t job_id, struct receipt *receipt,
                         struct error *err)
{
    struct db *db = store_write(app->store);
    *counted = read_job(&receipt->job, db, job_id, receipt->result.lease);
    if (*counted) {
        workers_set_builds(db, receipt->job.worker, receipt->result.builds);
        if (receipt->refusal && has_passed_before(db, &receipt->job))
            g_clear_pointer(&receipt->refusal, g_free);
        notice_forbidden_stress(db, receipt);
        if (receipt->refusal || receipt->miss)
            drop_settings(receipt);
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

/* NULL if the first failed run had no pauses. Their source lines are shown, so they lose any secrets. */
static json_t *held_pauses(const struct job_result *result, const struct config *config)
{
    json_t *pauses = json_array();
    const json_t *reported = job_run_decode(json_array_get(result->failures, 0)).pauses;
    for (size_t i = 0; i < MIN(json_array_size(reported), PAUSE_SET_MAX); i++) {
        struct job_pause pause = {0};
        record_decode(&pause, job_pause_fields, json_array_get(reported, i));
        char *text = pause.text ? clean_message(pause.text, config) : NULL;
        pause.text = text;
        json_array_append_new(pauses, record_encode(&pause, job_pause_fields));
        g_free(text);
    }
    if (!json_array_size(pauses))
        g_clear_pointer(&pauses, json_decref);
    return pauses;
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

int result_accept(bool *counted, json_t **message, struct app *app, const struct config *config,
                  int64_t job_id, const json_t *body, struct error *err)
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
    *message = NULL;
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
    result->listing = masked.listing;
    receipt.message = clean_message(masked.message, config);
    receipt.held = held_pauses(&masked, config);
    struct hunt_spec spec = hunt_spec_decode(json_incref(job.spec));
    runs_init(&receipt.runs);
    if (has_sound_runs(result))
        runs_read(&receipt.runs, &masked, &spec, rules);
    char *refusal = result->status == JOB_DONE ? runs_find_refusal(&masked, job.stress, job.runtime) : NULL;
    receipt.refusal = refusal ? clean_message(refusal, config) : NULL;
    char *miss = has_sound_runs(result) ? runs_find_miss(&masked, job.argv, job.stress, job.runtime) : NULL;
    receipt.miss = miss ? clean_message(miss, config) : NULL;

    rc = store_receipt(counted, app, job_id, &receipt, err);
    if (rc == 0 && *receipt.message)
        *message = json_text(receipt.message);
    waker_signal(&app->hunts_changed, NULL);
    runs_clear(&receipt.runs);
    json_decref(receipt.held);
    g_free(refusal);
    g_free(receipt.refusal);
    g_free(miss);
    g_free(receipt.miss);
    g_free(receipt.message);
    hunt_spec_clear(&spec);
    json_decref(masked_body);
    db_result_free(job.storage);
    return rc;
}
