/* The stages of a hunt, each in a file of its own. inquiry.h says what a stage is, and plan.c gives their order. */
#pragma once

#include "core/plan/inquiry.h"
#include "core/plan/survey.h"

/* scout.c. When the failure is known and there is no variant to choose, a build of the failing end would only
 * show what the user has said. The hunt then starts inside the range, where a hit also narrows it. */

enum scouting {
    SCOUTING_NONE, /* the failure must be reproduced at the failing end */
    SCOUTING_UNDER_WAY,
    SCOUTING_HIT,
};

enum scouting scouting_of(const struct inquiry *inquiry);

/* amplify.c. Reproduces the failure at the failing end, and finds the variant with the most hits per second,
 * or pauses under which it fails on demand (learn.h). */

/* The stage. *best is the leader so far; once the stage is over, later trials cannot change it. For a hunt
 * that goes on to measure, it is also over when nothing hit. */
bool amplify(struct plan_variant *best, const struct inquiry *inquiry);

/* artefact.c. Checks that the failure is not made by one machine, or by heisen itself. */

/* A stage that ends the hunt if only one host shows the failure. */
bool artefact_check_hosts(const struct inquiry *inquiry, const struct plan_variant *variant);
/* A stage that sets the belief's only_in_parallel. */
bool artefact_check_alone(const struct inquiry *inquiry, const struct plan_variant *variant);
/* measure(), with part of the batch run alone once it hits. Only if that part is oddly quiet are there more
 * runs, those of artefact_check_alone(). */
bool artefact_measure(const struct inquiry *inquiry, const struct plan_variant *variant, int64_t runs);
/* A stage that, for a failure that is only in parallel, makes the rate to show that of a batch run alone. */
bool artefact_measure_apart(const struct inquiry *inquiry, int64_t runs);

/* measure.c. The fixed-size batches that give the rates to show. */

/* A stage: that many runs at the failing end. A run that fails in some other way counts too, so that it ends. */
bool measure(const struct inquiry *inquiry, const struct plan_variant *variant, int64_t runs);
/* Whether the runs still missing would leave most of the budget. */
bool measure_is_cheap(const struct inquiry *inquiry, const struct plan_variant *variant, int64_t runs);

/* bisect.c. Finds the commit at which the rate changed. */

struct bisection {
    struct survey survey, aside; /* of all commits, and of those on one side of the answer */
    GArray *rounds;              /* of struct round */
    GArray *candidates;          /* of int32_t */
    double *probabilities;       /* as shown: the survey's own may come to count jobs in flight */
};

void bisection_init(struct bisection *out, const struct plan_problem *problem, const struct rate_grid *grid);
void bisection_clear(struct bisection *bisection);
/* Puts what the runs say so far into the step's belief. */
void bisect_describe(struct bisection *bisection, const struct inquiry *inquiry,
                     const struct plan_variant *variant);
/* The stage. It keeps the step's belief true whether or not it is over. */
bool bisect(struct bisection *bisection, const struct inquiry *inquiry, const struct plan_variant *variant);

/* retrace.c. Bisects under pauses. */

/* bisect(), but where the side that passed fails under pauses of its own, it goes on from there with those, in `rest`.
 * Otherwise the culprit would only be the commit that wrote the line. */
bool retrace(struct bisection *whole, struct bisection *rest, const struct inquiry *inquiry,
             const struct plan_variant *variant);

/* confirm.c. The checks before a verdict is given. */

/* A stage: runs a commit at which CI's failures speak against the answer, and notes it in the belief. */
bool confirm_against_ci(const struct inquiry *inquiry, struct survey *survey,
                        const struct plan_variant *variant, int32_t answer);
/* A stage: both ends have been run, before it is said that nothing changed between them. */
bool confirm_ends(const struct inquiry *inquiry, const struct survey *survey,
                  const struct plan_variant *variant);
/* A stage: tries other seeds and scenarios on the culprit's parent, and sets the belief's `exposed`. */
bool confirm_exposure(const struct inquiry *inquiry, const struct survey *survey,
                      const struct plan_variant *variant, int32_t culprit);

/* verify.c. Whether a fix works. */

/* Ends the hunt if the new end does not build or has no such test, before the budget goes on reproducing. */
bool verify_test_is_there(const struct inquiry *inquiry);
/* A stage that ends the hunt if the new end cannot be tested or, when verifying, has hit. */
bool verify_new_end(const struct inquiry *inquiry, const struct plan_variant *variant);
/* A stage: runs the new end until a bug that is still there would have shown. */
bool verify(const struct inquiry *inquiry, const struct plan_variant *variant);

/* minimise.c. Finds what the failure needs, and what makes it go away. */

/* A stage that narrows the belief's best variant as it goes, and sets its workarounds. */
bool minimise(const struct inquiry *inquiry, const struct rate_grid *grid);

/* order.c. Finds the fewest other tests that the failure needs. */

/* A stage that, at its end, gives the belief's best variant a selection of its neighbours. */
bool order_narrow(const struct inquiry *inquiry, const struct rate_grid *grid);

/* knob.c. Narrows a numeric knob, by searching its values as an axis. */

/* A stage. Gives the variant the knob's tightest limits that keep the failure, unless the knob has no effect. */
bool knob_narrow(struct plan_variant *variant, const struct inquiry *inquiry, const struct rate_grid *grid,
                 int knob);
