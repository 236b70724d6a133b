#include "daemon/intake/check/past.h"

#include "base/branches.h"
#include "base/text_tree.h"
#include "daemon/common/app/clock.h"

/* *are_guesses: they are only the usual names of one branch. */
static json_t *project_branches(bool *are_guesses, const struct project *project, const char *default_branch)
{
    json_t *usual = json_pack("[s,s]", "main", "master"),
           *configured = project ? (json_t *)project->branches : NULL;
    *are_guesses = !configured || json_equal(configured, usual);
    if (*are_guesses && (!default_branch || json_has_text(usual, default_branch)))
        return usual;
    json_decref(usual);
    return *are_guesses ? json_pack("[s]", default_branch) : json_incref(configured);
}

struct target_branches target_branches_choose(const struct project *project,
                                              const struct report_origin *origin, struct branch_hints hints)
{
    bool are_guesses;
    json_t *branches = project_branches(&are_guesses, project, hints.default_branch);
    const char *own = origin->pull_request ? NULL : origin->branch;
    const char *one = hints.chosen                             ? hints.chosen
                      : branches_include(branches, hints.base) ? hints.base
                      : branches_include(branches, own)        ? own
                                                               : NULL;
    bool is_all = !one || (are_guesses ? branches_include(branches, one)
                                       : json_array_size(branches) == 1 && json_has_text(branches, one));
    struct target_branches target = {
        .globs = one ? json_pack("[s]", one) : json_incref(branches),
        .is_own = one && g_strcmp0(one, own) == 0,
        .takes_unnamed = !one && !origin->branch,
        .is_first = is_all || branch_matches(json_string_value(json_array_get(branches, 0)), one),
        .is_all = is_all,
    };
    json_decref(branches);
    return target;
}

/* Only the newest rows of each kind are read, since they are plenty to judge by. */
enum { MAX_FAILURES = 2000, MAX_TEST_RUNS = 20000, MAX_JOB_REPORTS = 2000, MAX_SEARCHED_REPORTS = 50000 };

/* These go with TARGET_VALUES, which fill ?2 to ?6. */
#define MATCHES_TARGET(branch) \
    "EXISTS (SELECT 1 FROM json_each(?2) WHERE branch_matches(json_each.value, " branch "))"
#define ON_TARGET \
    " NOT r.pull_request AND r.created_at >= ?3 AND iif(r.branch IS NULL, ?4, " MATCHES_TARGET("r.branch") ")"
#define NIGHT_NAMED_TARGET MATCHES_TARGET("n.revision")
#define OF_ANOTHER_TRY " NOT coalesce(r.commit_id = ?5, 0) AND NOT coalesce(r.run = ?6, 0)"
#define TARGET_VALUES(past)                                                                      \
    (past)->target->globs, (past)->since, (past)->target->takes_unnamed, (past)->origin->commit, \
        (past)->origin->run

#define RUN_NAME "coalesce(r.job, '') || ' ' || coalesce(r.run, r.commit_id, '#' || r.id)"

void past_init(struct past *past, struct db *db, const struct report_origin *origin,
               const struct target_branches *target)
{
    *past = (struct past){db,
                          origin,
                          target,
                          time(NULL) - (int64_t)PAST_DAYS * SECONDS_PER_DAY,
                          g_ptr_array_new_with_free_func((GDestroyNotify)db_result_free),
                          text_tree_new(g_free, (GDestroyNotify)g_array_unref)};
}

void past_clear(struct past *past)
{
    g_tree_unref(past->job_runs);
    g_ptr_array_unref(past->results);
    repo_close(past->clone);
}

git_repository *past_clone(struct past *past)
{
    const struct project *project = config_find_project(past->config, past->origin->project);
    if (!past->clone && project)
        past->clone = repo_open_clone(past->config, project->repository);
    return past->clone;
}

/* Takes rows. */
static GArray *read_failures(struct past *past, struct db_result *rows)
{
    GArray *failures = g_array_new(FALSE, FALSE, sizeof(struct past_failure));
    for (struct past_failure f; db_next(rows, &f.test, &f.package, &f.parts, &f.platform, &f.job, &f.attempt,
                                        &f.nightly, &f.run, &f.steady);)
        g_array_append_val(failures, f);
    g_ptr_array_add(past->results, rows);
    return failures;
}

GArray *past_failures(struct past *past, const char *cluster)
{
    struct db_result *rows = db_query(
        past->db,
        "SELECT t.name AS test, f.package, f.parts, f.platform, r.job, r.attempt, o.id IS NOT NULL AS nightly,"
        " iif(o.id, o.id || ' ' || f.run, " RUN_NAME ") AS run,"
        " o.stress = '[]' AND NOT (SELECT sum(passes) FROM observations WHERE hunt_id = o.hunt_id) AS steady"
        " FROM (SELECT f.id FROM signatures s CROSS JOIN failures f ON f.signature_id = s.id"
        "  WHERE s.cluster_id = ?1 AND f.created_at >= ?3 AND +f.on_branch AND iif(f.report_id,"
        "   EXISTS (SELECT 1 FROM reports r WHERE r.id = f.report_id AND" OF_ANOTHER_TRY " AND" ON_TARGET "),"
        "   EXISTS (SELECT 1 FROM observations o JOIN night_cells c ON c.hunt_id = o.hunt_id"
        "    JOIN nights n ON n.id = c.night_id WHERE o.id = f.observation_id AND n.commit_id IS NOT ?5"
        "    AND iif(n.revision IS NULL, ?7, ?8 OR " NIGHT_NAMED_TARGET ")))"
        "  ORDER BY f.created_at DESC, f.id DESC LIMIT ?9) newest CROSS JOIN failures f ON f.id = newest.id"
        " LEFT JOIN reports r ON r.id = f.report_id LEFT JOIN observations o ON o.id = f.observation_id"
        " LEFT JOIN tests t ON t.id = f.test_id",
        cluster, TARGET_VALUES(past), past->target->is_first, past->target->is_all, MAX_FAILURES);
    /* Where a job's log and its result file worded a failure differently, it is stored in the result file's words. */
    if (!db_result_size(rows)) {
        db_result_free(rows);
        rows = db_query(
            past->db,
            "SELECT told.test, NULL, NULL, r.platform, r.job, r.attempt, 0, " RUN_NAME ", 0"
            " FROM signatures s CROSS JOIN told_failures told ON told.signature_id = s.id"
            " CROSS JOIN reports r ON r.id = told.report_id WHERE s.cluster_id = ?1 AND" OF_ANOTHER_TRY
            " AND" ON_TARGET " ORDER BY r.created_at DESC, r.id DESC LIMIT ?7",
            cluster, TARGET_VALUES(past), MAX_FAILURES);
    }
    return read_failures(past, rows);
}

GArray *past_quarantined(struct past *past, const char *cluster, int64_t quarantine_id)
{
    int64_t last_id = db_int(past->db, "SELECT last_failure_id FROM quarantines WHERE id = ?", quarantine_id);
    return read_failures(
        past,
        db_query(
            past->db,
            "SELECT t.name, f.package, f.parts, f.platform, r.job, r.attempt, r.id IS NULL,"
            " iif(r.id, " RUN_NAME
            ", f.observation_id || ' ' || f.run), 0 FROM signatures s CROSS JOIN failures f"
            " ON f.id IN (SELECT id FROM failures WHERE signature_id = s.id AND +id <= ?2"
            "  AND (+report_id IS NOT NULL OR +on_branch) ORDER BY created_at DESC LIMIT ?3)"
            " LEFT JOIN reports r ON r.id = f.report_id LEFT JOIN tests t ON t.id = f.test_id WHERE s.cluster_id = ?1"
            " UNION ALL SELECT * FROM (SELECT told.test, NULL, NULL, r.platform, r.job, r.attempt, 0, " RUN_NAME
            ", 0"
            "  FROM signatures s CROSS JOIN told_failures told ON told.signature_id = s.id"
            "  CROSS JOIN reports r ON r.id = told.report_id WHERE s.cluster_id = ?1 AND NOT s.failures"
            "  AND told.failure_id <= ?2 LIMIT ?3)",
            cluster, last_id, MAX_FAILURES));
}

static GArray *read_runs(struct past *past, const char *job)
{
    struct db_result *rows = db_query(
        past->db,
        "SELECT run, platform, max(attempt) AS attempt, count(named) > 0 AS failed, max(named) = 0 AS blind FROM"
        " (SELECT " RUN_NAME " AS run, r.platform, r.attempt, r.created_at, r.id,"
        "   (SELECT max(test_id IS NOT NULL) FROM failures WHERE report_id = r.id) AS named"
        "  FROM (SELECT id FROM reports WHERE project_id = (SELECT id FROM projects WHERE name = ?1)"
        "   AND NOT pull_request AND created_at >= ?3 ORDER BY created_at DESC LIMIT ?8) recent"
        "  CROSS JOIN reports r ON r.id = recent.id WHERE r.job IS ?7 AND" OF_ANOTHER_TRY " AND" ON_TARGET
        " LIMIT ?9)"
        " GROUP BY run, platform ORDER BY min(created_at) DESC, min(id) DESC",
        past->origin->project, TARGET_VALUES(past), job, MAX_SEARCHED_REPORTS, MAX_JOB_REPORTS);
    GArray *runs = g_array_new(FALSE, FALSE, sizeof(struct past_run));
    for (struct past_run run;
         db_next(rows, &run.run, &run.platform, &run.last_attempt, &run.failed, &run.blind);)
        g_array_append_val(runs, run);
    g_ptr_array_add(past->results, rows);
    return runs;
}

const GArray *past_runs(struct past *past, const char *job)
{
    GArray *runs = g_tree_lookup(past->job_runs, job ? job : "");
    if (!runs)
        g_tree_insert(past->job_runs, g_strdup(job ? job : ""), runs = read_runs(past, job));
    return runs;
}

struct test_record past_test_record(const struct past *past, int64_t test_id, const char *platform)
{
    struct db_result *row = db_query(
        past->db,
        "WITH runs AS MATERIALIZED (SELECT x.passed, x.report_id, r.created_at FROM test_results x"
        "  CROSS JOIN reports r ON r.id = x.report_id WHERE x.test_id = ?1 AND" ON_TARGET
        "  AND x.created_at >= ?3 AND coalesce(r.platform = ?7, 1) ORDER BY x.created_at DESC, x.report_id DESC LIMIT ?9)"
        " SELECT sum(passed) AS passes, (SELECT count(*) = ?8 AND sum(passed) = 0 FROM"
        "  (SELECT passed FROM runs ORDER BY created_at DESC, report_id DESC LIMIT ?8)) AS steady FROM runs",
        test_id, TARGET_VALUES(past), platform, PAST_STEADY_FAILURES, MAX_TEST_RUNS);
    struct test_record record = {0};
    db_next(row, &record.passes, &record.steady);
    db_result_free(row);
    return record;
}

int64_t past_attempts(const struct past *past, const char *cluster, const char *test)
{
    return db_int(
        past->db,
        "SELECT count(DISTINCT r.attempt) FROM clusters c CROSS JOIN reports r ON r.project_id = c.project_id"
        " CROSS JOIN failures f ON f.report_id = r.id CROSS JOIN signatures s ON s.id = f.signature_id"
        " LEFT JOIN tests t ON t.id = f.test_id"
        " WHERE c.id = ?1 AND s.cluster_id = ?1 AND r.run = ? AND r.job IS ? AND r.attempt < ? AND t.name IS ?",
        cluster, past->origin->run, past->origin->job, past->origin->attempt, test);
}
