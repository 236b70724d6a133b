#include "core/plan/survey.h"

#include <string.h>

#include "core/plan/trust.h"

enum { FAILED_BUILDS_TO_GIVE_UP = 24 };

/* What is left of an answer's weight if it has the failure older than the test. */
static const double BEFORE_TEST_WEIGHT = 1e-9;

void survey_init(struct survey *out, const struct plan_problem *problem, const struct rate_grid *grid)
{
    int32_t count = problem->commit_count;
    *out = (struct survey){.grid = grid,
                           .falls = problem->goal == GOAL_FIX,
                           .eligible = g_new(bool, count),
                           .sites = g_array_new(FALSE, FALSE, sizeof(struct site)),
                           .cells = g_array_new(FALSE, FALSE, sizeof(struct belief_cell)),
                           .site_of = g_new(int32_t, count),
                           .cell_of = g_new(int32_t, count),
                           .cell_share = g_new(double, count),
                           .probabilities = g_new(double, count),
                           .before_test = g_new0(bool, count),
                           .marks = g_new(uint64_t, count),
                           .after = g_new(struct counts, count),
                           .flags = g_new(bool, count)};
    graph_init(&out->graph, problem->commits, count);
    prior_init(&out->prior, problem, &out->graph);
    /* A branch that left before the failing commit may never have had the bug, and would pass for its fix. */
    for (int32_t c = 0; c < count; c++)
        out->eligible[c] = !out->falls || c == 0;
    graph_spread_to_descendants(out->eligible, &out->graph);
}

void survey_clear(struct survey *survey)
{
    graph_clear(&survey->graph);
    prior_clear(&survey->prior);
    g_free(survey->eligible);
    g_array_unref(survey->sites);
    g_array_unref(survey->cells);
    g_free(survey->site_of);
    g_free(survey->cell_of);
    g_free(survey->cell_share);
    g_free(survey->probabilities);
    g_free(survey->before_test);
    g_free(survey->marks);
    g_free(survey->after);
    g_free(survey->flags);
}

struct belief_cell *survey_cells(const struct survey *survey)
{
    return &g_array_index(survey->cells, struct belief_cell, 0);
}

double survey_rate(const struct survey *survey)
{
    return posterior_rate(survey_cells(survey), survey->cells->len, survey->grid, SIDE_HIGH);
}

bool survey_narrow(struct survey *survey, const struct survey *whole, enum plan_scope scope, int32_t commit,
                   double no_change)
{
    const struct graph *graph = &survey->graph;
    graph_mark_ancestors(survey->marks, graph, &commit, 1);
    double sum = 0;
    for (int32_t c = 0; c < graph->count; c++) {
        bool is_older = survey->marks[c] && c != commit;
        survey->eligible[c] = scope == SCOPE_OLDER ? is_older : c == commit;
        survey->prior.commits[c] =
            (scope == SCOPE_OLDER ? is_older : !survey->marks[c]) ? whole->prior.commits[c] : 0;
        sum += survey->prior.commits[c];
    }
    if (scope == SCOPE_NEWER)
        graph_spread_to_descendants(survey->eligible, graph);
    for (int32_t c = 0; sum > 0 && c < graph->count; c++)
        survey->prior.commits[c] *= (1 - no_change) / sum;
    survey->prior.no_change = no_change;
    return sum > 0;
}

static struct site *site_at(const struct survey *survey, size_t index)
{
    return &g_array_index(survey->sites, struct site, index);
}

const struct site *survey_site(const struct survey *survey, int32_t commit)
{
    return survey->site_of[commit] == PLAN_NONE ? NULL : site_at(survey, survey->site_of[commit]);
}

bool survey_can_run(const struct survey *survey, int32_t commit)
{
    const struct site *site = survey_site(survey, commit);
    return survey->eligible[commit] && !survey->before_test[commit] &&
           !(site && tally_is_closed(&site->tally));
}

bool survey_is_untestable(const struct survey *survey, int32_t commit)
{
    return !survey_can_run(survey, commit) && !survey->before_test[commit];
}

bool survey_is_broken_stretch(const struct survey *survey, int32_t cell)
{
    int failed = 0;
    for (size_t i = 0; i < survey->sites->len; i++) {
        int32_t commit = site_at(survey, i)->commit;
        failed += survey->cell_of[commit] == cell && survey_is_untestable(survey, commit);
    }
    return failed >= FAILED_BUILDS_TO_GIVE_UP;
}

static struct tally *tally_at(struct survey *survey, int32_t commit)
{
    if (survey->site_of[commit] == PLAN_NONE) {
        survey->site_of[commit] = (int32_t)survey->sites->len;
        struct site site = {.commit = commit};
        g_array_append_val(survey->sites, site);
    }
    return &site_at(survey, survey->site_of[commit])->tally;
}

static void gather_sites(struct survey *survey, const struct inquiry *inquiry,
                         const struct plan_variant *variant)
{
    const struct plan_evidence *evidence = inquiry->evidence;
    g_array_set_size(survey->sites, 0);
    for (int32_t c = 0; c < survey->graph.count; c++)
        survey->site_of[c] = PLAN_NONE;
    for (size_t i = 0; i < evidence->trial_count; i++) {
        const struct plan_probe *probe = &evidence->trials[i].probe;
        if (survey->eligible[probe->commit] && inquiry_matches(inquiry, probe, variant) &&
            trust_holds(&evidence->trials[i], survey->generation))
            tally_add(tally_at(survey, probe->commit), &evidence->trials[i]);
    }
    for (size_t i = 0; i < evidence->in_flight_count; i++) {
        const struct plan_probe *probe = &evidence->in_flight[i];
        if (survey->eligible[probe->commit] && inquiry_matches(inquiry, probe, variant))
            tally_at(survey, probe->commit)->pending += probe->runs;
    }
}

/* A test that is absent after it has run was disabled for a while, which says nothing about the bug. */
static bool find_sites_before_test(struct survey *survey)
{
    bool any_absent = false, any_before = false;
    memset(survey->flags, 0, (size_t)survey->graph.count * sizeof *survey->flags);
    for (size_t i = 0; i < survey->sites->len; i++) {
        const struct site *site = site_at(survey, i);
        survey->flags[site->commit] = tally_runs(&site->tally) > 0;
        any_absent |= site->tally.status == TRIAL_ABSENT;
    }
    if (!any_absent || survey->falls)
        return false;
    graph_spread_to_descendants(survey->flags, &survey->graph);
    for (size_t i = 0; i < survey->sites->len; i++) {
        struct site *site = site_at(survey, i);
        site->predates_test = site->tally.status == TRIAL_ABSENT && !survey->flags[site->commit];
        any_before |= site->predates_test;
    }
    return any_before;
}

static struct counts counts_at(const struct survey *survey, size_t site)
{
    return counts_of(&site_at(survey, site)->tally);
}

/* For up to GRAPH_MARKS sites from the first: adds their runs to `after` for each of their ancestors, and
 * marks the ancestors of those that predate the test. */
static void credit_ancestors(struct survey *survey, size_t first)
{
    size_t count = MIN(survey->sites->len - first, GRAPH_MARKS);
    int32_t commits[GRAPH_MARKS];
    uint64_t before_test = 0, summed = 0;
    for (size_t i = 0; i < count; i++) {
        commits[i] = site_at(survey, first + i)->commit;
        before_test |= (uint64_t)site_at(survey, first + i)->predates_test << i;
    }
    graph_mark_ancestors(survey->marks, &survey->graph, commits, count);
    struct counts sum = {0};
    for (int32_t at = 0; at < survey->graph.count; at++) {
        int32_t c = survey->graph.order[at];
        for (uint64_t changed = summed ^ survey->marks[c]; changed; changed &= changed - 1) {
            int i = __builtin_ctzll(changed);
            struct counts own = counts_at(survey, first + i);
            counts_add(&sum, &own, summed >> i & 1 ? -1 : 1);
        }
        summed = survey->marks[c];
        counts_add(&survey->after[c], &sum, 1);
        survey->before_test[c] |= (summed & before_test) != 0;
    }
}

static bool counts_equal(const struct counts *a, const struct counts *b)
{
    return a->hits == b->hits && a->passes == b->passes && a->pending == b->pending;
}

static int32_t cell_for(struct survey *survey, const struct counts *after, int32_t likely)
{
    enum side side = survey->falls ? SIDE_LOW : SIDE_HIGH;
    const struct belief_cell *cells = survey_cells(survey);
    if (likely != NO_CHANGE_CELL && counts_equal(&cells[likely].counts[side], after))
        return likely;
    for (int32_t i = (int32_t)survey->cells->len - 1; i > NO_CHANGE_CELL; i--)
        if (counts_equal(&cells[i].counts[side], after))
            return i;
    struct belief_cell cell = {0};
    cell.counts[side] = *after;
    cell.counts[!side] = cells[NO_CHANGE_CELL].counts[SIDE_HIGH];
    counts_add(&cell.counts[!side], after, -1);
    g_array_append_val(survey->cells, cell);
    return (int32_t)survey->cells->len - 1;
}

static void form_cells(struct survey *survey, bool test_is_new)
{
    struct belief_cell no_change = {.prior =
                                        survey->prior.no_change * (test_is_new ? BEFORE_TEST_WEIGHT : 1)};
    for (size_t i = 0; i < survey->sites->len; i++) {
        struct counts own = counts_at(survey, i);
        counts_add(&no_change.counts[SIDE_HIGH], &own, 1);
    }
    g_array_set_size(survey->cells, 0);
    g_array_append_val(survey->cells, no_change);
    int32_t cell = NO_CHANGE_CELL;
    for (int32_t at = 0; at < survey->graph.count; at++) {
        int32_t c = survey->graph.order[at];
        cell = survey->cell_of[c] = cell_for(survey, &survey->after[c], cell);
        survey->cell_share[c] = survey->prior.commits[c] * (survey->before_test[c] ? BEFORE_TEST_WEIGHT : 1);
        survey_cells(survey)[cell].prior += survey->cell_share[c];
    }
    for (int32_t c = 0; c < survey->graph.count; c++)
        if (survey->cell_share[c] > 0)
            survey->cell_share[c] /= survey_cells(survey)[survey->cell_of[c]].prior;
}

void survey_weigh(struct survey *survey, bool pending_passes)
{
    struct belief_cell *cells = survey_cells(survey);
    posterior_update(cells, survey->cells->len, survey->grid, pending_passes);
    for (int32_t c = 0; c < survey->graph.count; c++)
        survey->probabilities[c] = survey->cell_share[c] * cells[survey->cell_of[c]].probability;
}

void survey_update(struct survey *survey, const struct inquiry *inquiry, const struct plan_variant *variant,
                   int generation)
{
    survey->generation = generation;
    gather_sites(survey, inquiry, variant);
    bool test_is_new = find_sites_before_test(survey);
    memset(survey->after, 0, (size_t)survey->graph.count * sizeof *survey->after);
    memset(survey->before_test, 0, (size_t)survey->graph.count * sizeof *survey->before_test);
    for (size_t first = 0; first < survey->sites->len; first += GRAPH_MARKS)
        credit_ancestors(survey, first);
    form_cells(survey, test_is_new);
    survey_weigh(survey, false);
}
