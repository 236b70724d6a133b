#include "daemon/fleet/scheduler/evidence.h"

#include <string.h>

#include "daemon/fleet/scheduler/fix_evidence.h"
#include "daemon/fleet/scheduler/fleet.h"
#include "daemon/fleet/scheduler/jobs.h"
#include "daemon/fleet/scheduler/probe.h"
#include "daemon/hunts/recipe.h"

static bool read_probe(struct plan_probe *probe, struct search *search, const json_t *row)
{
    if (!probe_from_json(probe, json_object_get(row, "probe"), json_object_get(search->spec, "profile")))
        return false;
    probe->commit = history_index(&search->history, json_get_text(row, "commit_id", NULL));
    probe->host = search_host_index(search, json_get_text(row, "host", NULL));
    return probe->commit != PLAN_NONE;
}

/* Another hunt's profile may mean something else by the same names and numbers. */
static bool means_the_same(const struct search *search, const struct plan_variant *variant,
                           const json_t *stress)
{
    const struct plan_problem *problem = &search->problem;
    if (variant->knob >= problem->knob_count ||
        (problem->switch_count < PLAN_MAX_SWITCHES && variant->switches >> problem->switch_count))
        return false;
    json_t *settings = recipe_stress(search->spec, variant);
    bool same = json_equal(settings, stress);
    json_decref(settings);
    return same;
}

static bool is_about_fix(const struct search *search)
{
    return search->problem.goal == GOAL_FIX || search->problem.goal == GOAL_VERIFY;
}

static void add_trial(struct search *search, struct db *db, const json_t *row)
{
    const char *status = json_get_text(row, "status", "");
    struct plan_trial trial = {
        .status = strcmp(status, "ran") == 0      ? TRIAL_RAN
                  : strcmp(status, "absent") == 0 ? TRIAL_ABSENT
                                                  : TRIAL_UNTESTABLE,
        .hits = json_get_int(row, "hits", 0),
        .passes = json_get_int(row, "passes", 0),
        .concurrency = (int)json_get_int(row, "concurrency", 1),
        .run_seconds = json_get_real(row, "run_seconds", 0),
        .setup_seconds = json_get_real(row, "setup_seconds", 0),
        .reused = json_get_bool(row, "reused"),
    };
    trial.others = trial.status == TRIAL_RAN ? json_get_int(row, "runs", 0) - trial.hits - trial.passes : 0;
    if (!read_probe(&trial.probe, search, row) ||
        !means_the_same(search, &trial.probe.variant, json_object_get(row, "stress")))
        return;
    /* A batch is shown only as its own cluster's rate, so this hunt still needs one. */
    if (trial.probe.phase == PHASE_MEASURE && json_get_bool(row, "for_other_cluster"))
        trial.probe.phase = PHASE_REPRODUCE;
    if (is_about_fix(search))
        fix_evidence_revise(&trial, search, db, json_get_int(row, "id", 0));
    g_array_append_val(search->trials, trial);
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

static void update_trials(struct search *search, struct db *db, const json_t *hunt)
{
    char *signatures = db_text(db, "SELECT group_concat(id) FROM signatures WHERE cluster_id = ?",
                               json_get_text(hunt, "cluster_id", NULL));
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

    json_t *rows = db_rows(
        db,
        "SELECT id, commit_id, host, probe AS \"probe:json\", stress AS \"stress:json\", status, runs, hits, passes,"
        " concurrency, run_seconds, setup_seconds, hunt_id <> for_hunt AS reused,"
        " hunt_id <> for_hunt AND cluster_id IS NOT (SELECT c.current_id"
        "  FROM hunts h JOIN clusters c ON c.id = h.cluster_id WHERE h.id = hunt_id) AS for_other_cluster"
        " FROM hunt_evidence WHERE for_hunt = ? AND id > ? AND emulated = ? ORDER BY id",
        search->hunt_id, search->last_observation, json_get_bool(hunt, "emulated"));
    JSON_EACH (row, rows) {
        add_trial(search, db, row);
        search->last_observation = json_get_int(row, "id", 0);
    }
    json_decref(rows);
}

static void gather_in_flight(GArray *in_flight, struct search *search, struct db *db)
{
    json_t *rows = db_rows(db,
                           "SELECT commit_id, probe AS \"probe:json\", probe ->> 'host' AS host FROM jobs"
                           " WHERE hunt_id = ? AND kind = 'run' AND " JOB_HAS_STARTED " ORDER BY id",
                           search->hunt_id);
    JSON_EACH (row, rows) {
        struct plan_probe probe;
        if (read_probe(&probe, search, row))
            g_array_append_val(in_flight, probe);
    }
    json_decref(rows);
}

static void gather_builds(GArray *cached, const struct search *search, struct db *db, const json_t *hunt,
                          int scenario)
{
    json_t *recipe =
        recipe_for(search->spec, &(struct plan_variant){.scenario = scenario, .knob = PLAN_NONE});
    char *key = job_build_key(hunt, search->spec, recipe);
    json_t *commits = db_column(db,
                                "SELECT commit_id FROM worker_builds WHERE build_key = ?1"
                                " UNION SELECT commit_id FROM outputs WHERE build_key = ?1",
                                key);
    JSON_EACH (commit, commits) {
        struct plan_build build = {history_index(&search->history, json_string_value(commit)),
                                   search->problem.scenarios[scenario].build};
        if (build.commit != PLAN_NONE)
            g_array_append_val(cached, build);
    }
    json_decref(commits);
    g_free(key);
    json_decref(recipe);
}

static bool is_first_with_its_build(const struct plan_problem *problem, int scenario)
{
    for (int earlier = 0; earlier < scenario; earlier++)
        if (problem->scenarios[earlier].build == problem->scenarios[scenario].build)
            return false;
    return true;
}

/* The survey names only a few hosts, and the planner may want the one that has failed. */
static void add_failing_host(GArray *hosts, const struct search *search, struct db *db, const json_t *hunt,
                             const json_t *surveyed)
{
    int index = search_failing_host(search);
    const char *host = search_host_name(search, index);
    json_t *needs = job_needs(hunt, false);
    json_object_set_new(needs, "host", json_text(host));
    if (host && !json_object_get(surveyed, host) && fleet_has_sound_worker(db, needs))
        g_array_append_val(hosts, index);
    json_decref(needs);
}

void evidence_gather(struct evidence *out, struct search *search, struct db *db, const json_t *hunt,
                     const json_t *survey)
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
                .slots =
                    (int)CLAMP(json_get_int(survey, "slots", 1), 1, json_get_int(search->spec, "jobs", 1)),
                .failure_known =
                    json_get_text(hunt, "cluster_id", NULL) || json_object_get(search->spec, "match"),
                .seconds_left = json_get_real(hunt, "seconds_left", 0),
            },
    };
    gather_in_flight(out->in_flight, search, db);
    for (int scenario = 0; scenario < search->problem.scenario_count; scenario++)
        if (is_first_with_its_build(&search->problem, scenario))
            gather_builds(out->cached, search, db, hunt, scenario);
    const char *host;
    json_t *unused;
    json_object_foreach (json_object_get(survey, "hosts"), host, unused) {
        int index = search_host_index(search, host);
        g_array_append_val(out->hosts, index);
    }
    add_failing_host(out->hosts, search, db, hunt, json_object_get(survey, "hosts"));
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
