/* One step of the planner: what its stages read, and how they ask for a job.
 *
 * A stage is a function of the inquiry that returns true if it has nothing more to ask. Otherwise it has set
 * the step's action, by inquiry_ask(), inquiry_wait() or inquiry_finish(), each of which returns false. */
#pragma once

#include "core/plan/plan.h"
#include "core/plan/tally.h"

/* In a stage's variant, this seed stands for a fresh one in each job. */
enum { SEED_FRESH = 0, INQUIRY_MAX_REPLAYS = 4 };

/* A seed that hit, and that later jobs may use again. */
struct replay {
    struct plan_variant variant;
    const struct plan_trial *found_by;
};

struct inquiry {
    const struct plan_problem *problem;
    const struct plan_evidence *evidence;
    struct plan_step *step;
    int32_t failing_end;
    int slots;
    struct replay replays[INQUIRY_MAX_REPLAYS];
    int replay_count;
};

void inquiry_init(struct inquiry *out, const struct plan_problem *problem,
                  const struct plan_evidence *evidence, struct plan_step *step);

struct plan_variant variant_of_scenario(int scenario);
/* Whether its runs draw random pauses, by its own wish or its scenario's. */
bool variant_explores(const struct plan_problem *problem, const struct plan_variant *variant);
/* The scenario that the failing job used, or else the plain one. */
struct plan_variant inquiry_baseline(const struct inquiry *inquiry);
bool inquiry_is_seeded(const struct inquiry *inquiry, const struct plan_variant *variant);
/* Whether a probe, which is a trial's or in flight, is one of the variant's. */
bool inquiry_has_variant(const struct inquiry *inquiry, const struct plan_probe *probe,
                         const struct plan_variant *variant);
/* The same, but not if it ran alone: those runs may have a rate of their own. */
bool inquiry_matches(const struct inquiry *inquiry, const struct plan_probe *probe,
                     const struct plan_variant *variant);
/* The trials and jobs in flight of a commit and variant, in the phases whose bits are set. */
struct tally inquiry_tally(const struct inquiry *inquiry, int32_t commit, const struct plan_variant *variant,
                           unsigned phases);
/* The same, of the jobs that were asked to run alone. */
struct tally inquiry_tally_alone(const struct inquiry *inquiry, int32_t commit,
                                 const struct plan_variant *variant, unsigned phases);
static const unsigned ALL_PHASES = ~0U;

/* The failing end, unless it has not hit and another commit has: then the newest of those. */
int32_t inquiry_seen_at(const struct inquiry *inquiry);
bool inquiry_is_built(const struct inquiry *inquiry, const struct plan_probe *probe);
/* Machine time spent so far. */
double inquiry_seconds_spent(const struct inquiry *inquiry);
/* The same, without minimising and measuring, which must not reopen a search that has ended. */
double inquiry_search_seconds(const struct inquiry *inquiry);
/* One slot's part of that many runs. */
int64_t inquiry_share(const struct inquiry *inquiry, double runs);

/* A probe for any host, that stops at the first failure. */
struct plan_probe probe_of(enum plan_phase phase, int32_t commit, const struct plan_variant *variant,
                           int64_t runs);
/* Draws the probe's seed if it needs one, and cuts it to the budget. */
bool inquiry_ask(const struct inquiry *inquiry, struct plan_probe probe);
bool inquiry_wait(const struct inquiry *inquiry, enum plan_phase phase);
bool inquiry_finish(const struct inquiry *inquiry, enum plan_verdict verdict, double confidence);
