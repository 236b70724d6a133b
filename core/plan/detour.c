#include "core/plan/detour.h"

#include <glib.h>
#include <math.h>

#include "core/plan/trust.h"

static const double SUSPECT_FROM = 0.9, FORK_FROM = 0.5;
/* A revert moves the old end at the first odds, and is passed over at the second. */
static const double REVERT_ODDS = 200, NO_REVERT_ODDS = 10;
/* The search's rates are rough, so the test keeps them within these bounds. */
static const double HIGHEST_RATE = 0.9, LEAST_RATIO = 2, GREATEST_RATIO = 20;
/* A fork that never hits is run until this many hits were expected. */
static const double FORK_HITS = 7;

struct plan_variant detour_variant(const struct plan_belief *belief)
{
    struct plan_variant variant = variant_of_scenario(belief->best.scenario);
    variant.neighbours = belief->best.neighbours;
    variant.pauses = belief->best.pauses;
    variant.explores = belief->best.explores;
    variant.near = belief->best.near;
    variant.seed = belief->any_seed ? SEED_FRESH : belief->best.seed;
    return variant;
}

bool detour_ask(const struct inquiry *inquiry, int32_t commit, const struct plan_variant *variant,
                double rate, bool clean)
{
    struct plan_belief *belief = &inquiry->step->belief;
    if (inquiry->evidence->seconds_left <= 0) {
        if (belief->verdict == VERDICT_CULPRIT || belief->verdict == VERDICT_RANGE)
            belief->verdict = VERDICT_INCONCLUSIVE;
        return false;
    }
    /* A clean build in the phase of bisecting would tell the search to trust no other. */
    enum plan_phase phase = inquiry->problem->goal == GOAL_VERIFY ? PHASE_VERIFY
                            : clean                               ? PHASE_CONFIRM
                                                                  : PHASE_BISECT;
    if ((double)inquiry_tally(inquiry, commit, variant, ALL_PHASES).pending * rate >= 1)
        return inquiry_wait(inquiry, phase);
    struct plan_probe probe = probe_of(phase, commit, variant, inquiry_share(inquiry, 1 / rate));
    probe.generation = clean ? trust_latest(inquiry) : 0;
    return inquiry_ask(inquiry, probe);
}

int32_t detour_suspect(const struct inquiry *inquiry)
{
    const struct plan_belief *belief = &inquiry->step->belief;
    if (belief->verdict == VERDICT_CULPRIT)
        return belief->candidates[0];
    for (int32_t c = 0; belief->probabilities && c < inquiry->problem->commit_count; c++)
        if (belief->probabilities[c] >= SUSPECT_FROM)
            return c;
    return PLAN_NONE;
}

bool detour_try_revert(bool *undoes, const struct inquiry *inquiry, const struct plan_belief *belief,
                       int32_t revert)
{
    struct plan_variant variant = detour_variant(belief);
    struct tally tally = {0};
    for (size_t i = 0; i < inquiry->evidence->trial_count; i++) {
        const struct plan_trial *trial = &inquiry->evidence->trials[i];
        if (trial->probe.commit == revert && inquiry_matches(inquiry, &trial->probe, &variant) &&
            trust_holds(trial, 1))
            tally_add(&tally, trial);
    }
    double high = MIN(MAX(belief->rate_before, belief->rate_after), HIGHEST_RATE);
    double low =
        CLAMP(MIN(belief->rate_before, belief->rate_after), high / GREATEST_RATIO, high / LEAST_RATIO);
    *undoes = false;
    if (high <= 0)
        return true;
    double for_low =
        (double)tally.hits * log(low / high) + (double)tally.passes * log((1 - low) / (1 - high));
    double for_revert = inquiry->problem->goal == GOAL_FIX ? -for_low : for_low;
    *undoes = for_revert >= log(REVERT_ODDS);
    return *undoes || for_revert <= -log(NO_REVERT_ODDS) || tally_is_closed(&tally) ||
           detour_ask(inquiry, revert, &variant, high, true);
}

bool detour_link_forks(struct plan_commit *commits, const struct plan_evidence *evidence)
{
    static const int32_t failing_end = 0;
    bool linked = false;
    for (size_t i = 0; i < evidence->trial_count; i++) {
        const struct plan_trial *trial = &evidence->trials[i];
        struct plan_commit *commit = &commits[trial->probe.commit];
        if (trial->hits > 0 && trial->probe.commit > 0 && commit->boundary && commit->parent_count == 0) {
            commit->parents = &failing_end;
            commit->parent_count = 1;
            linked = true;
        }
    }
    return linked;
}

static bool is_worth_trying(const struct inquiry *inquiry, int32_t fork, const struct plan_variant *variant,
                            double rate)
{
    struct tally tally = inquiry_tally(inquiry, fork, variant, ALL_PHASES);
    return !tally_is_closed(&tally) && (double)tally_runs(&tally) * rate < FORK_HITS;
}

/* By commit: 0 if it descends from commit 0, or else the newest of its forks that is worth trying, or PLAN_NONE. Free
 * with g_free(). */
static int32_t *find_forks(const struct inquiry *inquiry, const struct plan_variant *variant, double rate)
{
    const struct plan_problem *problem = inquiry->problem;
    int32_t *forks = g_new0(int32_t, problem->commit_count);
    for (int32_t c = 1; c < problem->commit_count; c++) {
        const struct plan_commit *commit = &problem->commits[c];
        forks[c] = commit->boundary && is_worth_trying(inquiry, c, variant, rate) ? c : PLAN_NONE;
        for (int32_t p = 0; p < commit->parent_count && forks[c] != 0; p++)
            forks[c] = forks[commit->parents[p]] == 0 ? 0 : MAX(forks[c], forks[commit->parents[p]]);
    }
    return forks;
}

bool detour_try_forks(bool *parted, const struct inquiry *inquiry)
{
    const struct plan_belief *belief = &inquiry->step->belief;
    struct plan_variant variant = detour_variant(belief);
    struct tally known = inquiry_tally(inquiry, 0, &variant, ALL_PHASES);
    *parted = false;
    if (known.hits == 0 || !belief->probabilities)
        return true;
    double rate = (double)known.hits / (double)(tally_runs(&known) + 1);
    int32_t count = inquiry->problem->commit_count, *forks = find_forks(inquiry, &variant, rate);
    int32_t best = 0, of_new_end = forks[count - 1];
    double *shares = g_new0(double, count), total = 0;
    for (int32_t c = 1; c < count; c++) {
        if (forks[c] <= 0)
            continue;
        total += belief->probabilities[c];
        shares[forks[c]] += belief->probabilities[c];
        best = shares[forks[c]] > shares[best] ? forks[c] : best;
    }
    g_free(shares);
    g_free(forks);
    if (of_new_end == PLAN_NONE) {
        *parted = true;
        inquiry->step->belief.candidate_count = 0;
        inquiry->step->belief.probabilities = NULL;
        return inquiry_finish(inquiry, VERDICT_INCONCLUSIVE, 0);
    }
    if (of_new_end > 0)
        return detour_ask(inquiry, of_new_end, &variant, rate, false);
    return total < FORK_FROM || detour_ask(inquiry, best, &variant, rate, false);
}
