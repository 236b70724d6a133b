#include "core/plan/stages.h"

enum { MOST_COMMITS_SCOUTED = 4 };

static bool may_scout(const struct inquiry *inquiry)
{
    const struct plan_problem *problem = inquiry->problem;
    return problem->goal == GOAL_CULPRIT && problem->scenario_count == 1 && !problem->has_neighbours &&
           problem->measure_runs == 0 && inquiry->evidence->failure_known &&
           inquiry->evidence->host_count <= 1;
}

enum scouting scouting_of(const struct inquiry *inquiry)
{
    if (!may_scout(inquiry))
        return SCOUTING_NONE;
    struct plan_variant plain = variant_of_scenario(0);
    int32_t scouted[MOST_COMMITS_SCOUTED + 1];
    int count = 0;
    for (size_t i = 0; i < inquiry->evidence->trial_count; i++) {
        const struct plan_trial *trial = &inquiry->evidence->trials[i];
        if (!inquiry_matches(inquiry, &trial->probe, &plain))
            continue;
        if (trial->hits > 0)
            return SCOUTING_HIT;
        scouted[count] = trial->probe.commit;
        int first = 0;
        while (scouted[first] != trial->probe.commit)
            first++;
        count += first == count;
        /* A command that does not work is best shown at the commit that the user knows. */
        if (count > MOST_COMMITS_SCOUTED || trial->probe.commit == inquiry->failing_end ||
            trial->status != TRIAL_RAN)
            return SCOUTING_NONE;
    }
    return SCOUTING_UNDER_WAY;
}
