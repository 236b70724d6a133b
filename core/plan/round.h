/* What the runs of a proof's rounds show.
 *
 * A coin sends each job of a round to one of two commits. If they are alike, then no outcome says anything about its
 * job's coin, whatever the machine, the clock or an outside service does. A round bets on each coin, given the
 * outcome, at fair odds. So by luck alone it multiplies its stake by N at most once in N rounds, whenever it stops. */
#pragma once

#include <glib.h>

#include "core/plan/inquiry.h"
#include "core/plan/posterior.h"

enum round_result { ROUND_OPEN, ROUND_PASSED, ROUND_FAILED };

struct round {
    struct plan_round terms;
    int generation; /* of its builds */
    enum round_result result;
    double odds; /* against luck, so far */
    double side_odds
        [SIDE_COUNT];   /* that each commit has its own rate and not the other's, if runs are independent */
    int64_t quiet_runs; /* since the last hit of the commit that should fail more */
    double rate;        /* of the commit that should fail more, as far as is known */
    struct tally tallies[SIDE_COUNT]; /* without the warm-ups, if there is a coin */
    int tosses;                       /* jobs in flight included */
    bool low_is_absent;               /* it has no such test, so one hit at the other commit will do */
};

/* A round that has had no job yet. */
struct round round_open(const struct plan_round *terms, int generation, const struct rate_grid *grid);
/* The variant's rounds, oldest first: an array of struct round. A round that has passed opens again if
 * its runs are contradicted. */
GArray *rounds_review(const struct inquiry *inquiry, const struct plan_variant *variant,
                      const struct rate_grid *grid);
/* Whether that side needs more runs. While both do, a coin must choose. */
bool round_needs(const struct round *round, enum side side);
/* The runs that a round should take to multiply its odds by that much, if it is right. */
double round_runs_for(double factor, double rate);
