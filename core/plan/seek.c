#include "core/plan/seek.h"

#include "core/plan/answer.h"
#include "core/plan/cost.h"
#include "core/plan/shortlist.h"
#include "core/plan/trust.h"

/* A proof does the work of the search's last stretch, and soon refutes a wrong suspect. So the search proposes one
 * early, unless a failed proof would waste dear builds. */
static const double LEAST_TO_PROPOSE = 0.75;
static const double AMPLE_TO_PROPOSE = 0.995;
static const double BUILDS_LOST_IN_FAILED_PROOF = 6;
static const double LEAST_FOR_BROKEN_STRETCH = 0.95;

/* A dear build uses its whole host, and several at once on one host would only take longer than in turn. */
static bool must_wait_to_build(const struct inquiry *inquiry, const struct plan_probe *probe, double rate)
{
    const struct plan_evidence *evidence = inquiry->evidence;
    struct cost cost = cost_of_scenario(inquiry->problem, evidence, probe->variant.scenario);
    if (inquiry_is_built(inquiry, probe) || cost.setup_seconds < cost.run_seconds / rate)
        return false;
    size_t building = 0;
    for (size_t i = 0; i < evidence->in_flight_count; i++)
        building += !inquiry_is_built(inquiry, &evidence->in_flight[i]);
    return building >= MAX(evidence->host_count, 1);
}

static bool is_worth_proving(const struct seeking *seeking, const struct answer *answer)
{
    struct survey *survey = seeking->survey;
    if (answer->probability < LEAST_TO_PROPOSE ||
        survey_cells(survey)[survey->cell_of[answer->commit]].counts[SIDE_HIGH].hits == 0)
        return false;
    double at_stake =
        BUILDS_LOST_IN_FAILED_PROOF * trust_seconds_at_stake(seeking->inquiry, survey->generation);
    if (at_stake == 0 || answer->probability >= AMPLE_TO_PROPOSE)
        return true;
    return shortlist_choose(survey, seeking->inquiry, seeking->variant, answer->commit).nats_per_second *
               at_stake <
           1;
}

/* A stage, which is over if the search is hopeless. */
static bool search(const struct seeking *seeking, int32_t favourite)
{
    struct survey *survey = seeking->survey;
    const struct inquiry *inquiry = seeking->inquiry;
    double rate = survey_rate(survey);
    if (inquiry->evidence->in_flight_count > 0)
        survey_weigh(survey, true);
    struct choice choice = shortlist_choose(survey, inquiry, seeking->variant, favourite);
    struct plan_probe probe = probe_of(PHASE_BISECT, (int32_t)choice.place, seeking->variant, choice.runs);
    probe.generation = survey->generation;
    if (must_wait_to_build(inquiry, &probe, rate))
        return inquiry_wait(inquiry, PHASE_BISECT);
    return choice_pursue(&choice, inquiry, probe, rate);
}

static struct finding prove(GArray *out, const GArray *proposed, double probability,
                            const struct seeking *seeking)
{
    struct proposal proposal = {seeking->survey, seeking->scope, proposed, probability};
    struct finding finding = {FINDING_UNDER_WAY};
    enum proof_result result =
        proof_pursue(&finding.proof, &proposal, seeking->rounds, seeking->inquiry, seeking->variant);
    if (result == PROOF_UNDER_WAY)
        return finding;
    g_array_append_vals(g_array_set_size(out, 0), proposed->data, proposed->len);
    finding.kind = result == PROOF_HOLDS ? FINDING_CHANGE : FINDING_UNPROVED;
    finding.confidence = result == PROOF_HOLDS ? finding.proof.confidence : probability;
    return finding;
}

/* A suspect that has passed a round stays the answer, since the search's model may be what is wrong. */
static struct finding propose_or_search(GArray *out, GArray *proposed, const struct seeking *seeking,
                                        const struct round *passed)
{
    struct survey *survey = seeking->survey;
    struct answer answer = answer_likeliest(survey);
    bool is_ripe = !passed && is_worth_proving(seeking, &answer);
    double stretch = is_ripe ? 0 : answer_list_broken_stretch(proposed, survey, LEAST_FOR_BROKEN_STRETCH);
    if (stretch >= LEAST_FOR_BROKEN_STRETCH)
        return prove(out, proposed, stretch, seeking);
    if (stretch > 0) {
        g_array_append_vals(g_array_set_size(out, 0), proposed->data, proposed->len);
        return (struct finding){FINDING_UNPROVED, stretch};
    }
    if (passed)
        answer.commit = proof_suspect(passed, survey);
    if (passed || is_ripe)
        answer_list(proposed, survey, &answer);
    if (proposed->len > 0)
        return prove(out, proposed, answer.probability, seeking);
    return (struct finding){search(seeking, answer.commit) ? FINDING_NOTHING : FINDING_UNDER_WAY};
}

struct finding seek(GArray *commits, const struct seeking *seeking)
{
    const struct round *last = proof_last_round(seeking->rounds, seeking->scope);
    if (last && last->result == ROUND_OPEN) {
        proof_play(last, seeking->inquiry, seeking->variant);
        return (struct finding){FINDING_UNDER_WAY};
    }
    const struct round *passed = last && last->result == ROUND_PASSED ? last : NULL;
    double no_change = survey_cells(seeking->survey)[NO_CHANGE_CELL].probability;
    if (!passed && no_change >= seeking->no_change_confidence)
        return (struct finding){FINDING_NO_CHANGE, no_change};
    GArray *proposed = g_array_new(FALSE, FALSE, sizeof(int32_t));
    struct finding finding = propose_or_search(commits, proposed, seeking, passed);
    g_array_unref(proposed);
    return finding;
}
