#include "daemon/fleet/scheduler/fix_evidence.h"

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
    if (search->problem.goal == GOAL_VERIFY) {
        trial->other_forms = db_int(db, FAILED_RUNS " AND relation = 'own'", search->hunt_id, observation_id);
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
    trial->hits += MIN(disguised, trial->others);
    trial->others -= MIN(disguised, trial->others);
}

void fix_evidence_revise(struct plan_trial *trial, struct search *search, struct db *db,
                         int64_t observation_id)
{
    if (trial->status != TRIAL_RAN || trial->probe.commit == 0)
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

void fix_evidence_check_source(struct search *search, struct db *db)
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
