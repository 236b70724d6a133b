#include "daemon/fleet/scheduler/fix_evidence.h"

#include <string.h>

#include "daemon/hunts/history/removal.h"

/* ?1 is the hunt, ?2 the observation and ?3 the commit that is known to fail. */
#define FAILED_RUNS                                                                                       \
    "SELECT count(DISTINCT run) FROM hunt_failures f WHERE for_hunt = ?1 AND observation_id = ?2 AND run" \
    " NOT IN (SELECT run FROM hunt_failures WHERE for_hunt = ?1 AND observation_id = ?2 AND relation = 'hit')"
#define AT_OLD_END(view)                   \
    " FROM hunt_examples CROSS JOIN " view \
    " USING (for_hunt, observation_id, run) WHERE for_hunt = ?1 AND commit_id = ?3"
#define IS_NEW                                                 \
    "NOT EXISTS (SELECT 1" AT_OLD_END(                         \
        "hunt_failures") " AND (signature_id = f.signature_id" \
                         " OR relation = 'neighbour' AND test_id = f.test_id))"

/* Compares the runs that would count as passes with those at the old end. Free with g_free(). */
static char *why_absent(const struct search *search, struct db *db, int64_t observation_id)
{
    return db_text(
        db,
        "SELECT CASE WHEN passed = 0 THEN 'it is skipped'"
        " WHEN has_names AND EXISTS (SELECT 1" AT_OLD_END(
            "hunt_outcomes") " AND passed)"
                             "  THEN 'it is not among the tests that ran'"
                             " WHEN ran NOTNULL AND skipped > (SELECT max(skipped)" AT_OLD_END(
                                 "hunt_outcomes") " AND ran NOTNULL)"
                                                  "  OR run = 0 AND ran < (SELECT max(ran)" AT_OLD_END(
                                                      "hunt_outcomes") ")"
                                                                       "  THEN 'tests were skipped or removed since the bad commit, and the output does not say which;"
                                                                       " run this test alone, or have the runner name each test' END AS why"
                                                                       " FROM hunt_outcomes WHERE for_hunt = ?1 AND observation_id = ?2 AND passed IS NOT 1 AND (run = 0 OR run IN"
                                                                       " (SELECT run FROM neighbour_passes WHERE for_hunt = ?1 AND observation_id = ?2)) ORDER BY why DESC",
        search->hunt_id, observation_id, search->history.ids[0]);
}

static void judge_others(struct plan_trial *trial, const struct search *search, struct db *db,
                         int64_t observation_id)
{
    const char *old = search->history.ids[0];
    if (search->problem.goal == GOAL_VERIFY) {
        trial->other_forms = db_int(db, FAILED_RUNS " AND relation = 'own'", search->hunt_id, observation_id);
        trial->doubts = db_int(db,
                               FAILED_RUNS " AND " IS_NEW " AND run NOT IN (SELECT run FROM neighbour_passes"
                                           " WHERE for_hunt = ?1 AND observation_id = ?2)",
                               search->hunt_id, observation_id, old);
        return;
    }
    /* A form that the old end lacks may be the same bug, so the search goes past it. A commit at which nothing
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
    bool at_new_end = trial->probe.commit == search->history.count - 1;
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

/* As the source spells it: without its suite and its arguments, unless it is a sentence. */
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
    const struct history *history = &search->history;
    json_t *tests = db_column(db,
                              "SELECT DISTINCT t.name FROM hunt_failures f JOIN tests t ON t.id = f.test_id"
                              " JOIN hunted_tests USING (for_hunt, path)"
                              " WHERE for_hunt = ? AND commit_id = ? AND relation = 'hit'",
                              search->hunt_id, history->ids[0]);
    for (size_t i = 0; search->repo && !search->test_removed && i < json_array_size(tests); i++) {
        char *name = name_in_source(json_string_value(json_array_get(tests, i)));
        search->test_removed =
            !g_tree_lookup(search->checked_names, name) &&
            removal_of_name(search->repo, history->ids[0], history->ids[history->count - 1], name);
        g_tree_insert(search->checked_names, name, search);
    }
    json_decref(tests);
}
