#include "core/plan/rarity.h"

#include <glib.h>
#include <math.h>

#include "core/plan/tally.h"

/* At the least, a search runs for as long as it takes to get so many hits: for its proof, and for each halving. */
static const double HITS_TO_PROVE = 12, HITS_TO_HALVE = 1.5;
/* A failure that may be this common has too little to gain. */
static const double COMMON_RATE = 0.2;
/* Until something hits, a commit inside the range is as likely to be good as bad. */
static const double SCOUTED_SHARE = 0.5;

/* What the rate is below, at about 95%. */
static double highest_rate(const struct plan_problem *problem, const struct plan_evidence *evidence)
{
    int32_t failing_end =
        problem->goal == GOAL_FIX || problem->goal == GOAL_VERIFY ? 0 : problem->commit_count - 1;
    bool *has_hit = g_new0(bool, problem->commit_count);
    double hits = 0, runs = 0;
    for (size_t i = 0; i < evidence->trial_count; i++) {
        has_hit[evidence->trials[i].probe.commit] |= evidence->trials[i].hits > 0;
        hits += (double)evidence->trials[i].hits;
    }
    for (size_t i = 0; i < evidence->trial_count; i++) {
        const struct plan_trial *trial = &evidence->trials[i];
        double share = trial->probe.commit == failing_end || has_hit[trial->probe.commit] ? 1
                       : hits == 0 && problem->goal == GOAL_CULPRIT                       ? SCOUTED_SHARE
                                                                                          : 0;
        runs += share * (double)(trial->hits + trial->passes);
    }
    g_free(has_hit);
    return (hits + 2 * sqrt(hits) + 3) / MAX(runs, 1);
}

bool rarity_is_prohibitive(const struct plan_problem *problem, const struct plan_evidence *evidence)
{
    struct tally all = {0};
    for (size_t i = 0; i < evidence->trial_count; i++)
        tally_add(&all, &evidence->trials[i]);
    double rate = highest_rate(problem, evidence);
    if (rate >= COMMON_RATE)
        return false;
    double runs = (HITS_TO_PROVE + HITS_TO_HALVE * log2(problem->commit_count)) / rate;
    return runs * all.seconds / (double)tally_runs(&all) > all.seconds + evidence->seconds_left;
}
