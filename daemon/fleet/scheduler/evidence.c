#include "daemon/fleet/scheduler/evidence.h"

#include "daemon/fleet/scheduler/enqueue.h"
#include "daemon/fleet/scheduler/fix_evidence.h"
#include "daemon/fleet/scheduler/probe.h"
#include "daemon/hunts/observations.h"

/* The columns that a job and an observation share. */
struct job_columns {
    const char *commit, *host;
    const json_t *probe;
};

/* Maps a job back to the planner's probe. False if it is not on the hunt's axis, or its scenario is unknown. */
static bool read_probe(struct plan_probe *probe, struct search *search, const struct job_columns *job)
{
    if (!probe_from_json(probe, job->probe, &search->profile))
        return false;
    probe->host = search_host_index(search, job->host);
    uint64_t point;
    if (!search->axis->ops->locate(&point, search->axis, &(struct job_setup){job->commit, probe->variant}))
        return false;
    probe->commit = (int32_t)point;
    probe->variant.setting = NULL;
    return true;
}

/* Another hunt's profile may mean something else by the same names and numbers. */
static bool means_the_same(const struct search *search, const struct plan_probe *probe, const json_t *stress)
{
    const struct plan_problem *problem = &search->problem;
    if (probe->variant.knob >= problem->knob_count ||
        (problem->switch_count < PLAN_MAX_SWITCHES && probe->variant.switches >> problem->switch_count))
        return false;
    struct job_setup setup = axis_setup(search->axis, probe->commit, &probe->variant);
    json_t *settings = recipe_settings(&search->spec, &setup.variant);
    bool same = json_equal(settings, stress);
    json_decref(settings);
    return same;
}

static bool is_about_fix(const struct search *search)
{
    return search->problem.goal == GOAL_FIX || search->problem.goal == GOAL_VERIFY;
}

static void read_new_trials(struct search *search, struct db *db, bool emulated)
{
    struct db_result *rows = db_query(
        db,
        "SELECT id, commit_id, host, probe, stress, status, runs, hits, passes, concurrency, run_seconds,"
        " setup_seconds, hunt_id <> for_hunt, hunt_id <> for_hunt AND cluster_id IS NOT (SELECT c.current_id"
        "  FROM hunts h JOIN clusters c ON c.id = h.cluster_id WHERE h.id = hunt_id)"
        " FROM hunt_evidence WHERE for_hunt = ? AND id > ? AND emulated = ? ORDER BY id",
        search->hunt_id, search->last_observation, emulated);
    struct job_columns job;
    const json_t *stress;
    int64_t runs;
    bool for_other_cluster;
    for (struct plan_trial trial = {0}; db_next(
             rows, &search->last_observation, &job.commit, &job.host, &job.probe, &stress,
             DB_ENUM(&trial.status, observation_status_names), &runs, &trial.hits, &trial.passes,
             &trial.concurrency, &trial.run_seconds, &trial.setup_seconds, &trial.reused, &for_other_cluster);
         trial = (struct plan_trial){0}) {
        if (!read_probe(&trial.probe, search, &job) || !means_the_same(search, &trial.probe, stress))
            continue;
        trial.others = trial.status == TRIAL_RAN ? runs - trial.hits - trial.passes : 0;
        /* A measured batch is shown only as its own cluster's rate, so this hunt still needs one. */
        if (trial.probe.phase == PHASE_MEASURE && for_other_cluster)
            trial.probe.phase = PHASE_REPRODUCE;
        if (is_about_fix(search))
            fix_evidence_revise(&trial, search, db, search->last_observation);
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
            fix_evidence_check_source(search, db);
    }
    g_free(search->hunted_signatures);
    search->hunted_signatures = signatures;

    read_new_trials(search, db, hunt->emulated);
}

static void gather_in_flight(GArray *in_flight, struct search *search, struct db *db)
{
    struct db_result *rows =
        db_query(db,
                 "SELECT commit_id, probe ->> 'host', probe FROM jobs"
                 " WHERE hunt_id = ? AND kind = 'run' AND " JOB_HAS_STARTED " ORDER BY id",
                 search->hunt_id);
    struct plan_probe probe;
    for (struct job_columns job; db_next(rows, &job.commit, &job.host, &job.probe);)
        if (read_probe(&probe, search, &job))
            g_array_append_val(in_flight, probe);
    db_result_free(rows);
}

/* Finds the points whose commit a worker has built for the scenario. */
static void gather_builds(GArray *cached, const struct search *search, struct db *db, const struct hunt *hunt,
                          int scenario)
{
    struct job_setup setup = {.variant = {.scenario = scenario, .knob = PLAN_NONE}};
    struct recipe recipe = recipe_make(&search->spec, &setup.variant);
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
                .slots = (int)CLAMP(runners->slots, 1, search->spec.jobs),
                .failure_known = hunt->cluster_id || search->spec.match,
                .seconds_left = hunt->budget_seconds - hunt->seconds,
            },
    };
    gather_in_flight(out->in_flight, search, db);
    for (int scenario = 0; scenario < search->problem.scenario_count; scenario++)
        if (is_first_with_its_build(&search->problem, scenario))
            gather_builds(out->cached, search, db, hunt, scenario);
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
