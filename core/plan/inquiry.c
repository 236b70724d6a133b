#include "core/plan/inquiry.h"

#include <glib.h>
#include <math.h>
#include <string.h>
#include <xxhash.h>

#include "core/plan/cost.h"

static const double MOST_RUNS_IN_JOB = 1e9;

bool inquiry_is_seeded(const struct inquiry *inquiry, const struct plan_variant *variant)
{
    return inquiry->problem->scenarios[variant->scenario].seeded ||
           (variant->neighbours && inquiry->problem->shuffles_neighbours);
}

static void find_replays(struct inquiry *inquiry)
{
    const struct plan_evidence *evidence = inquiry->evidence;
    for (size_t i = 0; i < evidence->trial_count && inquiry->replay_count < INQUIRY_MAX_REPLAYS; i++) {
        const struct plan_trial *trial = &evidence->trials[i];
        const struct plan_variant *variant = &trial->probe.variant;
        if (trial->hits == 0 || trial->probe.commit != inquiry->failing_end ||
            !inquiry_is_seeded(inquiry, variant))
            continue;
        struct plan_variant fresh = variant_of_scenario(variant->scenario);
        fresh.neighbours = variant->neighbours;
        if (inquiry_matches(inquiry, &trial->probe, &fresh))
            inquiry->replays[inquiry->replay_count++] = (struct replay){*variant, trial};
    }
}

void inquiry_init(struct inquiry *out, const struct plan_problem *problem,
                  const struct plan_evidence *evidence, struct plan_step *step)
{
    bool old_end_fails = problem->goal == GOAL_FIX || problem->goal == GOAL_VERIFY;
    *out = (struct inquiry){.problem = problem,
                            .evidence = evidence,
                            .step = step,
                            .failing_end = old_end_fails ? 0 : problem->commit_count - 1,
                            .slots = MAX(evidence->slots, 1)};
    find_replays(out);
}

struct plan_variant variant_of_scenario(int scenario)
{
    return (struct plan_variant){.scenario = scenario, .knob = PLAN_NONE};
}

bool variant_explores(const struct plan_problem *problem, const struct plan_variant *variant)
{
    return variant->explores ||
           (!variant->pauses && problem->scenarios[variant->scenario].exploring & ~variant->dropped);
}

struct plan_variant inquiry_baseline(const struct inquiry *inquiry)
{
    for (int i = 0; i < inquiry->problem->scenario_count; i++)
        if (inquiry->problem->scenarios[i].from_report)
            return variant_of_scenario(i);
    return variant_of_scenario(0);
}

/* The job that found a seed drew it afresh, and its hit says nothing of how well the seed replays. */
static uint32_t replayed_seed(const struct inquiry *inquiry, const struct plan_probe *probe)
{
    for (int i = 0; i < inquiry->replay_count; i++) {
        const struct replay *replay = &inquiry->replays[i];
        if (replay->variant.scenario == probe->variant.scenario &&
            replay->variant.seed == probe->variant.seed && probe != &replay->found_by->probe)
            return probe->variant.seed;
    }
    return SEED_FRESH;
}

bool inquiry_has_variant(const struct inquiry *inquiry, const struct plan_probe *probe,
                         const struct plan_variant *variant)
{
    const struct plan_variant *tried = &probe->variant;
    return tried->scenario == variant->scenario && tried->dropped == variant->dropped &&
           tried->switches == variant->switches && tried->neighbours == variant->neighbours &&
           memcmp(&tried->selection, &variant->selection, sizeof tried->selection) == 0 &&
           tried->apart == variant->apart && tried->pauses == variant->pauses &&
           tried->explores == variant->explores && tried->near == variant->near &&
           tried->knob == variant->knob &&
           (tried->knob == PLAN_NONE ||
            (tried->knob_low == variant->knob_low && tried->knob_high == variant->knob_high)) &&
           replayed_seed(inquiry, probe) == variant->seed;
}

bool inquiry_matches(const struct inquiry *inquiry, const struct plan_probe *probe,
                     const struct plan_variant *variant)
{
    return probe->alone == variant->apart && inquiry_has_variant(inquiry, probe, variant);
}

static struct tally tally_of(const struct inquiry *inquiry, int32_t commit,
                             const struct plan_variant *variant, unsigned phases, bool alone)
{
    const struct plan_evidence *evidence = inquiry->evidence;
    struct tally tally = {0};
    for (size_t i = 0; i < evidence->trial_count + evidence->in_flight_count; i++) {
        bool done = i < evidence->trial_count;
        const struct plan_probe *probe =
            done ? &evidence->trials[i].probe : &evidence->in_flight[i - evidence->trial_count];
        if (probe->commit != commit || !(phases >> probe->phase & 1) || probe->alone != alone ||
            !inquiry_has_variant(inquiry, probe, variant))
            continue;
        if (done)
            tally_add(&tally, &evidence->trials[i]);
        else
            tally.pending += probe->runs;
    }
    return tally;
}

struct tally inquiry_tally(const struct inquiry *inquiry, int32_t commit, const struct plan_variant *variant,
                           unsigned phases)
{
    return tally_of(inquiry, commit, variant, phases, variant->apart);
}

struct tally inquiry_tally_alone(const struct inquiry *inquiry, int32_t commit,
                                 const struct plan_variant *variant, unsigned phases)
{
    return tally_of(inquiry, commit, variant, phases, true);
}

int32_t inquiry_seen_at(const struct inquiry *inquiry)
{
    int32_t newest = PLAN_NONE;
    for (size_t i = 0; i < inquiry->evidence->trial_count; i++) {
        const struct plan_trial *trial = &inquiry->evidence->trials[i];
        if (trial->hits > 0 && newest != inquiry->failing_end &&
            (trial->probe.commit > newest || trial->probe.commit == inquiry->failing_end))
            newest = trial->probe.commit;
    }
    return newest == PLAN_NONE ? inquiry->failing_end : newest;
}

bool inquiry_is_built(const struct inquiry *inquiry, const struct plan_probe *probe)
{
    int build = inquiry->problem->scenarios[probe->variant.scenario].build;
    for (size_t i = 0; i < inquiry->evidence->cached_count; i++)
        if (inquiry->evidence->cached[i].commit == probe->commit &&
            inquiry->evidence->cached[i].build == build)
            return true;
    return false;
}

static double seconds_up_to(const struct plan_evidence *evidence, enum plan_phase last)
{
    double seconds = 0;
    for (size_t i = 0; i < evidence->trial_count; i++)
        if (evidence->trials[i].probe.phase <= last)
            seconds += evidence->trials[i].run_seconds + evidence->trials[i].setup_seconds;
    return seconds;
}

double inquiry_seconds_spent(const struct inquiry *inquiry)
{
    return seconds_up_to(inquiry->evidence, PHASE_VERIFY);
}

double inquiry_search_seconds(const struct inquiry *inquiry)
{
    return seconds_up_to(inquiry->evidence, PHASE_CONFIRM);
}

int64_t inquiry_share(const struct inquiry *inquiry, double runs)
{
    return (int64_t)CLAMP(ceil(runs / inquiry->slots), 1, MOST_RUNS_IN_JOB);
}

struct plan_probe probe_of(enum plan_phase phase, int32_t commit, const struct plan_variant *variant,
                           int64_t runs)
{
    return (struct plan_probe){.phase = phase,
                               .commit = commit,
                               .variant = *variant,
                               .runs = runs,
                               .stop_at_failure = true,
                               .alone = variant->apart,
                               .host = PLAN_NONE};
}

/* Positive as a 32-bit integer, which every runtime accepts. */
static uint32_t fresh_seed(const struct inquiry *inquiry)
{
    uint64_t job[] = {inquiry->evidence->trial_count, inquiry->evidence->in_flight_count};
    return 1 + XXH32(job, sizeof job, inquiry->problem->seed) % INT32_MAX;
}

bool inquiry_ask(const struct inquiry *inquiry, struct plan_probe probe)
{
    struct cost cost = cost_of_scenario(inquiry->problem, inquiry->evidence, probe.variant.scenario);
    bool measuring = probe.phase == PHASE_MEASURE;
    if (!measuring)
        probe.runs = MAX(probe.runs, cost_smallest_batch(&cost));
    if (inquiry_is_seeded(inquiry, &probe.variant) && probe.variant.seed == SEED_FRESH) {
        /* Runs that share a seed are not independent. */
        probe.variant.seed = fresh_seed(inquiry);
        probe.runs = measuring ? 1 : cost_smallest_batch(&cost);
    }
    int64_t affordable = inquiry_share(inquiry, inquiry->evidence->seconds_left / cost.run_seconds);
    probe.runs = MIN(probe.runs, affordable);
    inquiry->step->action = PLAN_PROBE;
    inquiry->step->phase = probe.phase;
    inquiry->step->probe = probe;
    return false;
}

bool inquiry_wait(const struct inquiry *inquiry, enum plan_phase phase)
{
    g_assert(inquiry->evidence->in_flight_count > 0);
    inquiry->step->action = PLAN_WAIT;
    inquiry->step->phase = phase;
    return false;
}

bool inquiry_finish(const struct inquiry *inquiry, enum plan_verdict verdict, double confidence)
{
    inquiry->step->action = PLAN_FINISH;
    inquiry->step->belief.verdict = verdict;
    inquiry->step->belief.confidence = confidence;
    return false;
}
