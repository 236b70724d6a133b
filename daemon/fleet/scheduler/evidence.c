#include "daemon/fleet/scheduler/evidence.h"

#include "core/plan/inquiry.h"
#include "core/profile/pause.h"
#include "daemon/common/app/clock.h"
#include "daemon/fleet/scheduler/aliases.h"
#include "daemon/fleet/scheduler/enqueue.h"
#include "daemon/fleet/scheduler/places.h"
#include "daemon/fleet/scheduler/polluters.h"
#include "daemon/fleet/scheduler/probe.h"
#include "daemon/hunts/observations.h"

/* The hunted failure can stop without a fix: its test may fail in another form, or no longer run. A hunt that
 * verifies or seeks a fix therefore reads more into each observation. */

/* ?1 is the hunt, ?2 the observation and ?3 the commit that is known to fail. */
#define FAILED_RUNS                                                                                       \
    "SELECT count(DISTINCT run) FROM hunt_failures f WHERE for_hunt = ?1 AND observation_id = ?2 AND run" \
    " NOT IN (SELECT run FROM hunt_failures WHERE for_hunt = ?1 AND observation_id = ?2 AND relation = 'hit')"
#define AT_OLD_END " USING (for_hunt, observation_id, run) WHERE for_hunt = ?1 AND commit_id = ?3"
#define OLD_FAILURES " FROM hunt_examples CROSS JOIN hunt_failures" AT_OLD_END
#define OLD_OUTCOMES " FROM hunt_examples CROSS JOIN hunt_outcomes" AT_OLD_END
#define IS_NEW                                                                \
    "NOT EXISTS (SELECT 1" OLD_FAILURES " AND (signature_id = f.signature_id" \
    " OR relation = 'neighbour' AND test_id = f.test_id))"

/* Compares the runs that would count as passes with those at the old end. Free with g_free(). */
static char *why_absent(const struct search *search, struct db *db, int64_t observation_id,
                        enum test_change change)
{
    return db_text(
        db,
        "SELECT CASE WHEN passed = 0 THEN 'it is skipped'"
        " WHEN (has_names OR ran ISNULL) AND EXISTS (SELECT 1" OLD_OUTCOMES " AND passed)"
        "  THEN 'it is not among the tests that ran'"
        " WHEN ran NOTNULL AND skipped > (SELECT max(skipped)" OLD_OUTCOMES " AND ran NOTNULL)"
        "  OR run = 0 AND ran < (SELECT max(ran)" OLD_OUTCOMES ")"
        "  THEN 'tests were skipped or removed since the bad commit, and the output does not say which;"
        " run this test alone, or have the runner name each test'"
        /* Some runners show a test's output only if it fails, so passes are compared with passes where there are any. */
        " WHEN ran ISNULL AND coalesce((SELECT min(ran NOTNULL)" OLD_OUTCOMES " AND run = 0),"
        "  NOT has_names AND (SELECT max(ran NOTNULL)" OLD_OUTCOMES "))"
        "  THEN 'the runner no longer prints its totals, so it may have ended early'"
        /* Equal totals do not show that the same tests ran. */
        " WHEN ?4 OR ?5 AND ran ISNULL THEN 'its source changed in a way that may disable it, and the output does not"
        " say that it passed; have the runner name each test' END AS why"
        " FROM hunt_outcomes WHERE for_hunt = ?1 AND observation_id = ?2 AND passed IS NOT 1 AND (run = 0 OR run IN"
        " (SELECT run FROM neighbour_passes WHERE for_hunt = ?1 AND observation_id = ?2)) ORDER BY why DESC",
        search->hunt_id, observation_id, search_commit(search, 0), change == TEST_MAY_BE_GONE,
        change == TEST_MAY_SKIP);
}

/* Runs in which only the totals say that the hunted test passed, beside a failed test that the old end does not show.
 * That one may be the hunted test under a new name, so they are no passes. */
static void doubt_new_neighbours(struct plan_trial *trial, const struct search *search, struct db *db,
                                 int64_t observation_id)
{
    int64_t runs = db_int(
        db,
        FAILED_RUNS
        " AND run IN (SELECT run FROM neighbour_passes WHERE for_hunt = ?1 AND observation_id = ?2)"
        " AND (SELECT passed FROM hunt_outcomes WHERE for_hunt = ?1 AND observation_id = ?2 AND run = f.run) IS NOT 1"
        " AND NOT EXISTS (SELECT 1" OLD_FAILURES " AND test_id = f.test_id)",
        search->hunt_id, observation_id, search_commit(search, 0));
    trial->passes -= runs;
    trial->others += runs;
    trial->doubts += runs;
}

static void judge_others(struct plan_trial *trial, const struct search *search, struct db *db,
                         int64_t observation_id)
{
    const char *old = search_commit(search, 0);
    /* A deadline that the test missed only for being held is no form of the bug. */
    int64_t overdue = db_int(db, "SELECT overdue FROM observations WHERE id = ?", observation_id);
    if (search->problem.goal == GOAL_VERIFY) {
        trial->other_forms = db_int(db, FAILED_RUNS " AND relation = 'own'", search->hunt_id, observation_id);
        trial->other_forms = MAX(trial->other_forms - overdue, 0);
        trial->doubts = db_int(db,
                               FAILED_RUNS " AND " IS_NEW " AND run NOT IN (SELECT run FROM neighbour_passes"
                                           " WHERE for_hunt = ?1 AND observation_id = ?2)",
                               search->hunt_id, observation_id, old);
        return;
    }
    /* A failure of the test that the old end does not show may be the same bug, so the search goes past it. A commit at which nothing
     * passes may simply be broken, and stays untestable. */
    int64_t disguised =
        db_int(db,
               FAILED_RUNS " AND relation = 'own' AND " IS_NEW " AND EXISTS (SELECT 1 FROM hunt_evidence"
                           " WHERE for_hunt = ?1 AND commit_id = f.commit_id AND passes > 0)",
               search->hunt_id, observation_id, old);
    disguised = CLAMP(disguised - overdue, 0, trial->others);
    trial->hits += disguised;
    trial->others -= disguised;
}

/* Revises the trial of an observation, and sets search->absence if it shows that the test does not run. */
static void revise_for_fix(struct plan_trial *trial, struct search *search, struct db *db,
                           int64_t observation_id)
{
    /* Until the first hit, nothing says which test is hunted. Every observation is read again then. */
    bool failure_known = search->hunted_signatures || search->spec.match;
    if (trial->status != TRIAL_RAN || trial->probe.commit == 0 || !failure_known)
        return;
    if (trial->others)
        judge_others(trial, search, db, observation_id);
    if (trial->hits || trial->other_forms)
        return;
    bool at_new_end = trial->probe.commit == search->problem.commit_count - 1;
    enum test_change change = at_new_end ? search->test_change : TEST_KEPT;
    char *why = change == TEST_REMOVED ? g_strdup("it was deleted or renamed")
                : trial->passes        ? why_absent(search, db, observation_id, change)
                                       : NULL;
    if (!why) {
        if (trial->passes && search->problem.goal == GOAL_VERIFY)
            doubt_new_neighbours(trial, search, db, observation_id);
        return;
    }
    trial->status = TRIAL_ABSENT;
    trial->passes = trial->others = trial->doubts = 0;
    if (at_new_end && !search->absence)
        search->absence = g_steal_pointer(&why);
    g_free(why);
}

/* Sets search->test_change. */
static void check_test_source(struct search *search, struct db *db)
{
    const struct axis *axis = search->axis;
    struct db_result *tests =
        db_query(db,
                 "SELECT DISTINCT t.name FROM hunt_failures f JOIN tests t ON t.id = f.test_id"
                 " JOIN hunted_tests USING (for_hunt, path)"
                 " WHERE for_hunt = ? AND commit_id = ? AND relation = 'hit'",
                 search->hunt_id, search_commit(search, 0));
    for (const char *test; axis->ops->change_of_test && db_next(tests, &test);) {
        if (search->test_change == TEST_REMOVED || g_tree_lookup(search->checked_names, test))
            continue;
        enum test_change change = axis->ops->change_of_test(axis, test);
        search->test_change = MAX(search->test_change, change);
        g_tree_insert(search->checked_names, g_strdup(test), search);
    }
    db_result_free(tests);
}

/* The columns that a job and an observation share. */
struct job_columns {
    int64_t id;
    const char *commit, *host;
    const json_t *probe;
};

/* Maps a job back to the planner's probe. False if it is not on the hunt's axis, or its scenario is unknown. */
static bool read_probe(struct plan_probe *probe, struct search *search, const struct job_columns *job)
{
    if (!probe_from_json(probe, job->probe, &search->spec.profile, search->problem.pause_pool))
        return false;
    probe->host = search_host_index(search, job->host);
    /* A round names its commits by their numbers. */
    if (job->id <= search->renumbered_after_job)
        probe->round.number = 0;
    uint64_t point;
    if (!search->axis->ops->locate(
            &point, search->axis,
            &(struct job_setup){job->commit, probe->variant, json_object_get(job->probe, "pins")}))
        return false;
    probe->commit = (int32_t)point;
    return true;
}

/* Another hunt's profile may mean something else by the same names and numbers. */
static bool means_the_same(const struct search *search, const struct plan_probe *probe, const json_t *stress)
{
    const struct plan_problem *problem = &search->problem;
    if (probe->variant.knob >= problem->knob_count ||
        (problem->switch_count < PLAN_MAX_SWITCHES && probe->variant.switches >> problem->switch_count))
        return false;
    struct job_setup setup = places_setup(search, probe->commit, &probe->variant);
    json_t *settings = recipe_settings(&search->spec, &setup.variant);
    bool same = json_equal(settings, stress);
    json_decref(settings);
    return same;
}

static bool is_about_fix(const struct search *search)
{
    return search->problem.goal == GOAL_FIX || search->problem.goal == GOAL_VERIFY;
}

/* The runs that lack the text which the hunt looks for, because they show its failure in the words of another commit. */
static int64_t count_reworded(const struct search *search, struct db *db, int64_t observation_id,
                              int64_t most)
{
    return db_int(
        db,
        "SELECT min(?3, count(DISTINCT f.run)) FROM failures f CROSS JOIN signatures s ON s.id = f.signature_id"
        " WHERE f.observation_id = ?2 AND +s.cluster_id = (SELECT c.current_id FROM hunts h"
        "  CROSS JOIN clusters c ON c.id = h.cluster_id WHERE h.id = ?1)"
        " AND NOT EXISTS (SELECT 1 FROM run_outcomes WHERE observation_id = ?2 AND run = f.run AND matches)"
        " AND EXISTS (SELECT 1 FROM clusters c CROSS JOIN events e ON e.cluster_id = c.id"
        "  WHERE c.current_id = s.cluster_id AND e.kind = 'merged' AND s.id IN (e.detail ->> 'old', e.detail ->> 'new'))",
        search->hunt_id, observation_id, most);
}

/* The pauses that are stored are those of the first failed run, which is a hit if every failed run is. */
static void read_pauses(struct plan_trial *trial, const struct search *search, struct db *db,
                        const char *commit)
{
    const struct carried *carried = places_carry(search, trial->probe.commit, &trial->probe.variant);
    if (!carried->pauses && !variant_explores(&search->problem, &trial->probe.variant))
        return;
    struct db_result *row = db_query(db, "SELECT held, unreached NOTNULL FROM observations WHERE id = ?",
                                     search->last_observation);
    const json_t *held = NULL;
    db_next(row, &held, &trial->unreached);
    trial->unreached |= carried->some_gone;
    if (trial->hits > 0 && trial->others == 0)
        trial->found = pause_set_decode(search->problem.pause_pool, commit, held);
    db_result_free(row);
}

static void read_new_trials(struct search *search, struct db *db, bool emulated)
{
    struct db_result *rows = db_query(
        db,
        "SELECT id, job_id, commit_id, host, probe, stress, status, runs, hits, passes, concurrency, run_seconds,"
        " (SELECT clean FROM observations WHERE id = hunt_evidence.id), created_at,"
        " setup_seconds, hunt_id <> for_hunt, hunt_id <> for_hunt AND cluster_id IS NOT (SELECT c.current_id"
        "  FROM hunts h JOIN clusters c ON c.id = h.cluster_id WHERE h.id = hunt_id)"
        " FROM hunt_evidence WHERE for_hunt = ? AND id > ? AND emulated = ? ORDER BY id",
        search->hunt_id, search->last_observation, emulated);
    struct job_columns job;
    const json_t *stress;
    int64_t runs;
    bool for_other_cluster;
    for (struct plan_trial trial = {0};
         db_next(rows, &search->last_observation, &job.id, &job.commit, &job.host, &job.probe, &stress,
                 DB_ENUM(&trial.status, observation_status_names), &runs, &trial.hits, &trial.passes,
                 &trial.concurrency, &trial.run_seconds, &trial.clean, &trial.ended_at, &trial.setup_seconds,
                 &trial.reused, &for_other_cluster);
         trial = (struct plan_trial){0}) {
        if (!read_probe(&trial.probe, search, &job) || !means_the_same(search, &trial.probe, stress))
            continue;
        if (search->spec.match && trial.hits + trial.passes < runs)
            trial.hits +=
                count_reworded(search, db, search->last_observation, runs - trial.hits - trial.passes);
        if (trial.status != TRIAL_UNTESTABLE && trial.hits + trial.passes == 0 &&
            aliases_explain(search, db, trial.probe.commit, job.probe))
            continue;
        /* Each hunt lists the tests for itself. */
        if (trial.reused && trial.probe.variant.selection.use != SELECTION_NONE)
            continue;
        trial.others = trial.status == TRIAL_RAN ? runs - trial.hits - trial.passes : 0;
        /* To this hunt, another's proof is only runs. */
        if (trial.reused)
            trial.probe.round.number = trial.probe.generation = 0;
        trial.clean |= trial.probe.generation > 0;
        /* A measured batch is shown only as its own cluster's rate, so this hunt still needs one. */
        if (trial.probe.phase == PHASE_MEASURE && for_other_cluster)
            trial.probe.phase = PHASE_REPRODUCE;
        read_pauses(&trial, search, db, job.commit);
        if (is_about_fix(search))
            revise_for_fix(&trial, search, db, search->last_observation);
        g_array_append_val(search->trials, trial);
    }
    db_result_free(rows);
}

/* Whether a test passed beside a failed neighbour, or ran at all, is judged by comparing runs. */
static bool has_new_kind_of_result(struct search *search, struct db *db)
{
    int64_t before = search->example_count;
    search->example_count =
        db_int(db, "SELECT count(*) FROM hunt_examples WHERE for_hunt = ?", search->hunt_id);
    return search->example_count != before;
}

static bool has_open_questions(const struct search *search)
{
    for (guint i = 0; i < search->trials->len; i++)
        if (g_array_index(search->trials, struct plan_trial, i).others)
            return true;
    return is_about_fix(search);
}

static void update_trials(struct search *search, struct db *db, const struct hunt *hunt)
{
    char *signatures =
        db_text(db, "SELECT group_concat(id) FROM signatures WHERE cluster_id = ?", hunt->cluster_id);
    if ((has_new_kind_of_result(search, db) && has_open_questions(search)) ||
        g_strcmp0(signatures, search->hunted_signatures) != 0) {
        g_array_set_size(search->trials, 0);
        search->last_observation = 0;
        g_clear_pointer(&search->absence, g_free);
        if (is_about_fix(search))
            check_test_source(search, db);
    }
    g_free(search->hunted_signatures);
    search->hunted_signatures = signatures;

    read_new_trials(search, db, hunt->emulated);
}

static void gather_in_flight(GArray *in_flight, struct search *search, struct db *db)
{
    struct db_result *rows =
        db_query(db,
                 "SELECT id, commit_id, probe ->> 'host', probe FROM jobs"
                 " WHERE hunt_id = ? AND kind = 'run' AND " JOB_HAS_STARTED " ORDER BY id",
                 search->hunt_id);
    struct plan_probe probe;
    for (struct job_columns job; db_next(rows, &job.id, &job.commit, &job.host, &job.probe);)
        if (read_probe(&probe, search, &job))
            g_array_append_val(in_flight, probe);
    db_result_free(rows);
}

/* Finds the points with these pins whose commit a worker has built for the scenario. */
static void gather_builds(GArray *cached, const struct search *search, struct db *db, const struct hunt *hunt,
                          int scenario, const json_t *pins)
{
    struct job_setup setup = {.variant = {.scenario = scenario, .knob = PLAN_NONE}, .pins = pins};
    struct recipe recipe = recipe_make(&search->spec, &setup);
    char *key = build_key_of(hunt, &search->spec, &recipe);
    struct db_result *commits = db_query(db,
                                         "SELECT commit_id FROM worker_builds WHERE build_key = ?1"
                                         " UNION SELECT commit_id FROM outputs WHERE build_key = ?1",
                                         key);
    for (uint64_t point; db_next(commits, &setup.commit);)
        if (search->axis->ops->locate(&point, search->axis, &setup))
            g_array_append_vals(
                cached, &(struct plan_build){(int32_t)point, search->problem.scenarios[scenario].build}, 1);
    db_result_free(commits);
    g_free(key);
    recipe_clear(&recipe);
}

/* Pins are part of a build's key, so builds are looked for under those of each point that was tried, and under none. */
static json_t *tried_pins(const struct search *search)
{
    json_t *all = json_pack("[n]");
    ARRAY_EACH (const struct plan_trial, trial, search->trials) {
        const json_t *pins = axis_setup(search->axis, trial->probe.commit, &trial->probe.variant).pins;
        bool is_new = json_object_size(pins) > 0;
        JSON_EACH (earlier, all)
            is_new = is_new && !json_equal(earlier, pins);
        if (is_new)
            json_array_append(all, (json_t *)pins);
    }
    return all;
}

static bool is_first_with_its_build(const struct plan_problem *problem, int scenario)
{
    for (int earlier = 0; earlier < scenario; earlier++)
        if (problem->scenarios[earlier].build == problem->scenarios[scenario].build)
            return false;
    return true;
}

static void gather_hosts(GArray *hosts, struct search *search, struct db *db, const struct hunt *hunt,
                         GPtrArray *surveyed)
{
    for (guint i = 0; i < surveyed->len; i++)
        g_array_append_vals(hosts, &(int){search_host_index(search, surveyed->pdata[i])}, 1);
    /* The survey names only a few hosts, and the planner may want the one that has failed. */
    int failing = search_failing_host(search);
    struct job_needs needs = needs_to_run(hunt);
    needs.host = search_host_name(search, failing);
    if (needs.host && !g_ptr_array_find_with_equal_func(surveyed, needs.host, g_str_equal, NULL) &&
        fleet_has_sound_worker(db, &needs))
        g_array_append_val(hosts, failing);
}

void evidence_gather(struct evidence *out, struct search *search, struct db *db, const struct hunt *hunt,
                     const struct fleet_survey *runners)
{
    update_trials(search, db, hunt);
    *out = (struct evidence){
        .in_flight = g_array_new(FALSE, FALSE, sizeof(struct plan_probe)),
        .cached = g_array_new(FALSE, FALSE, sizeof(struct plan_build)),
        .hosts = g_array_new(FALSE, FALSE, sizeof(int)),
        .fixed =
            {
                .trials = (const struct plan_trial *)search->trials->data,
                .trial_count = search->trials->len,
                .tests = polluters_read_listing(search, db),
                .slots = (int)CLAMP(runners->slots, 1, search->spec.jobs),
                .failure_known = hunt->cluster_id || search->spec.match,
                .now = (double)clock_now_ms() / 1000,
                .failure_given = search->spec.keys,
                .seconds_left = hunt->budget_seconds - hunt->seconds,
            },
    };
    gather_in_flight(out->in_flight, search, db);
    json_t *all_pins = tried_pins(search);
    for (int scenario = 0; scenario < search->problem.scenario_count; scenario++)
        if (is_first_with_its_build(&search->problem, scenario))
            JSON_EACH (pins, all_pins)
                gather_builds(out->cached, search, db, hunt, scenario, pins);
    json_decref(all_pins);
    gather_hosts(out->hosts, search, db, hunt, runners->hosts);
}

struct plan_evidence evidence_view(const struct evidence *evidence)
{
    struct plan_evidence view = evidence->fixed;
    view.in_flight = (const struct plan_probe *)evidence->in_flight->data;
    view.in_flight_count = evidence->in_flight->len;
    view.cached = (const struct plan_build *)evidence->cached->data;
    view.cached_count = evidence->cached->len;
    view.hosts = (const int *)evidence->hosts->data;
    view.host_count = evidence->hosts->len;
    return view;
}

void evidence_clear(struct evidence *evidence)
{
    g_array_unref(evidence->in_flight);
    g_array_unref(evidence->cached);
    g_array_unref(evidence->hosts);
}
