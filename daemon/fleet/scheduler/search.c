#include "daemon/fleet/scheduler/search.h"

#include <string.h>

#include "base/git/mirror.h"
#include "base/text_tree.h"
#include "core/profile/profile.h"
#include "daemon/clusters/test_ids.h"
#include "daemon/hunts/history/suspects.h"
#include "daemon/hunts/hunts.h"

/* Of the hunted test, for the priors. */
enum { MAX_CI_RESULTS = 20000 };

/* A night's hunts, and one that resumes, have no need to fetch. */
static bool open_without_fetching(struct search *search, const char *cache_dir, const char *repository)
{
    char *path = mirror_path(cache_dir, repository);
    struct error ignored;
    bool open = json_get_bool(search->spec, "pinned") && g_file_test(path, G_FILE_TEST_IS_DIR) &&
                repo_open(&search->repo, path, &ignored) == 0;
    char *id = NULL;
    if (open && repo_resolve(&id, search->repo, json_get_text(search->spec, "new", ""), &ignored) < 0)
        g_clear_pointer(&search->repo, repo_close);
    g_free(id);
    g_free(path);
    return search->repo;
}

static int open_repository(struct search *search, const struct config *config, bool local,
                           const atomic_bool *cancel, struct error *err)
{
    const char *repository = json_get_text(json_object_get(search->spec, "source"), "repository", NULL);
    const char *cache_dir = json_get_text(config->root, "cache", "");
    if (local)
        return repository ? repo_open(&search->repo, repository, err) : 0;
    if (open_without_fetching(search, cache_dir, repository))
        return 0;
    return repo_fetch(&search->repo, config, repository, cancel, err);
}

static json_t *resolve_end(const char **missing, const struct search *search, const char *rev,
                           struct error *err)
{
    const json_t *branches = json_object_get(json_object_get(search->spec, "source"), "branches");
    char *id;
    if ((branches ? repo_resolve_on(&id, search->repo, rev, branches, err)
                  : repo_resolve(&id, search->repo, rev, err)) < 0) {
        *missing = err->code == ERR_NOT_FOUND ? rev : NULL;
        return NULL;
    }
    json_t *end = json_string(id);
    g_free(id);
    return end;
}

/* *missing, which the spec lends, is the end that the project's branches lack, if that is the error. */
static int resolve_ends(const char **missing, struct search *search, struct error *err)
{
    int rc = json_object_set_new(search->spec, "new",
                                 resolve_end(missing, search, json_get_text(search->spec, "new", NULL), err));
    json_t *old = json_object_get(search->spec, "old");
    for (size_t i = 0; rc == 0 && i < json_array_size(old); i++)
        rc = json_array_set_new(old, i,
                                resolve_end(missing, search, json_string_value(json_array_get(old, i)), err));
    return rc < 0 ? -1 : json_object_set_new(search->spec, "pinned", json_true());
}

static int load_history(struct search *search, struct error *err)
{
    const json_t *old = json_object_get(search->spec, "old");
    const char *new = json_get_text(search->spec, "new", NULL);
    enum plan_goal goal = search->problem.goal;
    if (goal == GOAL_CULPRIT || goal == GOAL_FIX)
        return history_load(&search->history, search->repo, old, new, err);
    const char *failing = goal == GOAL_VERIFY ? json_string_value(json_array_get(old, 0)) : NULL;
    if (failing && strcmp(failing, new) == 0)
        return error_set(err, ERR_INPUT, "%.12s is the commit at which it failed, so it cannot hold the fix",
                         new);
    history_of_ends(&search->history, failing, new);
    return 0;
}

/* Hits from before the passes that were read would make old commits look bad. */
static void add_ci_counts(struct search *search, struct db *db, const json_t *hunt)
{
    json_t *counts = db_rows(
        db,
        "WITH results AS MATERIALIZED (SELECT report_id, passed, created_at FROM test_results"
        "  WHERE test_id = ?1 ORDER BY created_at DESC LIMIT ?4)"
        " SELECT r.commit_id, sum(hit) AS hits, sum(passed) AS passes FROM ("
        " SELECT report_id, 0 AS hit, passed FROM results UNION ALL"
        " SELECT * FROM (SELECT DISTINCT f.report_id, 1, 0 FROM signatures s"
        "  JOIN failures f ON f.signature_id = s.id WHERE s.cluster_id = ?2 AND f.report_id IS NOT NULL"
        "  AND f.created_at >= (SELECT iif(count(*) = ?4, min(created_at), 0) FROM results)"
        "  AND (?3 || '-') GLOB coalesce(f.platform, ?3) || '-*' ORDER BY f.created_at DESC LIMIT ?4))"
        " JOIN reports r ON r.id = report_id WHERE NOT r.pull_request AND r.commit_id IS NOT NULL"
        " AND (?3 || '-') GLOB coalesce(r.platform, ?3) || '-*' GROUP BY 1",
        test_id_find(db, json_get_int(hunt, "project_id", 0), json_get_text(search->spec, "test_name", NULL)),
        json_get_text(hunt, "cluster_id", NULL), json_get_text(hunt, "platform", ""), MAX_CI_RESULTS);
    JSON_EACH (row, counts) {
        int32_t index = history_index(&search->history, json_get_text(row, "commit_id", ""));
        if (index == PLAN_NONE)
            continue;
        search->history.commits[index].ci_hits = (int32_t)json_get_int(row, "hits", 0);
        search->history.commits[index].ci_passes = (int32_t)json_get_int(row, "passes", 0);
    }
    json_decref(counts);
}

static int add_priors(struct search *search, struct store *store, const json_t *hunt, struct error *err)
{
    if (search->problem.goal != GOAL_CULPRIT && search->problem.goal != GOAL_FIX)
        return 0;
    struct db *db = store_read(store);
    add_ci_counts(search, db, hunt);
    json_t *files = db_column(db,
                              "SELECT DISTINCT file.value FROM signatures s, json_each(s.files) file"
                              " WHERE s.cluster_id = ? ORDER BY file.key",
                              json_get_text(hunt, "cluster_id", NULL));
    int rc = store_end(store, db, 0, err);
    suspects_mark(&search->history, search->repo, files);
    json_decref(files);
    return rc;
}

static int load_spec(struct search *search, struct store *store, struct error *err)
{
    struct db *db = store_read(store);
    json_t *row = db_row(db, "SELECT spec AS \"spec:json\" FROM hunts WHERE id = ?", search->hunt_id);
    search->spec = json_incref(json_object_get(row, "spec"));
    json_decref(row);
    return store_end(store, db, 0, err);
}

/* So that a branch that moves cannot change what a resumed hunt is about. */
static int pin_ends(struct search *search, struct store *store, struct error *err)
{
    const char *missing = NULL;
    int rc = resolve_ends(&missing, search, err);
    struct db *db = store_write(store);
    if (rc == 0)
        hunt_set_spec(db, search->hunt_id, search->spec);
    else
        hunt_note_missing(db, search->hunt_id, missing);
    return store_end(store, db, 0, err) < 0 ? -1 : rc;
}

int search_open(struct search **out, struct app *app, const struct config *config, const json_t *hunt,
                const atomic_bool *cancel, struct error *err)
{
    struct search *search = g_new(struct search, 1);
    *search = (struct search){
        .hunt_id = json_get_int(hunt, "id", 0),
        .hosts = g_ptr_array_new_with_free_func(g_free),
        .trials = g_array_new(FALSE, FALSE, sizeof(struct plan_trial)),
        .checked_names = text_tree_new(g_free, NULL),
    };
    struct plan_problem *problem = &search->problem;
    if (hunt_goal_parse(&problem->goal, json_get_text(hunt, "goal", ""), err) < 0 ||
        load_spec(search, app->store, err) < 0 ||
        open_repository(search, config, json_get_bool(hunt, "local"), cancel, err) < 0 ||
        (search->repo && pin_ends(search, app->store, err) < 0) || load_history(search, err) < 0 ||
        add_priors(search, app->store, hunt, err) < 0) {
        search_close(search);
        return -1;
    }
    profile_describe(problem, json_object_get(search->spec, "profile"));
    problem->commits = search->history.commits;
    problem->commit_count = search->history.count;
    problem->has_neighbours = json_object_get(search->spec, "neighbours");
    problem->minimise = json_get_bool(search->spec, "minimise");
    problem->only_samples = strcmp(json_get_text(hunt, "origin", ""), "nightly") == 0;
    problem->measure_runs = json_get_int(search->spec, "measure_runs", 0);
    problem->seed = (uint32_t)json_get_int(hunt, "seed", 0);
    search->planner = planner_new(problem);
    *out = search;
    return 0;
}

void search_close(struct search *search)
{
    if (!search)
        return;
    if (search->planner)
        planner_free(search->planner);
    g_free((void *)search->problem.scenarios);
    g_free((void *)search->problem.knobs);
    history_clear(&search->history);
    repo_close(search->repo);
    json_decref(search->spec);
    g_ptr_array_unref(search->hosts);
    g_array_unref(search->trials);
    g_free(search->hunted_signatures);
    g_tree_unref(search->checked_names);
    g_free(search->absence);
    g_free(search);
}

int search_host_index(struct search *search, const char *host)
{
    guint index;
    if (!host)
        return PLAN_NONE;
    if (g_ptr_array_find_with_equal_func(search->hosts, host, g_str_equal, &index))
        return (int)index;
    g_ptr_array_add(search->hosts, g_strdup(host));
    return (int)search->hosts->len - 1;
}

int search_failing_host(const struct search *search)
{
    for (guint i = 0; i < search->trials->len; i++)
        if (g_array_index(search->trials, struct plan_trial, i).hits > 0)
            return g_array_index(search->trials, struct plan_trial, i).probe.host;
    return PLAN_NONE;
}

const char *search_host_name(const struct search *search, int index)
{
    return index == PLAN_NONE ? NULL : search->hosts->pdata[index];
}
