#include "daemon/fleet/scheduler/findings.h"

#include <string.h>

#include "base/platform.h"
#include "core/signature/redact.h"
#include "daemon/clusters/failures.h"
#include "daemon/common/store/compress.h"
#include "daemon/hunts/observations.h"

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
    if (spec->match)
        return run->matches &&
               (strstr(failure->excerpt, spec->match) || !any_shows(run->printed, spec->match));
    return g_strcmp0(finder->job->commit, hunt_spec_failing_end(spec, finder->job->goal)) == 0 &&
           (!spec->keys || json_has_text(spec->keys, failure->key));
}

static void store_failures(const struct finder *finder, const struct failed_run *run,
                           const GPtrArray *failures)
{
    struct sighting sighting = finder->sighting;
    sighting.collected = failures == run->filed;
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

void findings_store_failures(struct db *db, const struct leased_job *job, const struct hunt_spec *spec,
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
    /* A night has very many passes, and asks nothing of any one test. */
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

void findings_store_files(struct db *db, const struct leased_job *job, const struct job_result *result,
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
