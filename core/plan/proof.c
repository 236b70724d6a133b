#include "core/plan/proof.h"

#include <math.h>
#include <xxhash.h>

#include "core/plan/cost.h"
#include "core/plan/trust.h"

/* A round must reach the least odds, and goes on towards the most for a share of the time that the search took. */
static const double LEAST_ODDS = 45;
static const double MOST_ODDS = 2000;
static const double CHEAP_SHARE = 0.04;
/* Trying again until a round passes would spend the guarantee, so each failed round makes the next harder. */
static const double RETRY_FACTOR = 2;
/* The search's own odds rest on its model, so they count for no more than this in the stated confidence. */
static const double MOST_SEARCH_ODDS = 3;
/* Bets are shaped by at most this many of the search's hits. */
static const double MOST_HITS_SEEN = 6;
/* The hits to expect of a job where it fails, and of all slots' jobs together. */
static const double JOB_HITS = 0.7;
static const double PARALLEL_JOB_HITS = 4;

const struct round *proof_last_round(const GArray *rounds, enum plan_scope scope)
{
    for (guint i = rounds->len; i-- > 0;)
        if (g_array_index(rounds, struct round, i).terms.scope == scope)
            return &g_array_index(rounds, struct round, i);
    return NULL;
}

int32_t proof_suspect(const struct round *round, const struct survey *survey)
{
    return survey->falls ? round->terms.low : round->terms.high;
}

static bool is_on(const struct plan_probe *job, const struct plan_probe *wanted)
{
    return job->commit == wanted->commit && (job->host == wanted->host || wanted->host == PLAN_NONE);
}

static bool has_build(const struct inquiry *inquiry, const struct plan_probe *probe)
{
    const struct plan_scenario *scenarios = inquiry->problem->scenarios;
    for (size_t i = 0; i < inquiry->evidence->trial_count; i++) {
        const struct plan_trial *trial = &inquiry->evidence->trials[i];
        if (is_on(&trial->probe, probe) && trust_holds(trial, probe->generation) &&
            trial->status == TRIAL_RAN &&
            scenarios[trial->probe.variant.scenario].build == scenarios[probe->variant.scenario].build)
            return true;
    }
    return false;
}

static bool is_warming_up(const struct inquiry *inquiry, const struct plan_probe *probe)
{
    for (size_t i = 0; i < inquiry->evidence->in_flight_count; i++) {
        const struct plan_probe *job = &inquiry->evidence->in_flight[i];
        if (job->warms_up && job->round.number == probe->round.number && is_on(job, probe))
            return true;
    }
    return false;
}

/* Where the commit last hit, so that the round starts on a host which shows the failure. */
static size_t first_host(const struct plan_evidence *evidence, int32_t commit)
{
    for (size_t i = evidence->trial_count; i-- > 0;) {
        const struct plan_trial *trial = &evidence->trials[i];
        for (size_t h = 0; trial->hits && trial->probe.commit == commit && h < evidence->host_count; h++)
            if (evidence->hosts[h] == trial->probe.host)
                return h;
    }
    return 0;
}

/* Hosts differ, so a job's host is chosen before its coin. Each needs both builds, so there are only as many as the
 * runs are worth. */
static int choose_host(const struct round *round, const struct inquiry *inquiry, const struct cost *cost)
{
    const struct plan_evidence *evidence = inquiry->evidence;
    double work = round_runs_for(round->terms.odds, round->rate) * cost->run_seconds;
    double count =
        CLAMP(work / (2 * cost->setup_seconds + COST_JOB_SECONDS), 1, MAX(evidence->host_count, 1));
    size_t first = first_host(evidence, round->terms.high), fewest = SIZE_MAX;
    int best = PLAN_NONE;
    for (size_t h = 0; h < MIN((size_t)count, evidence->host_count); h++) {
        int host = evidence->hosts[(first + h) % evidence->host_count];
        size_t jobs = 0;
        for (size_t i = 0; i < evidence->in_flight_count; i++)
            jobs += evidence->in_flight[i].host == host;
        if (jobs < fewest) {
            fewest = jobs;
            best = host;
        }
    }
    return best;
}

static bool toss(const struct round *round, const struct inquiry *inquiry)
{
    int32_t which[] = {round->terms.number, round->tosses};
    return XXH64(which, sizeof which, inquiry->problem->seed) & 1;
}

bool proof_play(const struct round *round, const struct inquiry *inquiry, const struct plan_variant *variant)
{
    struct cost cost = cost_of_scenario(inquiry->problem, inquiry->evidence, variant->scenario);
    struct plan_belief *belief = &inquiry->step->belief;
    belief->runs_to_prove =
        (int64_t)ceil(round_runs_for(MAX(round->terms.odds / round->odds, 2), round->rate));
    belief->seconds_to_go = (double)belief->runs_to_prove * cost.run_seconds;

    struct plan_probe probe = probe_of(PHASE_PROVE, round->terms.high, variant, 1);
    probe.round = round->terms;
    probe.generation = round->generation;
    probe.host = choose_host(round, inquiry, &cost);
    /* While one commit was still being built, the other would have a spell of failures to itself. */
    bool is_ready = true;
    for (int low = 0; low < (round->low_is_absent ? 1 : 2); low++) {
        probe.commit = low ? round->terms.low : round->terms.high;
        probe.warms_up = !has_build(inquiry, &probe);
        if (probe.warms_up && !is_warming_up(inquiry, &probe))
            return inquiry_ask(inquiry, probe);
        is_ready &= !probe.warms_up;
    }
    if (!is_ready)
        return inquiry_wait(inquiry, PHASE_PROVE);
    bool runs_high = !round_needs(round, SIDE_LOW) || (round_needs(round, SIDE_HIGH) && toss(round, inquiry));
    probe.commit = runs_high ? round->terms.high : round->terms.low;
    probe.runs = inquiry_share(inquiry, MIN(JOB_HITS * inquiry->slots, PARALLEL_JOB_HITS) / round->rate);
    return inquiry_ask(inquiry, probe);
}

static double odds_to_reach(const struct inquiry *inquiry, const struct plan_variant *variant,
                            const struct round *round)
{
    struct cost cost = cost_of_scenario(inquiry->problem, inquiry->evidence, variant->scenario);
    double cheap_runs = CHEAP_SHARE * inquiry_search_seconds(inquiry) / cost.run_seconds;
    return CLAMP(exp(cheap_runs / round_runs_for(G_E, round->rate)), LEAST_ODDS, MOST_ODDS) *
           pow(RETRY_FACTOR, round->terms.failures);
}

static int count_failures(const GArray *rounds)
{
    int failures = 0;
    for (guint i = 0; i < rounds->len; i++)
        failures += g_array_index(rounds, struct round, i).result == ROUND_FAILED;
    return failures;
}

static int next_number(const struct plan_evidence *evidence)
{
    int number = 0;
    for (size_t i = 0; i < evidence->trial_count; i++)
        number = MAX(number, evidence->trials[i].probe.round.number);
    for (size_t i = 0; i < evidence->in_flight_count; i++)
        number = MAX(number, evidence->in_flight[i].round.number);
    return number + 1;
}

static void open_round(const struct proposal *proposal, int32_t suspect, int32_t control,
                       const GArray *rounds, const struct inquiry *inquiry,
                       const struct plan_variant *variant)
{
    const struct survey *survey = proposal->survey;
    const struct counts *counts = survey_cells(survey)[survey->cell_of[suspect]].counts;
    double share = MIN(1, MOST_HITS_SEEN / MAX(counts[SIDE_HIGH].hits, 1));
    struct plan_round terms = {
        .number = next_number(inquiry->evidence),
        .failures = count_failures(rounds),
        .scope = proposal->scope,
        .high = survey->falls ? control : suspect,
        .low = survey->falls ? suspect : control,
        .high_side = {share * counts[SIDE_HIGH].hits, share * counts[SIDE_HIGH].passes},
        .low_side = {share * counts[SIDE_LOW].hits, share * counts[SIDE_LOW].passes},
        .search_odds =
            proposal->probability / MAX(1 - proposal->probability, proposal->probability / MOST_SEARCH_ODDS),
    };
    struct round round = round_open(&terms, trust_for_round(inquiry, suspect, control), survey->grid);
    round.terms.odds = odds_to_reach(inquiry, variant, &round);
    proof_play(&round, inquiry, variant);
}

/* A round that passed after the last one that failed. */
static const struct round *find_passed(const GArray *rounds, enum plan_scope scope, int32_t one,
                                       int32_t other)
{
    for (guint i = rounds->len; i-- > 0;) {
        const struct round *round = &g_array_index(rounds, struct round, i);
        if (round->terms.scope != scope)
            continue;
        if (round->result != ROUND_PASSED)
            break;
        if (MAX(round->terms.high, round->terms.low) == one &&
            MIN(round->terms.high, round->terms.low) == other)
            return round;
    }
    return NULL;
}

static bool contains(const GArray *commits, int32_t commit)
{
    for (guint i = commits->len; i-- > 0;)
        if (g_array_index(commits, int32_t, i) == commit)
            return true;
    return false;
}

/* The commits that the proposed ones rest on, or their nearest ancestors that can be tested. PLAN_NONE stands for one
 * that has none. */
static GArray *list_controls(const struct proposal *proposal)
{
    const struct survey *survey = proposal->survey;
    const struct plan_commit *commits = survey->graph.commits;
    GArray *controls = g_array_new(FALSE, FALSE, sizeof(int32_t));
    for (guint i = 0; i < proposal->commits->len; i++) {
        const struct plan_commit *proposed = &commits[g_array_index(proposal->commits, int32_t, i)];
        for (int32_t p = 0; p < proposed->parent_count; p++) {
            int32_t control = proposed->parents[p];
            if (!survey->eligible[control] || contains(proposal->commits, control))
                continue;
            while (control != PLAN_NONE && survey_is_untestable(survey, control))
                control = commits[control].parent_count ? commits[control].parents[0] : PLAN_NONE;
            if (!contains(controls, control))
                g_array_append_val(controls, control);
        }
    }
    return controls;
}

static void add_round(struct plan_proof *proof, const struct round *round, bool falls)
{
    const struct tally *own = &round->tallies[falls ? SIDE_LOW : SIDE_HIGH];
    const struct tally *control = &round->tallies[falls ? SIDE_HIGH : SIDE_LOW];
    proof->hits += own->hits;
    proof->runs += tally_runs(own);
    proof->control_hits += control->hits;
    proof->control_runs += tally_runs(control);
    proof->controls++;
    proof->confidence -= 1 / (1 + round->terms.search_odds * MAX(round->odds, round->terms.odds));
}

enum proof_result proof_pursue(struct plan_proof *out, const struct proposal *proposal, const GArray *rounds,
                               const struct inquiry *inquiry, const struct plan_variant *variant)
{
    int32_t suspect = g_array_index(proposal->commits, int32_t, proposal->commits->len - 1);
    GArray *controls = list_controls(proposal);
    bool can_run =
        controls->len > 0 && !contains(controls, PLAN_NONE) && survey_can_run(proposal->survey, suspect);
    enum proof_result result = can_run ? PROOF_HOLDS : PROOF_IMPOSSIBLE;
    struct plan_proof proof = {suspect, *variant, .confidence = 1};
    for (guint i = 0; result == PROOF_HOLDS && i < controls->len; i++) {
        int32_t control = g_array_index(controls, int32_t, i);
        const struct round *round = find_passed(rounds, proposal->scope, suspect, control);
        if (round) {
            add_round(&proof, round, proposal->survey->falls);
        } else {
            open_round(proposal, suspect, control, rounds, inquiry, variant);
            result = PROOF_UNDER_WAY;
        }
    }
    g_array_unref(controls);
    if (result == PROOF_HOLDS)
        *out = proof;
    return result;
}
