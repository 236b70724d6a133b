#include "core/plan/stages.h"

#include <math.h>
#include <string.h>

#include "core/plan/answer.h"
#include "core/plan/cost.h"
#include "core/plan/seek.h"
#include "core/plan/trust.h"

static const double NO_CHANGE_CONFIDENCE = 0.98;
/* On either side of a change: the prior that there is no other, and the confidence at which the search stops. */
static const double NO_OTHER_CHANGE_PRIOR = 0.7;
static const double NO_OTHER_CHANGE_CONFIDENCE[] = {[SCOPE_OLDER] = 0.92, [SCOPE_NEWER] = 0.97};
static const double HITS_PER_NAT = 3.5; /* the time to go, in hits' worth of runs */

void bisection_init(struct bisection *out, const struct plan_problem *problem, const struct rate_grid *grid)
{
    survey_init(&out->survey, problem, grid);
    survey_init(&out->aside, problem, grid);
    out->candidates = g_array_new(FALSE, FALSE, sizeof(int32_t));
    out->rounds = g_array_new(FALSE, FALSE, sizeof(struct round));
    out->probabilities = g_new(double, problem->commit_count);
}

void bisection_clear(struct bisection *bisection)
{
    survey_clear(&bisection->survey);
    survey_clear(&bisection->aside);
    g_array_unref(bisection->candidates);
    g_array_unref(bisection->rounds);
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

static bool sees_no_change(const struct survey *survey)
{
    return survey_cells(survey)[NO_CHANGE_CELL].probability >= NO_CHANGE_CONFIDENCE;
}

/* No proof checks "no change", so that answer may not rest on builds that could be stale. */
static void update(struct bisection *bisection, const struct inquiry *inquiry,
                   const struct plan_variant *variant)
{
    struct survey *survey = &bisection->survey;
    g_array_unref(bisection->rounds);
    bisection->rounds = rounds_review(inquiry, variant, survey->grid);
    survey_update(survey, inquiry, variant, trust_demanded(inquiry, bisection->rounds));
    if (survey->generation == 0 && sees_no_change(survey))
        survey_update(survey, inquiry, variant, 1);
}

void bisect_describe(struct bisection *bisection, const struct inquiry *inquiry,
                     const struct plan_variant *variant)
{
    struct survey *survey = &bisection->survey;
    struct plan_belief *belief = &inquiry->step->belief;
    update(bisection, inquiry, variant);
    const struct belief_cell *cells = survey_cells(survey);
    double high = survey_rate(survey);
    double low = posterior_rate(cells + 1, survey->cells->len - 1, survey->grid, SIDE_LOW) +
                 posterior_rate(cells, 1, survey->grid, SIDE_HIGH);
    belief->rate_before = survey->falls ? high : low;
    belief->rate_after = survey->falls ? low : high;
    memcpy(bisection->probabilities, survey->probabilities, (size_t)survey->graph.count * sizeof(double));
    belief->probabilities = bisection->probabilities;
    conclude(bisection, belief, VERDICT_INCONCLUSIVE, answer_list_remaining(bisection->candidates, survey));
    struct cost cost = cost_of_scenario(inquiry->problem, inquiry->evidence, variant->scenario);
    belief->seconds_to_go = seconds_to_go(bisection, &cost, high);
}

static bool is_first_with_test(const struct survey *survey, int32_t commit)
{
    const struct plan_commit *blamed = &survey->graph.commits[commit];
    for (int32_t p = 0; p < blamed->parent_count; p++)
        if (!survey->before_test[blamed->parents[p]])
            return false;
    return blamed->parent_count > 0;
}

/* A stage that looks for a second rise of the rate, on one side of the first. */
static bool seek_other_change(struct bisection *bisection, const struct inquiry *inquiry,
                              const struct plan_variant *variant, enum plan_scope scope)
{
    struct plan_belief *belief = &inquiry->step->belief;
    struct survey *aside = &bisection->aside;
    if (belief->other_change.controls > 0 ||
        !survey_narrow(aside, &bisection->survey, scope, belief->proof.suspect, NO_OTHER_CHANGE_PRIOR))
        return true;
    survey_update(aside, inquiry, variant, bisection->survey.generation);
    if (survey_cells(aside)[NO_CHANGE_CELL].counts[SIDE_HIGH].hits == 0)
        return true;
    GArray *commits = g_array_new(FALSE, FALSE, sizeof(int32_t));
    struct finding finding = seek(commits, &(struct seeking){aside, scope, NO_OTHER_CHANGE_CONFIDENCE[scope],
                                                             bisection->rounds, inquiry, variant});
    if (finding.kind == FINDING_CHANGE && commits->len == 1)
        belief->other_change = finding.proof;
    g_array_unref(commits);
    return finding.kind != FINDING_UNDER_WAY;
}

/* A proved answer gets all the probability, even where the search's model favours another. */
static void blame(struct bisection *bisection, struct plan_belief *belief, const struct finding *finding)
{
    const struct survey *survey = &bisection->survey;
    bool single = bisection->candidates->len == 1;
    conclude(bisection, belief, single ? VERDICT_CULPRIT : VERDICT_RANGE, finding->confidence);
    belief->proof = finding->proof;
    belief->since_added = is_first_with_test(survey, belief->candidates[0]);
    belief->steady =
        survey_cells(survey)[survey->cell_of[finding->proof.suspect]].counts[SIDE_HIGH].passes == 0;
    belief->seconds_to_go = 0;
    memset(bisection->probabilities, 0, (size_t)survey->graph.count * sizeof(double));
    for (size_t i = 0; i < belief->candidate_count; i++)
        bisection->probabilities[belief->candidates[i]] =
            finding->confidence / (double)belief->candidate_count;
}

bool bisect(struct bisection *bisection, const struct inquiry *inquiry, const struct plan_variant *variant)
{
    struct survey *survey = &bisection->survey;
    struct plan_belief *belief = &inquiry->step->belief;
    bisect_describe(bisection, inquiry, variant);
    struct finding finding =
        seek(bisection->candidates,
             &(struct seeking){survey, SCOPE_ALL, NO_CHANGE_CONFIDENCE, bisection->rounds, inquiry, variant});
    switch (finding.kind) {
    case FINDING_UNDER_WAY:
        return false;
    case FINDING_NOTHING:
        return true;
    case FINDING_UNPROVED:
        conclude(bisection, belief, VERDICT_INCONCLUSIVE, finding.confidence);
        return true;
    case FINDING_NO_CHANGE:
        if (!confirm_ends(inquiry, survey, variant))
            return false;
        g_array_set_size(bisection->candidates, 0);
        conclude(bisection, belief, VERDICT_NO_CHANGE, finding.confidence);
        belief->since_added = survey->prior.walks_back;
        return true;
    case FINDING_CHANGE:
        break;
    }
    blame(bisection, belief, &finding);
    if (!confirm_against_ci(inquiry, survey, variant, finding.proof.suspect))
        return false;
    return survey->falls || belief->verdict != VERDICT_CULPRIT ||
           (confirm_exposure(inquiry, survey, variant, finding.proof.suspect) &&
            seek_other_change(bisection, inquiry, variant, SCOPE_OLDER) &&
            seek_other_change(bisection, inquiry, variant, SCOPE_NEWER));
}
