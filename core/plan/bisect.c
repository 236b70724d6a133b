#include "core/plan/stages.h"

#include <math.h>
#include <string.h>

#include "core/plan/answer.h"
#include "core/plan/cost.h"
#include "core/plan/shortlist.h"

/* Between these two, the search goes on for as long as more confidence is cheap: while as much time again as it
 * has taken would, at the present pace, bring CHEAP_NATS. */
static const double LEAST_CONFIDENCE = 0.95;
static const double AMPLE_CONFIDENCE = 0.995;
static const double CHEAP_NATS = 3;
static const double NO_CHANGE_CONFIDENCE = 0.97;
static const double CONFIRM_FROM = 0.8;
static const double HITS_PER_NAT = 3.5; /* the time to go, in hits' worth of runs */

void bisection_init(struct bisection *out, const struct plan_problem *problem, const struct rate_grid *grid)
{
    survey_init(&out->survey, problem, grid);
    out->candidates = g_array_new(FALSE, FALSE, sizeof(int32_t));
    out->probabilities = g_new(double, problem->commit_count);
}

void bisection_clear(struct bisection *bisection)
{
    survey_clear(&bisection->survey);
    g_array_unref(bisection->candidates);
    g_free(bisection->probabilities);
}

static void conclude(struct bisection *bisection, struct plan_belief *belief, enum plan_verdict verdict,
                     double confidence)
{
    belief->verdict = verdict;
    belief->confidence = MIN(confidence, 1);
    belief->candidates = (const int32_t *)bisection->candidates->data;
    belief->candidate_count = bisection->candidates->len;
}

static double seconds_to_go(const struct bisection *bisection, const struct cost *cost, double rate)
{
    double nats = log(bisection->candidates->len + 1);
    return nats * (cost->setup_seconds / G_LN2 + HITS_PER_NAT * cost->run_seconds / rate);
}

double bisect_describe(struct bisection *bisection, const struct inquiry *inquiry,
                       const struct plan_variant *variant)
{
    struct survey *survey = &bisection->survey;
    struct plan_belief *belief = &inquiry->step->belief;
    survey_update(survey, inquiry, variant);
    const struct belief_cell *cells = survey_cells(survey);
    double high = posterior_rate(cells, survey->cells->len, survey->grid, SIDE_HIGH);
    double low = posterior_rate(cells + 1, survey->cells->len - 1, survey->grid, SIDE_LOW) +
                 posterior_rate(cells, 1, survey->grid, SIDE_HIGH);
    belief->rate_before = survey->falls ? high : low;
    belief->rate_after = survey->falls ? low : high;
    memcpy(bisection->probabilities, survey->probabilities, (size_t)survey->graph.count * sizeof(double));
    belief->probabilities = bisection->probabilities;
    conclude(bisection, belief, VERDICT_INCONCLUSIVE, answer_list_remaining(bisection->candidates, survey));
    struct cost cost = cost_of_scenario(inquiry->problem, inquiry->evidence, variant->scenario);
    belief->seconds_to_go = seconds_to_go(bisection, &cost, high);
    return high;
}

static bool is_first_with_test(const struct survey *survey, int32_t commit)
{
    const struct plan_commit *blamed = &survey->graph.commits[commit];
    for (int32_t p = 0; p < blamed->parent_count; p++)
        if (!survey->before_test[blamed->parents[p]])
            return false;
    return blamed->parent_count > 0;
}

static bool blame(struct bisection *bisection, const struct inquiry *inquiry,
                  const struct plan_variant *variant, const struct answer *answer)
{
    const struct survey *survey = &bisection->survey;
    struct plan_belief *belief = &inquiry->step->belief;
    answer_list(bisection->candidates, survey, answer);
    bool single = bisection->candidates->len == 1;
    conclude(bisection, belief, single ? VERDICT_CULPRIT : VERDICT_RANGE, answer->probability);
    belief->since_added = is_first_with_test(survey, belief->candidates[0]);
    belief->seconds_to_go = 0;
    return !single || survey->falls || confirm_exposure(inquiry, survey, variant, belief->candidates[0]);
}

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

static bool is_settled(struct survey *survey, const struct inquiry *inquiry,
                       const struct plan_variant *variant, const struct answer *answer)
{
    if (answer->probability < LEAST_CONFIDENCE || answer->probability >= AMPLE_CONFIDENCE)
        return answer->probability >= AMPLE_CONFIDENCE;
    struct choice choice = shortlist_choose(survey, inquiry, variant, answer->commit);
    return inquiry->evidence->seconds_left <= 0 ||
           choice.nats_per_second * inquiry_search_seconds(inquiry) < CHEAP_NATS;
}

static bool search(struct bisection *bisection, const struct inquiry *inquiry,
                   const struct plan_variant *variant, const struct answer *answer, double rate)
{
    struct survey *survey = &bisection->survey;
    enum plan_phase phase = answer->probability >= CONFIRM_FROM ? PHASE_CONFIRM : PHASE_BISECT;
    if (inquiry->evidence->in_flight_count > 0)
        survey_weigh(survey, true);
    struct choice choice = shortlist_choose(survey, inquiry, variant, answer->commit);
    struct plan_probe probe = probe_of(phase, (int32_t)choice.place, variant, choice.runs);
    if (must_wait_to_build(inquiry, &probe, rate))
        return inquiry_wait(inquiry, phase);
    return choice_pursue(&choice, inquiry, probe, rate);
}

bool bisect(struct bisection *bisection, const struct inquiry *inquiry, const struct plan_variant *variant)
{
    struct survey *survey = &bisection->survey;
    struct plan_belief *belief = &inquiry->step->belief;
    double rate = bisect_describe(bisection, inquiry, variant);

    double no_change = survey_cells(survey)[NO_CHANGE_CELL].probability;
    if (no_change >= NO_CHANGE_CONFIDENCE) {
        if (!confirm_ends(inquiry, survey, variant, rate))
            return false;
        g_array_set_size(bisection->candidates, 0);
        conclude(bisection, belief, VERDICT_NO_CHANGE, no_change);
        belief->since_added = survey->prior.walks_back;
        return true;
    }
    struct answer answer = answer_likeliest(survey);
    if (is_settled(survey, inquiry, variant, &answer))
        return confirm_interleaved(inquiry, survey, variant, answer.commit, rate) &&
               blame(bisection, inquiry, variant, &answer);
    double stretch = answer_list_broken_stretch(bisection->candidates, survey, LEAST_CONFIDENCE);
    if (stretch > 0) {
        conclude(bisection, belief, stretch >= LEAST_CONFIDENCE ? VERDICT_RANGE : VERDICT_INCONCLUSIVE,
                 stretch);
        return true;
    }
    return search(bisection, inquiry, variant, &answer, rate);
}
