#include "core/plan/recheck.h"

#include <glib.h>
#include <math.h>

#include "core/plan/learn.h"
#include "core/plan/trust.h"

enum {
    /* The rate of exploring is taken from this many hits at the failing end, or else from this many runs. */
    GAUGING_HITS = 5,
    MOST_GAUGING_RUNS = 200,
    FEWEST_RUNS = 40,
    MOST_RUNS = 1000,
};

/* To expect, had the commit the same race. Pauses that were reached there and did nothing say a good deal already. */
static const double HITS_IF_REACHED = 5, HITS_IF_GONE = 25;

bool variant_is_paused(const struct plan_problem *problem, const struct plan_variant *variant)
{
    return variant->pauses || problem->given_pauses;
}

static struct plan_variant explorer_near(const struct inquiry *inquiry, const struct plan_variant *variant)
{
    struct plan_variant explorer = *variant;
    explorer.pauses = NULL;
    explorer.explores = true;
    explorer.near = variant->pauses ? variant->pauses : inquiry->problem->given_pauses;
    return explorer;
}

bool recheck_is_reached(const struct inquiry *inquiry, const struct plan_variant *variant, int32_t commit)
{
    for (size_t i = 0; i < inquiry->evidence->trial_count; i++) {
        const struct plan_trial *trial = &inquiry->evidence->trials[i];
        if (trial->probe.commit == commit && trial->hits + trial->passes > 0 && !trial->unreached &&
            inquiry_matches(inquiry, &trial->probe, variant))
            return true;
    }
    return false;
}

static bool has_hit(const struct inquiry *inquiry, int32_t commit)
{
    for (size_t i = 0; i < inquiry->evidence->trial_count; i++) {
        const struct plan_trial *trial = &inquiry->evidence->trials[i];
        if (trial->probe.commit == commit && trial->hits > 0 && trial->clean)
            return true;
    }
    return false;
}

static int64_t runs_of(const struct tally *tally)
{
    return tally_runs(tally) + tally->others;
}

static bool is_gauged(const struct tally *tally)
{
    return tally->hits >= GAUGING_HITS || runs_of(tally) >= MOST_GAUGING_RUNS || tally_is_closed(tally);
}

/* The explorer's runs at the failing end, up to where there were enough, so that later ones change nothing. */
static struct tally gauge(const struct inquiry *inquiry, const struct plan_variant *explorer)
{
    struct tally tally = {0};
    for (size_t i = 0; i < inquiry->evidence->trial_count && !is_gauged(&tally); i++) {
        const struct plan_trial *trial = &inquiry->evidence->trials[i];
        if (trial->probe.commit == inquiry->failing_end && inquiry_matches(inquiry, &trial->probe, explorer))
            tally_add(&tally, trial);
    }
    return tally;
}

static enum recheck ask(const struct inquiry *inquiry, const struct plan_variant *explorer, int32_t commit,
                        int64_t missing)
{
    int64_t pending = inquiry_tally(inquiry, commit, explorer, ALL_PHASES).pending;
    struct plan_probe probe =
        probe_of(PHASE_CONFIRM, commit, explorer, inquiry_share(inquiry, (double)missing));
    if (commit != inquiry->failing_end && inquiry->problem->goal != GOAL_VERIFY)
        probe.generation = trust_latest(inquiry);
    if (pending >= missing)
        inquiry_wait(inquiry, PHASE_CONFIRM);
    else
        inquiry_ask(inquiry, probe);
    return RECHECK_UNDER_WAY;
}

enum recheck recheck(const struct inquiry *inquiry, const struct plan_variant *variant, int32_t commit)
{
    if (!variant_is_paused(inquiry->problem, variant))
        return RECHECK_PASSED;
    if (has_hit(inquiry, commit))
        return RECHECK_HIT;
    struct plan_variant explorer = explorer_near(inquiry, variant);
    struct tally here = inquiry_tally(inquiry, commit, &explorer, ALL_PHASES),
                 known = gauge(inquiry, &explorer);
    if (tally_is_closed(&here))
        return RECHECK_PASSED;
    if (tally_runs(&here) < FEWEST_RUNS)
        return ask(inquiry, &explorer, commit, FEWEST_RUNS - tally_runs(&here));
    if (!is_gauged(&known))
        return ask(inquiry, &explorer, inquiry->failing_end, MOST_GAUGING_RUNS - runs_of(&known));
    double hits = recheck_is_reached(inquiry, variant, commit) ? HITS_IF_REACHED : HITS_IF_GONE;
    int64_t runs = (int64_t)MIN(ceil(hits * (double)runs_of(&known) / (double)MAX(known.hits, 1)), MOST_RUNS);
    return tally_runs(&here) >= runs ? RECHECK_PASSED
                                     : ask(inquiry, &explorer, commit, runs - tally_runs(&here));
}

bool recheck_learn(struct plan_variant *variant, const struct inquiry *inquiry, int32_t commit)
{
    struct lesson lesson = {commit, explorer_near(inquiry, variant), inquiry_baseline(inquiry)};
    struct learned learned;
    bool over = learn(&learned, inquiry, &lesson);
    *variant = learned.variant;
    return over;
}
