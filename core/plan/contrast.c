#include "core/plan/contrast.h"

#include <glib.h>
#include <math.h>

static const struct {
    double ratio; /* of the changed side's rate to the usual one's, if the failure is lost */
    double odds;  /* that settle it */
} QUESTIONS[] = {
    [QUESTION_RARER] = {0.25, 100}, [QUESTION_MUCH_RARER] = {0.1, 100}, [QUESTION_GONE] = {0, 1000}};

/* Runs on the changed side say little once they outnumber the usual side's by this much. */
static const double MOST_IMBALANCE = 2;
static const double BATCH_HITS = 2; /* expected of all jobs in flight together */

struct contrast contrast_of(const struct inquiry *inquiry, enum contrast_question question,
                            enum plan_phase phase, const struct plan_variant *variant)
{
    struct plan_probe probe = probe_of(phase, inquiry->failing_end, variant, 0);
    return (struct contrast){question, {probe, probe}};
}

static struct tally *tally_for(struct tally *sides, const struct contrast *contrast,
                               const struct inquiry *inquiry, const struct plan_probe *probe)
{
    int usual_host = contrast->probes[CONTRAST_USUAL].host;
    for (int side = 0; side < CONTRAST_SIDES; side++) {
        const struct plan_probe *wanted = &contrast->probes[side];
        bool right_host = usual_host == PLAN_NONE || (probe->host == usual_host) == (side == CONTRAST_USUAL);
        if (probe->commit == wanted->commit && probe->alone == wanted->alone && right_host &&
            inquiry_has_variant(inquiry, probe, &wanted->variant))
            return &sides[side];
    }
    return NULL;
}

/* Given how many hits there are, the unknown rate drops out, and only the side that each fell on counts. */
static enum contrast_result weigh(const struct tally *sides, enum contrast_question question)
{
    const struct tally *usual = &sides[CONTRAST_USUAL], *changed = &sides[CONTRAST_CHANGED];
    double ratio = QUESTIONS[question].ratio, bar = log(QUESTIONS[question].odds);
    double usual_runs = (double)tally_runs(usual), changed_runs = (double)tally_runs(changed);
    if (changed->hits > 0 && ratio == 0)
        return CONTRAST_KEPT;
    if (usual_runs > 0) {
        double log_odds_lost = (double)(usual->hits + changed->hits) *
                               log((usual_runs + changed_runs) / (usual_runs + ratio * changed_runs));
        if (changed->hits > 0)
            log_odds_lost += (double)changed->hits * log(ratio);
        if (fabs(log_odds_lost) >= bar)
            return log_odds_lost > 0 ? CONTRAST_LOST : CONTRAST_KEPT;
    }
    return tally_is_closed(usual) || tally_is_closed(changed) ? CONTRAST_UNKNOWABLE : CONTRAST_OPEN;
}

static struct plan_probe next_probe(const struct tally *sides, const struct contrast *contrast,
                                    const struct inquiry *inquiry)
{
    const struct tally *usual = &sides[CONTRAST_USUAL], *changed = &sides[CONTRAST_CHANGED];
    /* Against runs alone, the usual side must fill every slot, or it would be alone as well. */
    int64_t usual_pending = contrast->probes[CONTRAST_CHANGED].alone ? 0 : usual->pending;
    bool lopsided = (double)(tally_runs(changed) + changed->pending) >
                    MOST_IMBALANCE * (double)(tally_runs(usual) + usual_pending);
    struct plan_probe probe = contrast->probes[lopsided ? CONTRAST_USUAL : CONTRAST_CHANGED];
    double runs = BATCH_HITS * (double)(tally_runs(usual) + 1) / (double)(usual->hits + 1);
    if (probe.alone)
        probe.runs = changed->pending > 0 ? 0 : (int64_t)ceil(runs);
    else
        probe.runs = inquiry_share(inquiry, runs);
    return probe;
}

enum contrast_result contrast_judge(struct plan_probe *next, const struct contrast *contrast,
                                    const struct inquiry *inquiry)
{
    const struct plan_evidence *evidence = inquiry->evidence;
    struct tally sides[CONTRAST_SIDES] = {0};
    for (size_t i = 0; i < evidence->trial_count; i++) {
        struct tally *tally = tally_for(sides, contrast, inquiry, &evidence->trials[i].probe);
        if (!tally)
            continue;
        tally_add(tally, &evidence->trials[i]);
        enum contrast_result result = weigh(sides, contrast->question);
        if (result != CONTRAST_OPEN)
            return result;
    }
    for (size_t i = 0; i < evidence->in_flight_count; i++) {
        struct tally *tally = tally_for(sides, contrast, inquiry, &evidence->in_flight[i]);
        if (tally)
            tally->pending += evidence->in_flight[i].runs;
    }
    *next = next_probe(sides, contrast, inquiry);
    return CONTRAST_OPEN;
}

enum contrast_result contrast_pursue(const struct contrast *contrast, const struct inquiry *inquiry)
{
    struct plan_probe next;
    enum contrast_result result = contrast_judge(&next, contrast, inquiry);
    if (result == CONTRAST_OPEN && next.runs > 0)
        inquiry_ask(inquiry, next);
    else if (result == CONTRAST_OPEN)
        inquiry_wait(inquiry, next.phase);
    return result;
}
