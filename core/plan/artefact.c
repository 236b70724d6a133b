#include "core/plan/artefact.h"

#include "core/plan/contrast.h"

/* The contrast's odds of 1,000, less what it costs that the host was picked for having hit. */
static const double ONE_HOST_CONFIDENCE = 0.99;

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

bool artefact_check_alone(const struct inquiry *inquiry, const struct plan_variant *variant)
{
    bool hit = false;
    for (size_t i = 0; i < inquiry->evidence->trial_count; i++) {
        const struct plan_trial *trial = &inquiry->evidence->trials[i];
        if (trial->hits > 0 && trial->concurrency <= 1)
            return true;
        hit |= trial->hits > 0;
    }
    if (!hit)
        return true;
    struct contrast contrast = contrast_of(inquiry, QUESTION_GONE, PHASE_CONFIRM, variant);
    contrast.probes[CONTRAST_CHANGED].alone = true;
    enum contrast_result result = contrast_pursue(&contrast, inquiry);
    inquiry->step->belief.only_in_parallel = result == CONTRAST_LOST;
    return result != CONTRAST_OPEN;
}
