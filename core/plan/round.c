#include "core/plan/round.h"

#include <float.h>
#include <math.h>

static const double HOPELESS_ODDS = 0.04;
/* Luck can reach the odds with hardly a run, or no hit, on one side. So each side's own runs, taken as independent,
 * must also be this much likelier at its rate than at the other's. */
static const double SIDE_ODDS[SIDE_COUNT] = {[SIDE_HIGH] = 20, [SIDE_LOW] = 100};
/* A round lapses once this many hits were expected since the last. */
static const double LAPSE_HITS = 7;

/* The belief about both rates, supposing that they differ. It only sizes the bets. */
static struct belief_cell first_belief(const struct plan_round *terms, const struct rate_grid *grid)
{
    struct belief_cell belief = {.prior = 1,
                                 .counts = {[SIDE_HIGH] = {terms->high_side.hits, terms->high_side.passes},
                                            [SIDE_LOW] = {terms->low_side.hits, terms->low_side.passes}}};
    posterior_update(&belief, 1, grid, false);
    return belief;
}

/* Learns from a job, and gives how many times likelier its outcome was on its own side than on the other. */
static double weigh(struct belief_cell *belief, const struct rate_grid *grid, const struct plan_trial *trial,
                    enum side side)
{
    struct counts seen = {(double)trial->hits, (double)trial->passes};
    double chances[SIDE_COUNT] = {DBL_MIN, DBL_MIN};
    for (int r = 0; r < RATE_COUNT; r++) {
        double outcome = exp(seen.hits * grid->log_hit[r] + seen.passes * grid->log_pass[r]);
        chances[SIDE_HIGH] += belief->rate_weights[SIDE_HIGH][r] * outcome;
        chances[SIDE_LOW] += belief->rate_weights[SIDE_LOW][r] * outcome;
    }
    counts_add(&belief->counts[side], &seen, 1);
    posterior_update(belief, 1, grid, false);
    return chances[side] / chances[!side];
}

struct round round_open(const struct plan_round *terms, int generation, const struct rate_grid *grid)
{
    struct belief_cell belief = first_belief(terms, grid);
    return (struct round){*terms, generation, .odds = 1, .side_odds = {1, 1},
                          .rate = posterior_rate(&belief, 1, grid, SIDE_HIGH)};
}

static bool has_its_odds(const struct round *round)
{
    return round->odds >= round->terms.odds;
}

bool round_needs(const struct round *round, enum side side)
{
    if (round->low_is_absent)
        return side == SIDE_HIGH && round->tallies[SIDE_HIGH].hits == 0;
    return !has_its_odds(round) || round->side_odds[side] < SIDE_ODDS[side];
}

/* Takes one of the round's own jobs into its odds and its counts. */
static void count(struct round *round, const struct plan_trial *trial, enum side side, double ratio)
{
    tally_add(&round->tallies[side], trial);
    /* The payouts for the coin's two sides add up to 2. */
    if (round->low_is_absent)
        round->odds = trial->hits ? round->terms.odds : round->odds;
    else if (!has_its_odds(round))
        round->odds *= 2 * ratio / (ratio + 1);
    if (side == SIDE_HIGH)
        round->quiet_runs = trial->hits ? 0 : round->quiet_runs + trial->passes;
}

static bool is_hopeless(const struct round *round, enum side side)
{
    if (!round_needs(round, side))
        return false;
    return (has_its_odds(round) ? round->side_odds[side] : round->odds) < HOPELESS_ODDS ||
           tally_is_closed(&round->tallies[side]) || (double)round->quiet_runs * round->rate > LAPSE_HITS;
}

/* Any later hit at the commit that should fail less speaks against the round, whatever it was run for. */
static void play(struct round *round, const struct inquiry *inquiry, const struct plan_variant *variant,
                 const struct rate_grid *grid)
{
    struct belief_cell belief = first_belief(&round->terms, grid);
    bool has_begun = false;
    for (size_t i = 0; i < inquiry->evidence->trial_count && round->result == ROUND_OPEN; i++) {
        const struct plan_trial *trial = &inquiry->evidence->trials[i];
        bool is_own = trial->probe.round.number == round->terms.number;
        enum side side = trial->probe.commit == round->terms.low ? SIDE_LOW : SIDE_HIGH;
        has_begun |= is_own;
        if (!is_own && !(has_begun && side == SIDE_LOW && trial->clean &&
                         inquiry_matches(inquiry, &trial->probe, variant)))
            continue;
        if (side == SIDE_LOW && trial->status == TRIAL_ABSENT && inquiry->problem->goal == GOAL_CULPRIT) {
            round->low_is_absent = true;
            continue;
        }
        double ratio = weigh(&belief, grid, trial, side);
        round->side_odds[side] *= ratio;
        if (is_own && (!trial->probe.warms_up || trial->status != TRIAL_RAN))
            count(round, trial, side, ratio);
        if (is_hopeless(round, side))
            round->result = ROUND_FAILED;
    }
    round->rate = posterior_rate(&belief, 1, grid, SIDE_HIGH);
    if (round->result == ROUND_OPEN && !round_needs(round, SIDE_HIGH) && !round_needs(round, SIDE_LOW))
        round->result = ROUND_PASSED;
}

GArray *rounds_review(const struct inquiry *inquiry, const struct plan_variant *variant,
                      const struct rate_grid *grid)
{
    const struct plan_evidence *evidence = inquiry->evidence;
    GArray *rounds = g_array_new(FALSE, FALSE, sizeof(struct round));
    struct round *last = NULL;
    for (size_t i = 0; i < evidence->trial_count + evidence->in_flight_count; i++) {
        bool done = i < evidence->trial_count;
        const struct plan_probe *probe =
            done ? &evidence->trials[i].probe : &evidence->in_flight[i - evidence->trial_count];
        if (!probe->round.number || !inquiry_matches(inquiry, probe, variant))
            continue;
        if (!last || probe->round.number > last->terms.number) {
            /* The next round's terms save playing a failed one through again. */
            if (last && probe->round.failures > last->terms.failures)
                last->result = ROUND_FAILED;
            struct round round = round_open(&probe->round, probe->generation, grid);
            g_array_append_val(rounds, round);
            last = &g_array_index(rounds, struct round, rounds->len - 1);
        }
        last->tosses += !probe->warms_up && probe->round.number == last->terms.number;
    }
    for (guint i = 0; i < rounds->len; i++)
        if (g_array_index(rounds, struct round, i).result == ROUND_OPEN)
            play(&g_array_index(rounds, struct round, i), inquiry, variant, grid);
    return rounds;
}

static double entropy(double chance)
{
    return chance < 1 ? -chance * log(chance) - (1 - chance) * log1p(-chance) : 0;
}

double round_runs_for(double factor, double rate)
{
    return log(factor) / (entropy(rate / 2) - entropy(rate) / 2);
}
