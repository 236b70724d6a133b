#include "core/plan/prior.h"

#include <glib.h>
#include <math.h>

#include "core/plan/posterior.h"

static const double NO_CHANGE_PRIOR = 0.07;
static const double SUSPECT_SHARE = 0.4; /* given to the commits that change a file that the failure names */
static const double CI_SHARE = 0.9; /* given as CI's counts say; the rest is there in case they mislead */
static const double CI_NEVER_PRIOR = 0.8; /* that the low side never fails in CI */
/* With no old end, a commit's weight is 1 / (RECENT_COMMITS + its age) ^ AGE_POWER. */
static const double RECENT_COMMITS = 30;
static const double AGE_POWER = 1.25;

/* Moves a share of the weight, which sums to 1, to be spread as in `other`, if that has any. */
static void blend(double *weights, const double *other, int32_t count, double share)
{
    double sum = 0;
    for (int32_t c = 0; c < count; c++)
        sum += other[c];
    for (int32_t c = 0; sum > 0 && c < count; c++)
        weights[c] = (1 - share) * weights[c] + share * other[c] / sum;
}

static double log_gamma(double x)
{
    int sign;
    return lgamma_r(x, &sign);
}

/* The log likelihood of the counts at an unknown rate, under Jeffreys' prior. */
static double log_evidence(const struct counts *counts)
{
    return log_gamma(counts->hits + 0.5) + log_gamma(counts->passes + 0.5) -
           log_gamma(counts->hits + counts->passes + 1) - log(G_PI);
}

static double log_ci_likelihood(const struct counts *high, const struct counts *low)
{
    double sometimes = log(1 - CI_NEVER_PRIOR) + log_evidence(low);
    return log_evidence(high) + (low->hits > 0 ? sometimes : log(CI_NEVER_PRIOR + exp(sometimes)));
}

static struct counts ci_counts(const struct plan_commit *commit)
{
    return (struct counts){.hits = commit->ci_hits, .passes = commit->ci_passes};
}

/* Takes the commits after one in the graph's order for its descendants, which is near enough for a prior. */
static void weigh_by_ci(double *out, const double *weights, const struct graph *graph, bool falls)
{
    struct counts before = {0}, after = {0};
    for (int32_t c = 0; c < graph->count; c++) {
        struct counts own = ci_counts(&graph->commits[c]);
        counts_add(&after, &own, 1);
    }
    double top = -INFINITY, likelihood = 0;
    bool stale = true;
    for (int32_t at = 0; at < graph->count; at++) {
        int32_t c = graph->order[at];
        if (stale)
            likelihood = falls ? log_ci_likelihood(&before, &after) : log_ci_likelihood(&after, &before);
        out[c] = likelihood;
        if (weights[c] > 0)
            top = MAX(top, likelihood);
        struct counts own = ci_counts(&graph->commits[c]);
        counts_add(&before, &own, 1);
        counts_add(&after, &own, -1);
        stale = own.hits + own.passes > 0;
    }
    for (int32_t c = 0; c < graph->count; c++)
        out[c] = weights[c] > 0 ? weights[c] * exp(out[c] - top) : 0;
}

void prior_init(struct prior *out, const struct plan_problem *problem, const struct graph *graph)
{
    int32_t count = graph->count;
    bool walks_back = problem->goal == GOAL_CULPRIT;
    for (int32_t c = 0; c < count; c++)
        walks_back &= !graph->commits[c].boundary;

    double *weights = g_new0(double, count), *other = g_new0(double, count);
    for (int32_t c = 0; c < count; c++) {
        /* To blame the first commit of all is to say that nothing changed. */
        bool can_answer = !graph->commits[c].boundary &&
                          (walks_back ? graph->position[c] > 0 : c > 0 || problem->goal == GOAL_CULPRIT);
        if (can_answer)
            other[c] = walks_back ? pow(RECENT_COMMITS + count - 1 - graph->position[c], -AGE_POWER) : 1;
    }
    blend(weights, other, count, 1);
    for (int32_t c = 0; c < count; c++)
        other[c] = graph->commits[c].suspect ? weights[c] : 0;
    blend(weights, other, count, SUSPECT_SHARE);
    weigh_by_ci(other, weights, graph, problem->goal == GOAL_FIX);
    blend(weights, other, count, CI_SHARE);
    for (int32_t c = 0; c < count; c++)
        weights[c] *= 1 - NO_CHANGE_PRIOR;
    g_free(other);
    *out = (struct prior){weights, NO_CHANGE_PRIOR, walks_back};
}

void prior_clear(struct prior *prior)
{
    g_free(prior->commits);
}
