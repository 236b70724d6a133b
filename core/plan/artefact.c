#include "core/plan/stages.h"

#include <glib.h>
#include <math.h>

#include "core/plan/contrast.h"

/* Lower than the contrast's odds of 1,000 to 1, because the host was picked after it had hit. */
static const double ONE_HOST_CONFIDENCE = 0.99;

enum { LEAST_HITS_TO_DOUBT = 2 };
static const double TELLING_HITS = 3;
static const double SUSPICIOUS_CHANCE = 0.05;

/* The host of every hit, or PLAN_NONE if there is no such one. */
static int sole_failing_host(const struct plan_evidence *evidence)
{
    int host = PLAN_NONE;
    for (size_t i = 0; i < evidence->trial_count; i++) {
        const struct plan_trial *trial = &evidence->trials[i];
        if (trial->hits > 0 && host != PLAN_NONE && trial->probe.host != host)
            return PLAN_NONE;
        if (trial->hits > 0)
            host = trial->probe.host;
    }
    return host;
}

static bool is_available(const struct plan_evidence *evidence, int host)
{
    for (size_t i = 0; i < evidence->host_count; i++)
        if (evidence->hosts[i] == host)
            return true;
    return false;
}

/* The other hosts take turns. */
static int another_host(const struct plan_evidence *evidence, int host)
{
    size_t turn = evidence->trial_count + evidence->in_flight_count;
    for (size_t i = 0; i < evidence->host_count; i++)
        if (evidence->hosts[(turn + i) % evidence->host_count] != host)
            return evidence->hosts[(turn + i) % evidence->host_count];
    return PLAN_NONE;
}

bool artefact_check_hosts(const struct inquiry *inquiry, const struct plan_variant *variant)
{
    const struct plan_evidence *evidence = inquiry->evidence;
    int host = sole_failing_host(evidence);
    if (host == PLAN_NONE)
        return true;
    struct contrast contrast = contrast_of(inquiry, QUESTION_GONE, PHASE_REPRODUCE, variant);
    contrast.probes[CONTRAST_USUAL].host = host;
    contrast.probes[CONTRAST_CHANGED].host = another_host(evidence, host);
    struct plan_probe next;
    enum contrast_result result = contrast_judge(&next, &contrast, inquiry);
    if (result == CONTRAST_LOST) {
        inquiry->step->belief.only_host = host;
        return inquiry_finish(inquiry, VERDICT_ONE_HOST, ONE_HOST_CONFIDENCE);
    }
    /* The hunt does not wait for a host that may never come. */
    return result != CONTRAST_OPEN || !is_available(evidence, next.host) || inquiry_ask(inquiry, next);
}

/* Whether there are hits, and each came beside another run. */
static bool hits_only_in_company(const struct plan_evidence *evidence)
{
    bool hit = false;
    for (size_t i = 0; i < evidence->trial_count; i++) {
        const struct plan_trial *trial = &evidence->trials[i];
        if (trial->hits > 0 && trial->concurrency <= 1 && !trial->probe.variant.apart)
            return false;
        hit |= trial->hits > 0;
    }
    return hit;
}

bool artefact_check_alone(const struct inquiry *inquiry, const struct plan_variant *variant)
{
    if (!hits_only_in_company(inquiry->evidence))
        return true;
    struct contrast contrast = contrast_of(inquiry, QUESTION_GONE, PHASE_CONFIRM, variant);
    for (int side = 0; side < CONTRAST_SIDES; side++)
        contrast.probes[side].commit = inquiry_seen_at(inquiry);
    contrast.probes[CONTRAST_CHANGED].alone = true;
    enum contrast_result result = contrast_pursue(&contrast, inquiry);
    inquiry->step->belief.only_in_parallel = result == CONTRAST_LOST;
    inquiry->step->belief.untried_alone = result == CONTRAST_OPEN;
    return result != CONTRAST_OPEN;
}

/* Whether the batch has hit often enough for its rest, run alone, to tell. */
static bool rest_can_tell(const struct tally *usual, int64_t rest)
{
    return usual->hits >= LEAST_HITS_TO_DOUBT &&
           (double)usual->hits * (double)rest >= TELLING_HITS * (double)tally_runs(usual);
}

/* Whether luck would seldom have kept every hit out of the runs that were alone. */
static bool is_suspicious(const struct tally *usual, const struct tally *alone)
{
    double share = (double)tally_runs(usual) / (double)MAX(tally_runs(usual) + tally_runs(alone), 1);
    return pow(share, (double)usual->hits) < SUSPICIOUS_CHANCE;
}

bool artefact_measure(const struct inquiry *inquiry, const struct plan_variant *variant, int64_t runs)
{
    struct tally usual = inquiry_tally(inquiry, inquiry->failing_end, variant, 1U << PHASE_MEASURE);
    struct tally alone = inquiry_tally_alone(inquiry, inquiry->failing_end, variant, 1U << PHASE_MEASURE);
    int64_t done = tally_runs(&usual) + usual.others, rest = runs - done - usual.pending;
    int64_t done_alone = tally_runs(&alone) + alone.others;
    bool doubted = hits_only_in_company(inquiry->evidence);
    if (alone.pending > 0)
        return inquiry_wait(inquiry, PHASE_MEASURE);
    if (doubted && rest > done_alone && alone.status == TRIAL_RAN && rest_can_tell(&usual, rest)) {
        struct plan_probe probe = probe_of(PHASE_MEASURE, inquiry->failing_end, variant,
                                           MIN(rest - done_alone, done / usual.hits + 1));
        probe.stop_at_failure = false;
        probe.alone = true;
        return inquiry_ask(inquiry, probe);
    }
    /* Start only half of the runs until a quarter are done, since the rest may have to run alone. */
    if (!measure(inquiry, variant, inquiry->slots > 1 && done < runs / 4 ? runs / 2 : runs - done_alone))
        return false;
    inquiry->step->belief.untried_alone = doubted && done_alone > 0;
    return !is_suspicious(&usual, &alone) || artefact_check_alone(inquiry, variant);
}

bool artefact_measure_apart(const struct inquiry *inquiry, int64_t runs)
{
    struct plan_belief *belief = &inquiry->step->belief;
    if (!belief->only_in_parallel || runs == 0)
        return true;
    belief->best.apart = true;
    if (inquiry_tally(inquiry, inquiry->failing_end, &belief->best, ALL_PHASES).hits == 0)
        belief->verdict = VERDICT_NOT_REPRODUCED;
    return measure(inquiry, &belief->best, runs);
}
