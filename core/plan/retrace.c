#include "core/plan/stages.h"

#include "core/plan/recheck.h"

/* A race that has outlived one suspect may well be older than all of them. */
static const double NO_CHANGE_PRIOR = 0.3;
/* Of "no change", when the race shows at both ends. */
static const double BOTH_ENDS_CONFIDENCE = 0.99;

static bool names_commits(const struct plan_belief *belief)
{
    return belief->verdict == VERDICT_CULPRIT || belief->verdict == VERDICT_RANGE;
}

/* Rechecks the commits that the answer clears. After a hit, *commit is where it was. */
static enum recheck recheck_answer(int32_t *commit, const struct inquiry *inquiry,
                                   const struct plan_variant *variant)
{
    const struct plan_belief *belief = &inquiry->step->belief;
    if (inquiry->problem->goal == GOAL_FIX)
        return recheck(inquiry, variant, *commit = belief->proof.suspect);
    const struct plan_commit *first = &inquiry->problem->commits[belief->candidates[0]];
    enum recheck result = RECHECK_PASSED;
    for (int32_t p = 0; result == RECHECK_PASSED && p < first->parent_count; p++)
        result = recheck(inquiry, variant, *commit = first->parents[p]);
    return result;
}

/* The suspect stays on show, but is not blamed. */
static void withhold(struct plan_belief *belief)
{
    belief->verdict = VERDICT_INCONCLUSIVE;
    belief->proof = belief->other_change = (struct plan_proof){0};
    belief->seconds_to_go = -1;
}

bool retrace(struct bisection *whole, struct bisection *rest, const struct inquiry *inquiry,
             const struct plan_variant *variant)
{
    struct plan_belief *belief = &inquiry->step->belief;
    const struct plan_belief before = *belief;
    bool falls = inquiry->problem->goal == GOAL_FIX;
    struct inquiry narrowed = *inquiry;
    struct plan_variant paused = *variant;
    for (struct bisection *bisection = whole;; bisection = rest) {
        bool over = bisect(bisection, &narrowed, &paused);
        belief->steady = false; /* Only the pauses make it so. */
        belief->older_race = belief->verdict == VERDICT_NO_CHANGE && !falls;
        if (!names_commits(belief))
            return over;
        int32_t commit = PLAN_NONE, suspect = falls ? belief->proof.suspect : belief->candidates[0];
        enum recheck result = over ? recheck_answer(&commit, &narrowed, &paused) : RECHECK_UNDER_WAY;
        if (result == RECHECK_PASSED)
            return true;
        if (result == RECHECK_UNDER_WAY) {
            withhold(belief);
            return false;
        }

        if (!survey_narrow(&rest->survey, &whole->survey, falls ? SCOPE_NEWER : SCOPE_OLDER, suspect,
                           NO_CHANGE_PRIOR)) {
            *belief = before;
            belief->verdict = VERDICT_NO_CHANGE;
            belief->confidence = BOTH_ENDS_CONFIDENCE;
            belief->older_race = !falls;
            return true;
        }
        bool is_fair = recheck_is_reached(&narrowed, &paused, commit);
        over = recheck_learn(&paused, &narrowed, commit);
        if (!over || !paused.pauses) {
            /* With no pauses to go on with, the proof shows a change only if both of its sides had the same ones. */
            belief->exposed = !falls;
            if (!over || !is_fair)
                withhold(belief);
            return over;
        }
        *belief = before;
        narrowed.failing_end = commit;
    }
}
