#include "daemon/fleet/scheduler/fix_evidence.h"

#include <string.h>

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
static char *why_absent(const struct search *search, struct db *db, int64_t observation_id)
{
    return db_text(
        db,
        "SELECT CASE WHEN passed = 0 THEN 'it is skipped'"
        " WHEN has_names AND EXISTS (SELECT 1" OLD_OUTCOMES " AND passed)"
        "  THEN 'it is not among the tests that ran'"
        " WHEN ran NOTNULL AND skipped > (SELECT max(skipped)" OLD_OUTCOMES " AND ran NOTNULL)"
        "  OR run = 0 AND ran < (SELECT max(ran)" OLD_OUTCOMES ")"
        "  THEN 'tests were skipped or removed since the bad commit, and the output does not say which;"
        " run this test alone, or have the runner name each test' END AS why"
        " FROM hunt_outcomes WHERE for_hunt = ?1 AND observation_id = ?2 AND passed IS NOT 1 AND (run = 0 OR run IN"
        " (SELECT run FROM neighbour_passes WHERE for_hunt = ?1 AND observation_id = ?2)) ORDER BY why DESC",
        search->hunt_id, observation_id, search_commit(search, 0));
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
    char *why = at_new_end && search->test_removed ? g_strdup("it was deleted or renamed")
                : trial->passes                    ? why_absent(search, db, observation_id)
                                                   : NULL;
    if (!why)
        return;
    trial->status = TRIAL_ABSENT;
    trial->passes = trial->others = trial->doubts = 0;
    if (at_new_end && !search->absence)
        search->absence = g_steal_pointer(&why);
    g_free(why);
}

/* A test's name as the source spells it: without its suite and its arguments, unless it is a sentence. */
static char *name_in_source(const char *name)
{
    char *bare = g_strndup(name, strcspn(name, "[("));
    const char *leaf = strchr(bare, ' ') ? bare : bare + strlen(bare);
    while (leaf > bare && !strchr(".:/#", leaf[-1]))
        leaf--;
    char *result = g_strstrip(g_strdup(leaf));
    g_free(bare);
    return result;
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
    for (const char *test; axis->ops->removes_name && !search->test_removed && db_next(tests, &test);) {
        char *name = name_in_source(test);
        search->test_removed =
            !g_tree_lookup(search->checked_names, name) && axis->ops->removes_name(axis, name);
        g_tree_insert(search->checked_names, name, search);
    }
    db_result_free(tests);
}
