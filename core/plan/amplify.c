#include "core/plan/stages.h"

#include <glib.h>
#include <math.h>

#include "core/plan/cost.h"
#include "core/plan/learn.h"

enum {
    /* With no hit in n runs, the rate is below 3/n at 95%: 0.1% and 1%. */
    BASELINE_RUNS_TO_GIVE_UP = 3000,
    OTHER_RUNS_TO_GIVE_UP = 300,
    LEAST_RUNS_TO_GIVE_UP = 30,
    RUNS_BEFORE_NEIGHBOURS = 3,
    SCREENING_RUNS = 4,         /* for each hit */
    EXPLORING_RUNS_FACTOR = 10, /* each run with random pauses tries something new */
};

static const double HITS_TO_CHOOSE = 4, RARE_RATE = 0.05;
/* When asking whether a variant may be the best, add this many hits and standard deviations to its count. */
static const double HOPED_HITS = 1;
static const double HOPED_DEVIATIONS = 2;
static const double DOUBTED_HITS = 0.5; /* taken from the leader, which may have been lucky */
static const double WORTHWHILE_GAIN =
    2;                                /* a rival is tried further only if it may be this many times better */
static const double SHOWN_GAIN = 1.5; /* the same, when no search follows */
static const double BASELINE_FAVOUR = 1.25; /* the simplest command wins a near tie */
static const double REPORTED_FAVOUR = 4;    /* share of time for the failing job's settings, until a hit */
static const double EXPLORING_FAVOUR = 3;   /* time for random pauses over that for all else */
static const double BATCH_GROWTH = 0.5;
/* A test that takes this long is screened, for at most that share of the budget. */
static const double SLOW_RUN_SECONDS = 0.1, SCREENING_SHARE = 0.2;

/* A variant, as an arm of the bandit. */
struct arm {
    struct plan_variant variant;
    struct tally tally;
    bool explores;
    bool waiting; /* not run yet, as its seed is unknown or neighbours are not needed */
};

struct bandit {
    const struct inquiry *inquiry;
    struct arm *arms; /* the baseline first */
    int arm_count;
    struct tally total;
    double setup_seconds;
    bool *built;          /* by scenario */
    bool stops_at_pauses; /* a hit under random pauses ends it, and they are never the leader */
    bool screens;         /* it seeks only a scenario that fails often, and without pauses */
};

static void add_arm(struct bandit *bandit, struct plan_variant variant, bool waiting)
{
    bandit->arms[bandit->arm_count++] =
        (struct arm){.variant = variant,
                     .explores = variant_explores(bandit->inquiry->problem, &variant),
                     .waiting = waiting};
}

static struct bandit bandit_of(const struct inquiry *inquiry)
{
    const struct plan_problem *problem = inquiry->problem;
    struct bandit bandit = {.inquiry = inquiry,
                            .arms = g_new(struct arm, 2 * problem->scenario_count + INQUIRY_MAX_REPLAYS),
                            .built = g_new0(bool, problem->scenario_count)};
    struct plan_variant baseline = inquiry_baseline(inquiry);
    add_arm(&bandit, baseline, false);
    for (int i = 0; i < problem->scenario_count; i++)
        if (i != baseline.scenario)
            add_arm(&bandit, variant_of_scenario(i), false);
    for (int i = 0; problem->has_neighbours && i < problem->scenario_count; i++) {
        struct plan_variant among_others = variant_of_scenario(i);
        among_others.neighbours = true;
        /* A seed may decide which tests come first. */
        if (i == baseline.scenario || (problem->scenarios[i].seeded && !problem->scenarios[i].needs_failure &&
                                       !problem->scenarios[i].exploring))
            add_arm(&bandit, among_others, true);
    }
    for (int i = 0; i < inquiry->replay_count; i++) {
        const struct plan_variant *replay = &inquiry->replays[i].variant;
        /* Under one order's seed, the culprit would be any commit that adds a test. */
        if (problem->commit_count == 1 ||
            !(replay->neighbours || problem->scenarios[replay->scenario].shuffles))
            add_arm(&bandit, *replay, true);
    }
    return bandit;
}

static struct arm *arm_of(const struct bandit *bandit, const struct plan_probe *probe)
{
    if (probe->commit != bandit->inquiry->failing_end)
        return NULL;
    for (int i = 0; i < bandit->arm_count; i++)
        if (inquiry_matches(bandit->inquiry, probe, &bandit->arms[i].variant))
            return &bandit->arms[i];
    return NULL;
}

static void count_trial(struct bandit *bandit, struct arm *played, const struct plan_trial *trial)
{
    const struct plan_scenario *scenarios = bandit->inquiry->problem->scenarios;
    const struct plan_variant *tried = &trial->probe.variant;
    tally_add(&played->tally, trial);
    tally_add(&bandit->total, trial);
    bandit->setup_seconds = MAX(bandit->setup_seconds, trial->setup_seconds);
    bool passes_alone =
        bandit->total.hits == 0 && (tally_runs(&bandit->arms[0].tally) >= RUNS_BEFORE_NEIGHBOURS ||
                                    tally_is_closed(&bandit->arms[0].tally));
    for (int i = 0; i < bandit->arm_count; i++) {
        struct arm *arm = &bandit->arms[i];
        if (scenarios[arm->variant.scenario].build == scenarios[tried->scenario].build)
            bandit->built[arm->variant.scenario] = true;
        if (arm->variant.seed == SEED_FRESH ? passes_alone
                                            : trial->hits > 0 && arm->variant.seed == tried->seed)
            arm->waiting = false;
    }
}

static double mean_run_seconds(const struct tally *tally, double fallback)
{
    int64_t runs = tally_runs(tally) + tally->others;
    return runs > 0 && tally->seconds > 0 ? tally->seconds / (double)runs : fallback;
}

static double run_seconds(const struct bandit *bandit, const struct arm *arm)
{
    return mean_run_seconds(&arm->tally, mean_run_seconds(&bandit->total, 1));
}

static double seconds_on(const struct bandit *bandit, const struct arm *arm)
{
    return (double)(tally_runs(&arm->tally) + arm->tally.others + arm->tally.pending) *
           run_seconds(bandit, arm);
}

/* Hits per second that the arm can be trusted for. */
static double proven_yield(const struct bandit *bandit, const struct arm *arm)
{
    if (arm->tally.hits == 0)
        return 0;
    double hits = (double)arm->tally.hits, runs = (double)(tally_runs(&arm->tally) + arm->tally.others);
    return (hits - DOUBTED_HITS) / runs / run_seconds(bandit, arm) *
           (arm == bandit->arms ? BASELINE_FAVOUR : 1);
}

/* A search is content with a few hits, but whoever asks to reproduce a failure wants it often. */
static bool is_rare(const struct bandit *bandit)
{
    double hits = (double)bandit->total.hits;
    return hits < HITS_TO_CHOOSE || (bandit->inquiry->problem->goal == GOAL_REPRODUCE &&
                                     hits < RARE_RATE * (double)tally_runs(&bandit->total));
}

/* While hits are rare, the time goes mostly where a hit is likeliest. */
static double favour(const struct bandit *bandit, const struct arm *arm)
{
    if (arm->explores && bandit->stops_at_pauses && is_rare(bandit) &&
        tally_runs(&arm->tally) + arm->tally.pending > 0)
        return EXPLORING_FAVOUR * (bandit->arm_count - 1);
    if (bandit->total.hits > 0)
        return 1;
    return bandit->inquiry->problem->scenarios[arm->variant.scenario].from_report ? REPORTED_FAVOUR : 1;
}

/* Hits per second that the arm may yet turn out to give. */
static double hoped_yield(const struct bandit *bandit, const struct arm *arm)
{
    double hits = (double)arm->tally.hits;
    double seconds = seconds_on(bandit, arm) + run_seconds(bandit, arm) / 2;
    if (!bandit->built[arm->variant.scenario] && bandit->inquiry->problem->goal != GOAL_REPRODUCE)
        seconds += bandit->setup_seconds / HITS_TO_CHOOSE;
    return (hits + HOPED_DEVIATIONS * sqrt(hits) + HOPED_HITS) / seconds * favour(bandit, arm);
}

static const struct arm *leader(const struct bandit *bandit)
{
    const struct arm *best = bandit->arms;
    for (int i = 1; i < bandit->arm_count; i++)
        if (!(bandit->arms[i].explores && bandit->stops_at_pauses) &&
            proven_yield(bandit, &bandit->arms[i]) > proven_yield(bandit, best))
            best = &bandit->arms[i];
    return best;
}

/* Runs that the arm may still have without a hit. */
static int64_t patience(const struct bandit *bandit, const struct arm *arm)
{
    const struct plan_problem *problem = bandit->inquiry->problem;
    if (bandit->screens)
        return SCREENING_RUNS * (arm->tally.hits + 1) - tally_runs(&arm->tally) - arm->tally.others -
               arm->tally.pending;
    if (problem->persists && bandit->total.hits == 0)
        return INT32_MAX;
    int64_t limit = arm == bandit->arms ? BASELINE_RUNS_TO_GIVE_UP : OTHER_RUNS_TO_GIVE_UP;
    if (problem->goal == GOAL_REPRODUCE && problem->measure_runs > 0)
        limit = CLAMP(problem->measure_runs, LEAST_RUNS_TO_GIVE_UP, OTHER_RUNS_TO_GIVE_UP);
    if (arm->explores && arm != bandit->arms)
        limit *= EXPLORING_RUNS_FACTOR;
    return limit * (arm->tally.hits + 1) - tally_runs(&arm->tally) - arm->tally.pending;
}

static bool is_open(const struct bandit *bandit, const struct arm *arm)
{
    const struct inquiry *inquiry = bandit->inquiry;
    if (inquiry->problem->scenarios[arm->variant.scenario].needs_failure &&
        !inquiry->evidence->failure_known && !inquiry->evidence->failure_given)
        return false;
    if (bandit->screens && arm->explores)
        return false;
    return !arm->waiting && !tally_is_closed(&arm->tally) && patience(bandit, arm) > 0;
}

/* The arm to play next, or NULL if none is worth it. */
static const struct arm *next_arm(const struct bandit *bandit)
{
    const struct arm *best = leader(bandit), *next = NULL;
    double gain = bandit->inquiry->problem->goal == GOAL_REPRODUCE ? SHOWN_GAIN : WORTHWHILE_GAIN;
    double bar = gain * proven_yield(bandit, best), next_hope = 0;
    bool unproven = (double)best->tally.hits < HITS_TO_CHOOSE && is_open(bandit, best);
    bool has_rival = false;
    for (int i = 0; i < bandit->arm_count; i++) {
        const struct arm *arm = &bandit->arms[i];
        if (!is_open(bandit, arm))
            continue;
        double hope = hoped_yield(bandit, arm);
        has_rival |= arm != best && (unproven || MIN(hope, 1 / run_seconds(bandit, arm)) > bar);
        if (hope > next_hope) {
            next = arm;
            next_hope = hope;
        }
    }
    return has_rival || best->tally.hits == 0 ? next : NULL;
}

/* Goes through the trials in order and stops where the choice was made, so that it stands. */
static bool replay_until_chosen(struct bandit *bandit)
{
    const struct plan_evidence *evidence = bandit->inquiry->evidence;
    for (size_t i = 0; i < evidence->trial_count; i++) {
        struct arm *arm = arm_of(bandit, &evidence->trials[i].probe);
        if (!arm)
            continue;
        count_trial(bandit, arm, &evidence->trials[i]);
        if ((arm->explores && arm->tally.hits > 0 && bandit->stops_at_pauses) ||
            (bandit->total.hits > 0 && !next_arm(bandit)))
            return true;
    }
    return false;
}

static bool play(const struct bandit *bandit, const struct arm *arm)
{
    const struct inquiry *inquiry = bandit->inquiry;
    double played = (double)(tally_runs(&arm->tally) + arm->tally.others + arm->tally.pending);
    int64_t runs = inquiry_share(inquiry, played * (bandit->arm_count > 1 ? BATCH_GROWTH : 1));
    enum plan_phase phase = bandit->total.hits > 0 ? PHASE_AMPLIFY : PHASE_REPRODUCE;
    return inquiry_ask(
        inquiry, probe_of(phase, inquiry->failing_end, &arm->variant, MIN(runs, patience(bandit, arm))));
}

static bool is_untestable(const struct bandit *bandit)
{
    return bandit->arms[0].tally.status != TRIAL_RAN && tally_runs(&bandit->total) == 0;
}

static void count_pending(struct bandit *bandit)
{
    const struct plan_evidence *evidence = bandit->inquiry->evidence;
    for (size_t i = 0; i < evidence->in_flight_count; i++) {
        struct arm *arm = arm_of(bandit, &evidence->in_flight[i]);
        if (arm)
            arm->tally.pending += evidence->in_flight[i].runs;
    }
}

static bool explore(struct bandit *bandit)
{
    const struct inquiry *inquiry = bandit->inquiry;
    /* A report's settings may be what breaks the build or skips the test, so the plain scenario has a say. */
    struct plan_variant plain = variant_of_scenario(0);
    if (is_untestable(bandit) &&
        inquiry_tally(inquiry, inquiry->failing_end, &plain, ALL_PHASES).status != TRIAL_RAN)
        return inquiry_finish(inquiry, VERDICT_UNTESTABLE, 1);
    bool settled = !next_arm(bandit);
    count_pending(bandit);
    if (!settled) {
        const struct arm *arm = next_arm(bandit);
        return arm ? play(bandit, arm)
                   : inquiry_wait(inquiry, bandit->total.hits > 0 ? PHASE_AMPLIFY : PHASE_REPRODUCE);
    }
    if (inquiry->problem->goal == GOAL_REPRODUCE)
        return true;
    return inquiry_finish(inquiry, VERDICT_NOT_REPRODUCED, 0);
}

/* A stage. */
static bool race_scenarios(struct arm *best, const struct inquiry *inquiry, bool stops_at_pauses)
{
    struct bandit bandit = bandit_of(inquiry);
    bandit.stops_at_pauses = stops_at_pauses;
    bool chosen = replay_until_chosen(&bandit);
    *best = *leader(&bandit);
    bool over = chosen || explore(&bandit);
    g_free(bandit.arms);
    g_free(bandit.built);
    return over;
}

/* As replay_until_chosen(). A quick test needs no screening, and its first run shows that. */
static bool replay_until_screened(struct bandit *bandit)
{
    const struct plan_evidence *evidence = bandit->inquiry->evidence;
    double most_seconds = SCREENING_SHARE * (inquiry_seconds_spent(bandit->inquiry) + evidence->seconds_left);
    for (size_t i = 0; i < evidence->trial_count; i++) {
        struct arm *arm = arm_of(bandit, &evidence->trials[i].probe);
        if (!arm || arm->explores)
            continue;
        count_trial(bandit, arm, &evidence->trials[i]);
        if (run_seconds(bandit, bandit->arms) < SLOW_RUN_SECONDS || bandit->total.seconds > most_seconds ||
            !next_arm(bandit))
            return true;
    }
    return false;
}

/* A stage. With a slow test, pauses may hit before the other scenarios have had a run, and learning them can take
 * the whole budget. So each of those gets a few runs first, and *rival becomes one that hits more. */
static bool screen_scenarios(struct arm *rival, const struct inquiry *inquiry)
{
    struct bandit bandit = bandit_of(inquiry);
    bandit.screens = bandit.stops_at_pauses = true;
    bool over = replay_until_screened(&bandit);
    if (leader(&bandit)->tally.hits > rival->tally.hits)
        *rival = *leader(&bandit);
    if (!over) {
        count_pending(&bandit);
        const struct arm *arm = next_arm(&bandit);
        over = arm ? play(&bandit, arm) : inquiry_wait(inquiry, PHASE_AMPLIFY);
    }
    g_free(bandit.arms);
    g_free(bandit.built);
    return over;
}

/* PLAN_NONE if no scenario draws random pauses. */
static int exploring_scenario(const struct plan_problem *problem)
{
    for (int i = 0; i < problem->scenario_count; i++)
        if (problem->scenarios[i].exploring)
            return i;
    return PLAN_NONE;
}

static bool has_hit(const struct inquiry *inquiry)
{
    for (size_t i = 0; i < inquiry->evidence->trial_count; i++)
        if (inquiry->evidence->trials[i].hits > 0 &&
            inquiry->evidence->trials[i].probe.commit == inquiry->failing_end)
            return true;
    return false;
}

/* A search wants hits for each second, and a person for each run. */
static double worth(const struct tally *tally, const struct plan_problem *problem)
{
    double runs = (double)(tally_runs(tally) + tally->others);
    return (double)tally->hits /
           (problem->goal == GOAL_REPRODUCE ? MAX(runs, 1) : MAX(tally->seconds, DBL_MIN));
}

/* Pauses are learned as soon as anything hits. The other scenarios get their full turn only if that falls short. */
bool amplify(struct plan_variant *best, const struct inquiry *inquiry)
{
    int explorer = exploring_scenario(inquiry->problem);
    struct arm winner;
    bool over = race_scenarios(&winner, inquiry, explorer != PLAN_NONE);
    *best = winner.variant;
    if (!over || explorer == PLAN_NONE || !has_hit(inquiry))
        return over;
    if ((double)winner.tally.hits < HITS_TO_CHOOSE && !screen_scenarios(&winner, inquiry)) {
        *best = winner.variant;
        return false;
    }

    struct lesson lesson = {inquiry->failing_end, variant_of_scenario(explorer), winner.variant};
    lesson.explorer.neighbours = winner.variant.neighbours;
    struct learned learned;
    over = learn(&learned, inquiry, &lesson);
    *best = learned.tally.hits > 0 ? learned.variant : lesson.explorer;
    if (!over || learned.steady)
        return over;
    over = race_scenarios(&winner, inquiry, false);
    if (!learned.variant.pauses || (!winner.explores && worth(&winner.tally, inquiry->problem) >
                                                            worth(&learned.tally, inquiry->problem)))
        *best = winner.variant;
    return over;
}
