/* A local search among sets of pauses. The pauses of an exploring run that hit are a candidate, and one that does
 * better than the champion takes its place. That goes on until the champion is steady, and then it is cut down.
 *
 * The search is written as if it ran the test itself. Where it wants runs, observe() reads the next stored trial, so
 * each step retraces the same decisions. When the trials run out, observe() asks for a job, and the search unwinds. */
#include "core/plan/learn.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#include "base/job.h"
#include "core/rate.h"

enum {
    /* Hits in a row that accept a change, and runs that give a set its rate. The dearer a run, the fewer. */
    SHORTEST_STREAK = 3,
    LONGEST_STREAK = 8,
    FEWEST_RATING_RUNS = 6,
    MOST_RATING_RUNS = 50,
    MOST_RATING_RUNS_FOR_SEARCH = 12,
    MOST_TEST_RUNS = 40,
    /* Runs without a gain, after which the champion stands. */
    PATIENCE_RUNS = 1000,
    PATIENCE_RUNS_ON_DEMAND = 300,
    BASELINE_RUNS = 3000,
    TELLING_HITS_OF_RIVAL = 4,
    LONGER_HOLD_FACTOR = 4,
};

/* A hold below the first stays only if nothing else will do, as it leaves another machine little margin. */
static const int64_t ROUND_HOLDS_US[] = {1000, 3000, 10000, 30000, 100000, 300000, 1000000, 3000000};

static const double STEADY_RATE = 0.9, ON_DEMAND_RATE = 0.6;
static const double LEAST_RATE = 0.02, MOST_RATE = 0.97;
static const double SOUGHT_GAIN = 0.35, LEAST_GAIN = 0.05, MOST_LOSS = 0.1;
static const double GAIN_ODDS = 10, NO_GAIN_ODDS = 4, LOSS_ODDS = 20;
static const double STEADY_LOSS_RATIO = 0.75, LOSS_RATIO = 0.5;
static const double STREAK_SHARE = 1.0 / 20, RATING_SHARE = 1.0 / 10; /* of the budget that is left */
static const double TEST_SHARE = 1.0 / 8;                             /* likewise */
static const double MEASURING_SHARE = 0.3, SEARCHING_SHARE = 0.5; /* of the whole budget, kept for later */
static const double UNCUT_SHARE =
    0.5; /* of the budget that is left, for bettering a champion before it is cut */
static const double BASELINE_SHARE = 0.03, BASELINE_SECONDS = 1;
/* When a search follows, a gain is sought for as long as this many hits take without it. */
static const double PATIENCE_HITS = 15;
static const double DEAR_RUN_SECONDS = 0.05;

/* One way to run the test, and its trials so far. */
struct record {
    struct plan_variant variant;
    struct tally tally;
    bool queued;   /* as a candidate */
    bool varied;   /* its longer and wider forms have been tried */
    bool is_cut;   /* the pauses that it can do without have been dropped */
    bool too_weak; /* it passed for as good as the champion, and was not */
};

struct learner {
    const struct inquiry *inquiry;
    const struct lesson *lesson;
    GHashTable *given, *explored; /* from a set to its record: alone, and with random pauses on top */
    GQueue candidates;            /* of records */
    struct record rival, baseline, *champion;
    size_t next_trial;
    double budget_seconds, seconds_left; /* the second as it was after the last trial that was read */
    struct tally since_gain;
    bool blocked; /* the step is taken */
};

static struct record *record_for(struct learner *learner, const struct pause_set *set, bool explores)
{
    GHashTable *records = explores ? learner->explored : learner->given;
    struct record *record = g_hash_table_lookup(records, set);
    if (record)
        return record;
    record = g_new(struct record, 1);
    *record = (struct record){learner->lesson->explorer};
    if (set) {
        record->variant.pauses = set;
        record->variant.explores = explores;
        record->variant.near = explores ? record->variant.near : NULL;
    }
    g_hash_table_insert(records, (void *)set, record);
    return record;
}

/* NULL if the probe has no part in the lesson. */
static struct record *record_of(struct learner *learner, const struct plan_probe *probe)
{
    const struct inquiry *inquiry = learner->inquiry;
    const struct plan_variant *tried = &probe->variant;
    if (probe->commit != learner->lesson->commit)
        return NULL;
    if (inquiry_matches(inquiry, probe, &learner->rival.variant))
        return &learner->rival;
    if (inquiry_matches(inquiry, probe, &learner->baseline.variant))
        return &learner->baseline;
    struct record *record = record_for(learner, tried->pauses, tried->explores || !tried->pauses);
    return inquiry_matches(inquiry, probe, &record->variant) ? record : NULL;
}

/* A run that fails in another way is a miss too, for whoever wants the failure on demand. */
static int64_t runs_of(const struct tally *tally)
{
    return tally_runs(tally) + tally->others;
}

static double rate_in(const struct record *record)
{
    return record ? (double)record->tally.hits / (double)MAX(runs_of(&record->tally), 1) : 0;
}

static double run_seconds(const struct record *record)
{
    return MAX(record->tally.seconds, DBL_MIN) / (double)MAX(runs_of(&record->tally), 1);
}

static void read_trial(struct learner *learner, struct record *record, const struct plan_trial *trial)
{
    tally_add(&record->tally, trial);
    tally_add(&learner->since_gain, trial);
    struct record *found = trial->found ? record_for(learner, trial->found, false) : NULL;
    if (found && !found->queued) {
        found->queued = true;
        g_queue_push_head(&learner->candidates, found);
    }
}

static void ask(struct learner *learner, struct record *wanted, int64_t runs)
{
    const struct inquiry *inquiry = learner->inquiry;
    int64_t pending = 0;
    for (size_t i = 0; i < inquiry->evidence->in_flight_count; i++)
        if (record_of(learner, &inquiry->evidence->in_flight[i]) == wanted)
            pending += inquiry->evidence->in_flight[i].runs;
    bool explores = variant_explores(inquiry->problem, &wanted->variant);
    struct plan_probe probe = probe_of(PHASE_AMPLIFY, learner->lesson->commit, &wanted->variant,
                                       inquiry_share(inquiry, (double)runs));
    /* A hit that is a hang costs a whole timeout, so then none is run that may not be needed. */
    const struct record *like = wanted->tally.hits > 0 ? wanted : learner->champion;
    probe.stop_at_failure = explores || !like || run_seconds(like) > DEAR_RUN_SECONDS;
    if (pending >= runs && !explores)
        inquiry_wait(inquiry, PHASE_AMPLIFY);
    else
        inquiry_ask(inquiry, probe);
    learner->blocked = true;
}

/* Reads one more trial of the lesson, whichever it is. False if there is none, or runs of the wanted kind are useless. */
static bool observe(struct learner *learner, struct record *wanted, int64_t runs)
{
    const struct plan_evidence *evidence = learner->inquiry->evidence;
    if (learner->blocked || tally_is_closed(&wanted->tally))
        return false;
    while (learner->next_trial < evidence->trial_count) {
        const struct plan_trial *trial = &evidence->trials[learner->next_trial++];
        struct record *record = record_of(learner, &trial->probe);
        learner->seconds_left -= trial->run_seconds + trial->setup_seconds;
        if (record) {
            read_trial(learner, record, trial);
            return true;
        }
    }
    ask(learner, wanted, runs);
    return false;
}

static void run_up_to(struct learner *learner, struct record *record, int64_t runs)
{
    while (runs_of(&record->tally) < runs && observe(learner, record, runs - runs_of(&record->tally)))
        ;
}

static bool search_follows(const struct learner *learner)
{
    return learner->inquiry->problem->goal != GOAL_REPRODUCE;
}

static bool has_time(const struct learner *learner)
{
    double measuring = learner->champion
                           ? (double)learner->inquiry->problem->measure_runs * run_seconds(learner->champion)
                           : 0;
    double kept = search_follows(learner) && (learner->champion || learner->rival.tally.hits)
                      ? SEARCHING_SHARE * learner->budget_seconds
                      : MIN(measuring, MEASURING_SHARE * learner->budget_seconds);
    return !learner->blocked && learner->seconds_left > kept;
}

static int64_t affordable(const struct learner *learner, const struct record *like, double share, int fewest,
                          int most)
{
    return (int64_t)CLAMP(share * learner->seconds_left / run_seconds(like), fewest, most);
}

static int64_t rating_runs(const struct learner *learner, const struct record *record)
{
    return affordable(learner, record, RATING_SHARE, FEWEST_RATING_RUNS,
                      search_follows(learner) ? MOST_RATING_RUNS_FOR_SEARCH : MOST_RATING_RUNS);
}

static void rate(struct learner *learner, struct record *record)
{
    run_up_to(learner, record, FEWEST_RATING_RUNS);
    run_up_to(learner, record, rating_runs(learner, record));
    /* One miss in a few runs does not show that it is unsteady. */
    if (runs_of(&record->tally) - record->tally.hits == 1)
        run_up_to(learner, record, llround(1 / (1 - STEADY_RATE)));
}

static bool is_steady(const struct record *record)
{
    return rate_in(record) >= STEADY_RATE;
}

/* Wald's sequential test of two rates. The bars are in log odds. */
struct sequential_test {
    double high, low;
    double accept, reject;
};

static bool has_high_rate(struct learner *learner, struct record *record, struct sequential_test test)
{
    double per_hit = log(test.high / test.low), per_miss = log((1 - test.high) / (1 - test.low));
    for (;;) {
        int64_t hits = record->tally.hits, runs = runs_of(&record->tally);
        double odds = (double)hits * per_hit + (double)(runs - hits) * per_miss;
        bool is_too_dear =
            runs >= SHORTEST_STREAK && record->tally.seconds > TEST_SHARE * learner->seconds_left;
        if (odds >= test.accept || odds <= -test.reject || runs >= MOST_TEST_RUNS || is_too_dear)
            return odds > 0;
        double to_go = MIN((test.accept - odds) / per_hit, (test.reject + odds) / -per_miss);
        if (!observe(learner, record, MAX((int64_t)ceil(to_go), runs / 2)))
            return false;
    }
}

static double rate_to_beat(const struct learner *learner)
{
    return MAX(rate_in(learner->champion), rate_in(&learner->rival));
}

/* Makes the record the champion if it does better. */
static bool challenge(struct learner *learner, struct record *record)
{
    double low = MAX(rate_to_beat(learner), LEAST_RATE), high = MIN(low + SOUGHT_GAIN, MOST_RATE);
    if (record == learner->champion || low >= high ||
        !has_high_rate(learner, record,
                       (struct sequential_test){high, low, log(GAIN_ODDS), log(NO_GAIN_ODDS)}))
        return false;
    struct record *before = learner->champion;
    double bar = rate_to_beat(learner) + LEAST_GAIN;
    rate(learner, record);
    learner->champion = rate_in(record) >= MIN(bar, STEADY_RATE) ? record : before;
    return learner->champion != before;
}

/* Makes the set the champion if it does about as well as the standard. */
static bool substitute(struct learner *learner, const struct pause_set *set, const struct record *standard)
{
    struct record *record = record_for(learner, set, false);
    if (record == learner->champion)
        return true;
    double high = CLAMP(rate_in(standard), LEAST_RATE, MOST_RATE);
    double ratio = is_steady(standard) ? STEADY_LOSS_RATIO : LOSS_RATIO;
    double streak = (double)affordable(learner, standard, STREAK_SHARE, SHORTEST_STREAK, LONGEST_STREAK);
    if (!is_steady(standard))
        streak = SHORTEST_STREAK;
    struct sequential_test test = {high, high * ratio, (streak - 0.5) * -log(ratio), log(LOSS_ODDS)};
    if (record->too_weak || !has_time(learner) || !has_high_rate(learner, record, test))
        return false;
    learner->champion = record;
    return true;
}

/* The champion's pauses, for changing. */
struct draft {
    struct pause items[PAUSE_SET_MAX];
    int count;
};

static void draft_init(struct draft *draft, const struct learner *learner)
{
    const struct pause_set *set = learner->champion->variant.pauses;
    draft->count = set->count;
    memcpy(draft->items, set->items, set->count * sizeof *set->items);
}

static const struct pause_set *draft_set(const struct draft *draft, const struct learner *learner)
{
    return pause_set_of(learner->inquiry->problem->pause_pool, learner->champion->variant.pauses->commit,
                        draft->items, draft->count);
}

static int pause_count(const struct learner *learner)
{
    return learner->champion->variant.pauses->count;
}

/* Delta debugging: leaves out halves, then quarters, and so on down to single pauses. */
static void drop_pauses(struct learner *learner, const struct record *standard)
{
    struct draft draft;
    for (int chunk = pause_count(learner); chunk > 1;) {
        chunk = (MIN(chunk, pause_count(learner)) + 1) / 2;
        for (int first = 0; first < pause_count(learner) && chunk < pause_count(learner);) {
            draft_init(&draft, learner);
            int end = MIN(first + chunk, draft.count);
            memmove(draft.items + first, draft.items + end, (draft.count - end) * sizeof *draft.items);
            draft.count -= end - first;
            if (!substitute(learner, draft_set(&draft, learner), standard))
                first = end;
        }
    }
}

/* Tries each pause from the shortest hold up, as a miss is cheaper than a hit. */
static void shorten_holds(struct learner *learner, const struct record *standard)
{
    struct draft draft;
    for (int i = 0; i < pause_count(learner); i++) {
        draft_init(&draft, learner);
        int64_t hold_us = draft.items[i].hold_us;
        for (size_t step = 0; step < G_N_ELEMENTS(ROUND_HOLDS_US); step++) {
            draft.items[i].hold_us = ROUND_HOLDS_US[step];
            if (substitute(learner, draft_set(&draft, learner), standard) || ROUND_HOLDS_US[step] >= hold_us)
                break;
        }
    }
}

/* Each change passes only a short test, so the outcome is rated against the start, lest small losses add up. */
static void simplify(struct learner *learner, void (*change)(struct learner *, const struct record *))
{
    struct record *start = learner->champion;
    while (has_time(learner)) {
        change(learner, start);
        rate(learner, learner->champion);
        double least = is_steady(start) ? STEADY_RATE : rate_in(start) - MOST_LOSS;
        if (learner->blocked || learner->champion == start || rate_in(learner->champion) >= least)
            return;
        learner->champion->too_weak = true;
        learner->champion = start;
    }
}

/* Tries the champion with its pauses from first up to end held for longer, or at every arrival. */
static bool vary(struct learner *learner, int first, int end, bool at_every_arrival)
{
    struct draft draft;
    draft_init(&draft, learner);
    int64_t longest_us = ROUND_HOLDS_US[G_N_ELEMENTS(ROUND_HOLDS_US) - 1];
    for (int i = first; i < end; i++) {
        struct pause *pause = &draft.items[i];
        if (at_every_arrival)
            pause->which = PAUSE_ALL_ARRIVALS;
        else
            pause->hold_us = CLAMP(pause->hold_us * LONGER_HOLD_FACTOR, ROUND_HOLDS_US[1], longest_us);
    }
    return has_time(learner) && challenge(learner, record_for(learner, draft_set(&draft, learner), false));
}

static bool vary_champion(struct learner *learner)
{
    enum { MOST_VARIED_SINGLY = 4 };
    int count = pause_count(learner);
    learner->champion->varied = true;
    if (vary(learner, 0, count, false) || vary(learner, 0, count, true))
        return true;
    for (int i = 0; count <= MOST_VARIED_SINGLY && i < count; i++)
        if (vary(learner, i, i + 1, false) || vary(learner, i, i + 1, true))
            return true;
    return false;
}

static double hits_per_second(const struct record *record)
{
    return record ? rate_in(record) / run_seconds(record) : 0;
}

static bool has_patience(struct learner *learner)
{
    int64_t runs = runs_of(&learner->since_gain);
    if (learner->champion && !learner->champion->is_cut &&
        learner->since_gain.seconds > UNCUT_SHARE * learner->seconds_left)
        return false;
    if (search_follows(learner)) {
        double yield = MAX(hits_per_second(learner->champion), hits_per_second(&learner->rival));
        yield = MAX(yield, hits_per_second(record_for(learner, NULL, true)));
        return learner->since_gain.seconds * yield < PATIENCE_HITS && runs < BASELINE_RUNS;
    }
    if (rate_to_beat(learner) >= ON_DEMAND_RATE)
        return runs < PATIENCE_RUNS_ON_DEMAND;
    return learner->inquiry->problem->persists || runs < PATIENCE_RUNS;
}

/* Random pauses on top of the champion may complete it, and fresh ones may find another way. They share the time. */
static bool explore(struct learner *learner, double *lead_seconds)
{
    enum { FIRST_BATCH = 8 };
    bool on_top = learner->champion && *lead_seconds <= 0;
    struct record *record = record_for(learner, on_top ? learner->champion->variant.pauses : NULL, true);
    struct record *found = NULL;
    double before = learner->seconds_left;
    if (!observe(learner, record, FIRST_BATCH + runs_of(&record->tally) / 4))
        return false;
    if ((found = g_queue_pop_head(&learner->candidates)))
        challenge(learner, found);
    *lead_seconds += (before - learner->seconds_left) * (on_top ? 1 : learner->champion ? -1 : 0);
    return true;
}

/* False if it gives up without a better champion. */
static bool improve(struct learner *learner)
{
    const struct record *before = learner->champion;
    double lead_seconds = 0;
    learner->since_gain = (struct tally){0};
    if (before && !before->varied && vary_champion(learner))
        return true;
    for (int64_t round = 0; learner->champion == before && has_time(learner) && has_patience(learner);
         round++) {
        if (learner->candidates.length)
            challenge(learner, g_queue_pop_head(&learner->candidates));
        else if (!explore(learner, &lead_seconds))
            break;
        /* The champion won partly by luck, which further runs wear off. */
        if (before && learner->champion == before && round % MOST_RATING_RUNS_FOR_SEARCH == 1)
            run_up_to(learner, learner->champion, runs_of(&before->tally) + SHORTEST_STREAK);
    }
    return learner->champion != before;
}

static struct rate interval_of(const struct record *record)
{
    return rate_of(record->tally.hits, runs_of(&record->tally));
}

/* A failure that pauses do nothing for still has lucky champions. */
static bool beats_rival(struct learner *learner)
{
    if (!learner->champion)
        return false;
    /* That many runs without a hit put the rival's rate below the champion's. */
    double telling_runs = TELLING_HITS_OF_RIVAL / interval_of(learner->champion).low;
    if (learner->rival.tally.hits == 0 && has_time(learner))
        run_up_to(learner, &learner->rival, (int64_t)MIN(telling_runs, PATIENCE_RUNS_ON_DEMAND));
    if (learner->rival.tally.hits > 0 && !is_steady(learner->champion) && has_time(learner))
        run_up_to(learner, learner->champion, 2 * runs_of(&learner->champion->tally));
    run_up_to(learner, &learner->rival, runs_of(&learner->champion->tally));
    return learner->rival.tally.hits == 0 ||
           interval_of(learner->champion).low > interval_of(&learner->rival).high;
}

/* The answer says how often the test fails without pauses. */
static void run_baseline(struct learner *learner)
{
    enum { TELLING_HITS = 10 };
    bool is_rival = learner->rival.variant.scenario == learner->baseline.variant.scenario;
    struct record *record = is_rival ? &learner->rival : &learner->baseline;
    double spent = learner->budget_seconds - learner->seconds_left;
    double seconds =
        MIN(MAX(BASELINE_SECONDS, BASELINE_SHARE * spent), BASELINE_SHARE * learner->seconds_left);
    while (record->tally.hits < TELLING_HITS && record->tally.seconds < seconds &&
           runs_of(&record->tally) < BASELINE_RUNS) {
        int64_t runs = runs_of(&record->tally);
        double fitting = (seconds - record->tally.seconds) / run_seconds(record) + 1;
        if (!observe(learner, record, MIN((int64_t)MIN(fitting, (double)runs + 1), BASELINE_RUNS - runs)))
            break;
    }
}

/* To tell whether a weak champion needs a pause takes many runs, so a better one is sought first. */
static void find_champion(struct learner *learner)
{
    while (!learner->blocked) {
        if (!is_steady(learner->champion) && improve(learner))
            continue;
        if (!learner->champion || learner->champion->is_cut)
            return;
        simplify(learner, drop_pauses);
        learner->champion->is_cut = true;
    }
}

static bool search(struct learner *learner)
{
    run_up_to(learner, &learner->rival, FEWEST_RATING_RUNS);
    if (is_steady(&learner->rival))
        return false;
    find_champion(learner);
    if (!beats_rival(learner))
        return false;
    simplify(learner, shorten_holds);
    if (!search_follows(learner))
        run_baseline(learner);
    return true;
}

bool learn(struct learned *out, const struct inquiry *inquiry, const struct lesson *lesson)
{
    double budget_seconds = inquiry_seconds_spent(inquiry) + inquiry->evidence->seconds_left;
    struct learner learner = {
        .inquiry = inquiry,
        .lesson = lesson,
        .given = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .explored = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .rival = {lesson->rival},
        .baseline = {inquiry_baseline(inquiry)},
        .budget_seconds = budget_seconds,
        .seconds_left = budget_seconds,
    };
    const struct record *best = search(&learner) ? learner.champion : &learner.rival;
    *out = (struct learned){best->variant, best->tally, is_steady(best)};
    g_queue_clear(&learner.candidates);
    g_hash_table_unref(learner.given);
    g_hash_table_unref(learner.explored);
    return !learner.blocked;
}
