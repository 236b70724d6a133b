#include "daemon/clusters/branch_fixes.h"

#include "base/branches.h"
#include "daemon/common/app/clock.h"
#include "daemon/common/app/projects.h"
#include "daemon/common/git/picks.h"

enum {
    RECENT_S = 30 * SECONDS_PER_DAY, /* as far back as a check looks */
    /* An older answer is not trusted, since the fix may have been backported since. */
    FRESH_S = 3600,
    MAX_FIXES = 200,
    MAX_BRANCHES = 50,
};

bool cluster_is_closed(char **fix, struct db *db, const char *cluster_id)
{
    /* An issue that was closed by disabling its test has not fixed the cluster. */
    struct db_result *row = db_query(
        db,
        "SELECT state = 'not-planned' OR state = 'fixed'"
        " AND EXISTS (SELECT 1 FROM cluster_marks WHERE cluster_id = ?1 AND state = 'fixed'), fix_commit"
        " FROM cluster_issues WHERE cluster_id = ?1",
        cluster_id);
    if (!db_result_size(row)) {
        db_result_free(row);
        row = db_query(
            db,
            "SELECT h.verdict = 'fixed', h.spec ->> 'new' FROM clusters c JOIN hunts h ON h.cluster_id = c.id"
            " WHERE c.current_id = ? AND h.origin <> 'local' AND h.goal <> 'fix' AND h.spec ->> 'pull_request' IS NULL"
            " AND h.verdict IN ('fixed', 'not-fixed', 'reproduced', 'culprit') ORDER BY h.id DESC LIMIT 1",
            cluster_id);
    }
    bool closed = false;
    const char *commit = NULL;
    db_next(row, &closed, &commit);
    if (fix)
        *fix = g_strdup(closed ? commit : NULL);
    db_result_free(row);
    return closed;
}

bool branch_lacks_fix(struct db *db, int64_t project_id, const char *branch, const char *fix)
{
    return db_int(db,
                  "SELECT 1 FROM branch_fixes WHERE project_id = ? AND fix_commit = ? AND branch = ?"
                  " AND found_commit IS NULL AND checked_at > unixepoch() - ?",
                  project_id, fix, branch, FRESH_S);
}

json_t *branch_fixes_view(struct db *db, const char *cluster_id)
{
    char *fix;
    cluster_is_closed(&fix, db, cluster_id);
    json_t *view =
        fix ? json_pack(
                  "{s:s,s:o}", "commit", fix, "branches",
                  db_rows(db,
                          "SELECT branch, found_commit IS NOT NULL AS \"has_fix:bool\","
                          " found_commit AS \"commit\" FROM branch_fixes WHERE fix_commit = ?"
                          " AND project_id = (SELECT project_id FROM clusters WHERE id = ?) ORDER BY branch",
                          fix, cluster_id))
            : NULL;
    g_free(fix);
    return view;
}

/* The commits that fix the project's clusters which have failed lately. */
static json_t *recent_fixes(struct db *db, int64_t project_id)
{
    struct db_result *rows = db_query(
        db,
        "SELECT c.current_id, (SELECT max(last_seen) FROM signatures WHERE cluster_id = c.current_id) AS seen"
        " FROM (SELECT cluster_id FROM issues WHERE fix_commit IS NOT NULL"
        "  UNION SELECT cluster_id FROM hunts WHERE project_id = ?1 AND verdict = 'fixed') fixed CROSS JOIN clusters c ON c.id = fixed.cluster_id"
        " WHERE c.project_id = ?1 AND seen > unixepoch() - ?2 ORDER BY seen DESC LIMIT ?3",
        project_id, RECENT_S, MAX_FIXES);
    json_t *fixes = json_array();
    int64_t seen;
    for (const char *cluster_id; db_next(rows, &cluster_id, &seen);) {
        char *fix;
        cluster_is_closed(&fix, db, cluster_id);
        if (fix && !json_has_text(fixes, fix))
            json_array_append_new(fixes, json_string(fix));
        g_free(fix);
    }
    db_result_free(rows);
    return fixes;
}

struct branch_tip {
    git_time_t time;
    char *name, *commit;
};

static void clear_tip(void *data)
{
    struct branch_tip *tip = data;
    g_free(tip->name);
    g_free(tip->commit);
}

static int newest_first(const void *a, const void *b)
{
    const struct branch_tip *first = a, *second = b;
    return (first->time < second->time) - (first->time > second->time);
}

/* The struct branch_tip of the project's branches that moved last. repo may be NULL. */
static GArray *read_tips(git_repository *repo, const json_t *globs)
{
    GArray *tips = g_array_new(FALSE, FALSE, sizeof(struct branch_tip));
    g_array_set_clear_func(tips, clear_tip);
    git_branch_iterator *branches = NULL;
    git_reference *branch;
    git_branch_t type;
    if (repo)
        git_branch_iterator_new(&branches, repo, GIT_BRANCH_LOCAL);
    while (branches && git_branch_next(&branch, &type, branches) == 0) {
        const char *name = git_reference_shorthand(branch);
        git_object *commit = NULL;
        if (g_utf8_validate(name, -1, NULL) && branches_include(globs, name) &&
            git_reference_peel(&commit, branch, GIT_OBJECT_COMMIT) == 0) {
            struct branch_tip tip = {git_commit_time((git_commit *)commit), g_strdup(name),
                                     g_strdup(git_oid_tostr_s(git_object_id(commit)))};
            g_array_append_val(tips, tip);
        }
        git_object_free(commit);
        git_reference_free(branch);
    }
    git_branch_iterator_free(branches);
    g_array_sort(tips, newest_first);
    return g_array_set_size(tips, MIN(tips->len, MAX_BRANCHES));
}

/* Appends [fix, branch, tip, found] to rows, unless git cannot tell. */
static int examine(json_t *rows, struct store *store, git_repository *repo, int64_t project_id,
                   const char *fix, const struct branch_tip *tip, struct error *err)
{
    struct db *db = store_read(store);
    struct db_result *last = db_query(
        db,
        "SELECT tip, found_commit FROM branch_fixes WHERE project_id = ? AND fix_commit = ? AND branch = ?",
        project_id, fix, tip->name);
    int rc = store_end(store, db, 0, err);
    const char *old_tip = NULL, *had = NULL;
    db_next(last, &old_tip, &had);
    bool stands = g_strcmp0(old_tip, tip->commit) == 0 || (had && repo_contains(repo, tip->commit, old_tip));
    char *found = g_strdup(stands ? had : NULL);
    if (stands || picks_find(&found, repo, tip->commit, fix, had ? NULL : old_tip) != PICK_UNKNOWN)
        json_array_append_new(rows, json_pack("[s,s,s,s?]", fix, tip->name, tip->commit, found));
    g_free(found);
    db_result_free(last);
    return rc;
}

static int refresh(struct app *app, const struct config *config, const struct project *project,
                   int64_t project_id, const json_t *fixes, const atomic_bool *stopping, struct error *err)
{
    git_repository *repo = NULL;
    if (json_array_size(fixes) && repo_fetch(&repo, config, project->repository, stopping, err) < 0)
        return -1;
    GArray *tips = read_tips(repo, project->branches);
    json_t *rows = json_array();
    int rc = 0;
    JSON_EACH (fix, fixes)
        ARRAY_EACH (const struct branch_tip, tip, tips)
            if (rc == 0 && !*stopping)
                rc = examine(rows, app->store, repo, project_id, json_string_value(fix), tip, err);
    if (rc == 0 && !*stopping) {
        struct db *db = store_write(app->store);
        db_exec(db, "DELETE FROM branch_fixes WHERE project_id = ?", project_id);
        db_exec(
            db,
            "INSERT INTO branch_fixes SELECT ?, value ->> 0, value ->> 1, value ->> 2, value ->> 3, unixepoch()"
            " FROM json_each(?)",
            project_id, rows);
        rc = store_end(app->store, db, 0, err);
    }
    json_decref(rows);
    g_array_unref(tips);
    repo_close(repo);
    return rc;
}

struct branch_watch {
    struct app *app;
    GHashTable *last_looks; /* struct last_look by project name */
};

struct last_look {
    int64_t ended_ms, event_id;
    json_t *fixes;
    bool failed;
    struct error error;
};

static void free_look(void *look)
{
    json_decref(((struct last_look *)look)->fixes);
    g_free(look);
}

struct branch_watch *branch_watch_new(struct app *app)
{
    struct branch_watch watch = {app, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_look)};
    return g_memdup2(&watch, sizeof watch);
}

void branch_watch_free(void *watch)
{
    g_hash_table_unref(((struct branch_watch *)watch)->last_looks);
    g_free(watch);
}

/* It fetches at each interval, and at once for a new fix. Most of those come with an event. */
static void look(struct last_look *last, struct app *app, const struct config *config,
                 const struct project *project, const atomic_bool *stopping)
{
    bool is_due = (double)(clock_now_ms() - last->ended_ms) >= 1000 * project->triage.interval_s;
    struct db *db = store_read(app->store);
    int64_t project_id = project_find(db, project->name), event_id = db_int(db, "SELECT max(id) FROM events");
    json_t *fixes = is_due || event_id != last->event_id ? recent_fixes(db, project_id) : NULL;
    last->event_id = event_id;
    if (store_end(app->store, db, 0, &last->error) < 0) {
        last->failed = true;
    } else if (fixes && (!json_equal(fixes, last->fixes) || (is_due && json_array_size(fixes)))) {
        last->failed = refresh(app, config, project, project_id, fixes, stopping, &last->error) < 0;
        json_decref(last->fixes);
        last->fixes = json_incref(fixes);
    }
    if (is_due)
        last->ended_ms = clock_now_ms();
    json_decref(fixes);
}

int branch_watch_tick(void *data, const atomic_bool *stopping, struct error *err)
{
    struct branch_watch *watch = data;
    struct config *config = app_config(watch->app);
    int rc = 0;
    ARRAY_EACH (const struct project, project, config->projects) {
        if (!project->repository || *stopping)
            continue;
        struct last_look *last = g_hash_table_lookup(watch->last_looks, project->name);
        if (!last)
            g_hash_table_insert(watch->last_looks, g_strdup(project->name),
                                last = g_new0(struct last_look, 1));
        look(last, watch->app, config, project, stopping);
        if (last->failed && rc == 0 && !*stopping)
            rc = error_set(err, ERR_TRANSIENT, "%s: %s", project->name, last->error.message);
    }
    config_unref(config);
    return rc;
}
