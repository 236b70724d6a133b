#include "core/plan/round.h"

#include <math.h>

static const double HOPELESS_ODDS = 0.04;
/* A round lapses once this many hits were expected since the last. */
static const double LAPSE_HITS = 7;

/* The belief about both rates, supposing that they differ. It only sizes the bets. */
static struct belief_cell belief_of(const struct round *round, const struct rate_grid *grid)
{
    const struct plan_counts seen[SIDE_COUNT] = {round->terms.high_side, round->terms.low_side};
    struct belief_cell cell = {.prior = 1};
    for (int side = 0; side < SIDE_COUNT; side++)
        cell.counts[side] = (struct counts){seen[side].hits + (double)round->tallies[side].hits,
                                            seen[side].passes + (double)round->tallies[side].passes};
    posterior_update(&cell, 1, grid, false);
    return cell;
}

static double expected_rate(const struct round *round, const struct rate_grid *grid)
{
    struct belief_cell belief = belief_of(round, grid);
    return posterior_rate(&belief, 1, grid, SIDE_HIGH);
}

/* What the bet on a job's coin multiplies the stake by. The two sides' payouts add up to 2. */
static double payout(const struct round *round, const struct rate_grid *grid, const struct plan_trial *trial,
                     enum side side)
{
    struct belief_cell belief = belief_of(round, grid);
    double chances[SIDE_COUNT] = {0};
    for (int r = 0; r < RATE_COUNT; r++) {
        double outcome =
            exp((double)trial->hits * grid->log_hit[r] + (double)trial->passes * grid->log_pass[r]);
        chances[SIDE_HIGH] += belief.rate_weights[SIDE_HIGH][r] * outcome;
        chances[SIDE_LOW] += belief.rate_weights[SIDE_LOW][r] * outcome;
    }
    double either = chances[SIDE_HIGH] + chances[SIDE_LOW];
    return either > 0 ? 2 * chances[side] / either : 1;
}

struct round round_open(const struct plan_round *terms, int generation, const struct rate_grid *grid)
{
    struct round round = {*terms, generation, .odds = 1};
    round.rate = expected_rate(&round, grid);
    return round;
}

static void play(struct round *round, const struct inquiry *inquiry, const struct rate_grid *grid)
{
    double quiet_runs = 0, first_rate = expected_rate(round, grid);
    for (size_t i = 0; i < inquiry->evidence->trial_count && round->result == ROUND_OPEN; i++) {
        const struct plan_trial *trial = &inquiry->evidence->trials[i];
        if (trial->probe.round.number != round->terms.number)
            continue;
        enum side side = trial->probe.commit == round->terms.high ? SIDE_HIGH : SIDE_LOW;
        if (side == SIDE_LOW && trial->status == TRIAL_ABSENT && inquiry->problem->goal == GOAL_CULPRIT) {
            round->low_is_absent = true;
            continue;
        }
        if (trial->probe.warms_up && trial->status == TRIAL_RAN)
            continue;
        round->odds *= payout(round, grid, trial, side);
        tally_add(&round->tallies[side], trial);
        if (side == SIDE_HIGH)
            quiet_runs = trial->hits ? 0 : quiet_runs + (double)trial->passes;
        if (round->low_is_absent)
            round->odds = round->tallies[SIDE_HIGH].hits ? round->terms.odds : 1;
        if (round->odds >= round->terms.odds)
            round->result = ROUND_PASSED;
        else if (round->odds < HOPELESS_ODDS || tally_is_closed(&round->tallies[side]) ||
                 quiet_runs * first_rate > LAPSE_HITS)
            round->result = ROUND_FAILED;
    }
    round->rate = expected_rate(round, grid);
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
            g_array_append_vals(rounds, &(struct round){probe->round, probe->generation, .odds = 1}, 1);
            last = &g_array_index(rounds, struct round, rounds->len - 1);
        }
        last->tosses += !probe->warms_up && probe->round.number == last->terms.number;
    }
    for (guint i = 0; i < rounds->len; i++)
        if (g_array_index(rounds, struct round, i).result == ROUND_OPEN)
            play(&g_array_index(rounds, struct round, i), inquiry, grid);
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
