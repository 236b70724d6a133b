#include "daemon/fleet/scheduler/findings.h"

#include <string.h>

#include "base/platform.h"
#include "base/record.h"
#include "core/signature/redact.h"
#include "daemon/clusters/failures.h"
#include "daemon/common/store/compress.h"
#include "daemon/hunts/hunts.h"
#include "daemon/hunts/observations.h"

enum { MAX_RUNS_WITH_FILES = 3 };

enum interest { INTEREST_NONE, INTEREST_REPORTED, INTEREST_HUNTED };

/* The greatest that any of the failures has. A weak signature in a report may be of any other bug. */
static enum interest interest_in(struct db *db, const json_t *job, const GPtrArray *failures)
{
    const json_t *keys = json_object_get(json_object_get(job, "spec"), "keys");
    enum interest interest = INTEREST_NONE;
    for (guint i = 0; i < failures->len && interest < INTEREST_HUNTED; i++) {
        const struct failure *failure = failures->pdata[i];
        json_t *known =
            db_row(db,
                   "SELECT cluster_id = (SELECT current_id FROM clusters WHERE id = ?) AS hunted,"
                   " failures > 0 AND NOT weak AS reported FROM signatures WHERE project_id = ? AND key = ?",
                   json_get_text(job, "cluster_id", NULL), json_get_int(job, "project_id", 0), failure->key);
        if (json_get_bool(known, "hunted") || json_has_text(keys, failure->key))
            interest = INTEREST_HUNTED;
        else if (json_get_bool(known, "reported"))
            interest = INTEREST_REPORTED;
        json_decref(known);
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
static bool is_first_sighting(const json_t *job, const struct failed_run *run, const struct failure *failure)
{
    const json_t *spec = json_object_get(job, "spec");
    const json_t *keys = json_object_get(spec, "keys");
    const char *match = json_get_text(spec, "match", NULL);
    if (match)
        return run->matches && (strstr(failure->excerpt, match) || !any_shows(run->printed, match));
    return g_strcmp0(json_get_text(job, "commit_id", NULL),
                     hunt_failing_end(enum_parse(hunt_goal_names, json_get_text(job, "goal", "")), spec)) ==
               0 &&
           (!keys || json_has_text(keys, failure->key));
}

static void record(struct db *db, const json_t *job, const struct failed_run *run, const GPtrArray *failures,
                   struct sighting sighting)
{
    sighting.collected = failures == run->filed;
    sighting.context = sighting.collected ? &(struct scan_context){0} : &run->context;
    for (guint i = 0; i < failures->len; i++) {
        int64_t signature_id = failure_record(db, failures->pdata[i], &sighting);
        if (is_first_sighting(job, run, failures->pdata[i]))
            hunt_adopt_cluster(db, json_get_int(job, "hunt_id", 0), signature_id);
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

/* The run's outcomes and failures must be stored by now. */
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

void findings_store_failures(struct db *db, const json_t *job, const struct runs *runs,
                             int64_t observation_id)
{
    struct platform platform = {0};
    struct error ignored;
    platform_parse(&platform, json_get_text(job, "platform", ""), &ignored);
    struct sighting sighting = {
        .project_id = json_get_int(job, "project_id", 0),
        .observation_id = observation_id,
        .platform = json_get_text(job, "platform", NULL),
        .arch = platform.arch,
        .stress = json_object_get(job, "stress"),
        .seen_at = time(NULL),
        .huntable = json_get_bool(job, "nightly"),
    };
    /* A night has very many passes, and asks nothing of any one test. */
    if (runs->passes && !json_get_bool(job, "nightly")) {
        store_outcomes(db, &runs->first_pass, observation_id, 0, false);
        store_example(db, observation_id, 0);
    }
    for (guint i = 0; i < runs->failed->len; i++) {
        const struct failed_run *run = &g_array_index(runs->failed, struct failed_run, i);
        sighting.run = i + 1;
        store_outcomes(db, &run->outcomes, observation_id, sighting.run, run->matches);
        record(db, job, run, run->printed, sighting);
        /* Two accounts of one failure. The files say more, but CI may have sent only its log. */
        bool by_log = run->vague->len && interest_in(db, job, run->vague) > interest_in(db, job, run->filed);
        record(db, job, run, by_log ? run->vague : run->filed, sighting);
        store_example(db, observation_id, sighting.run);
    }
}

static void store_file(struct db *db, const json_t *file, int64_t observation_id)
{
    GBytes *content = run_file_bytes(file);
    size_t size;
    const char *data = g_bytes_get_data(content, &size);
    char *text = size && g_utf8_validate_len(data, size, NULL) ? g_strndup(data, size) : NULL;
    char *clean = text ? redact_secrets(text) : NULL;
    size = clean ? strlen(clean) : size;
    GBytes *packed = compress_bytes(clean ? clean : data, size);
    run_file_add(db, observation_id, json_get_text(file, "name", ""), packed, (int64_t)size);
    g_bytes_unref(packed);
    g_free(clean);
    g_free(text);
    g_bytes_unref(content);
}

void findings_store_files(struct db *db, const json_t *job, const json_t *result, int64_t observation_id)
{
    const json_t *files = json_object_get(json_array_get(json_object_get(result, "failures"), 0), "files");
    if (!json_array_size(files) ||
        db_int(db,
               "SELECT count(DISTINCT o.id) FROM observations o JOIN run_files f ON f.observation_id = o.id"
               " WHERE o.hunt_id = ?",
               json_get_int(job, "hunt_id", 0)) >= MAX_RUNS_WITH_FILES)
        return;
    JSON_EACH (file, files)
        store_file(db, file, observation_id);
}
