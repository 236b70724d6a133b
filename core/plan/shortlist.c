#include "core/plan/shortlist.h"

#include <math.h>
#include <string.h>

#include "core/plan/cost.h"

/* The chance that a commit is untestable, given that its neighbour is. */
static const double BREAKAGE_PERSISTS = 0.8;

struct shortlist {
    struct survey *survey;
    GArray *commits;     /* of int32_t; survey->flags marks them */
    size_t cached_count; /* the built ones come first */
};

static void add(struct shortlist *list, int32_t commit)
{
    if (commit == PLAN_NONE || list->survey->flags[commit] || !survey_can_run(list->survey, commit))
        return;
    list->survey->flags[commit] = true;
    g_array_append_val(list->commits, commit);
}

/* Adds the first commit that can be run, going from a position in the graph's order. */
static void add_nearest(struct shortlist *list, int32_t at, int direction)
{
    const struct graph *graph = &list->survey->graph;
    while (at >= 0 && at < graph->count && !survey_can_run(list->survey, graph->order[at]))
        at += direction;
    if (at >= 0 && at < graph->count)
        add(list, graph->order[at]);
}

static void add_cuts(struct shortlist *list)
{
    const struct survey *survey = list->survey;
    const struct graph *graph = &survey->graph;
    double total = 1 - survey_cells(survey)[NO_CHANGE_CELL].probability, sum = 0;
    size_t cut = 0;
    for (int32_t at = 0; at < graph->count && cut < CHOICE_CUT_COUNT; at++) {
        sum += survey->probabilities[graph->order[at]];
        for (; cut < CHOICE_CUT_COUNT && sum > CHOICE_CUTS[cut] * total; cut++) {
            add_nearest(list, at, 1);
            add_nearest(list, at - 1, -1);
            add(list, graph->mainline[graph->order[at]]);
        }
    }
}

static void fill(struct shortlist *list, const struct inquiry *inquiry, int build, int32_t favourite)
{
    const struct graph *graph = &list->survey->graph;
    memset(list->survey->flags, 0, (size_t)graph->count * sizeof *list->survey->flags);
    for (size_t i = 0; i < inquiry->evidence->cached_count; i++)
        if (inquiry->evidence->cached[i].build == build)
            add(list, inquiry->evidence->cached[i].commit);
    list->cached_count = list->commits->len;
    add_cuts(list);
    add(list, favourite);
    for (int32_t p = 0; p < graph->commits[favourite].parent_count; p++)
        add(list, graph->commits[favourite].parents[p]);
    add_nearest(list, graph->position[graph->old_end], 1);
    add(list, graph->count - 1);
}

/* Commits break in stretches, so the nearest one tried on each side tells. */
static double chance_testable(const struct survey *survey, int32_t commit)
{
    int32_t nearest[2] = {INT32_MAX, INT32_MAX};
    bool broken[2] = {false, false};
    for (size_t i = 0; i < survey->sites->len; i++) {
        const struct site *site = &g_array_index(survey->sites, struct site, i);
        int32_t offset = survey->graph.position[site->commit] - survey->graph.position[commit];
        bool untestable = survey_is_untestable(survey, site->commit);
        if (ABS(offset) < nearest[offset > 0] && (untestable || tally_runs(&site->tally) > 0)) {
            nearest[offset > 0] = ABS(offset);
            broken[offset > 0] = untestable;
        }
    }
    if (nearest[0] == 0)
        return 1;
    if (survey_is_broken_stretch(survey, survey->cell_of[commit]))
        return 0;
    double chance = broken[0] && broken[1] ? 1 - BREAKAGE_PERSISTS : 1;
    for (int side = 0; side < 2; side++)
        if (broken[side])
            chance *= 1 - pow(BREAKAGE_PERSISTS, nearest[side]);
    return chance;
}

/* A row for each commit: by cell, the share whose answers put that commit on the high side. Free with
 * g_free(). */
static double *high_shares(struct survey *survey, const int32_t *commits, size_t count)
{
    const struct graph *graph = &survey->graph;
    size_t cell_count = survey->cells->len;
    double *shares = g_malloc0_n(count * cell_count, sizeof *shares), stretch = 0;
    graph_mark_ancestors(survey->marks, graph, commits, count);
    for (int32_t at = 0; at < graph->count; at++) {
        int32_t c = graph->order[at], next = at + 1 < graph->count ? graph->order[at + 1] : PLAN_NONE;
        stretch += survey->cell_share[c];
        if (next != PLAN_NONE && survey->marks[next] == survey->marks[c] &&
            survey->cell_of[next] == survey->cell_of[c])
            continue;
        for (uint64_t marks = survey->marks[c]; marks; marks &= marks - 1)
            shares[__builtin_ctzll(marks) * cell_count + survey->cell_of[c]] += stretch;
        stretch = 0;
    }
    for (size_t i = 0; survey->falls && i < count * cell_count; i++)
        shares[i] = 1 - shares[i];
    for (size_t i = 0; i < count; i++)
        shares[i * cell_count + NO_CHANGE_CELL] = 1;
    return shares;
}

struct choice shortlist_choose(struct survey *survey, const struct inquiry *inquiry,
                               const struct plan_variant *variant, int32_t favourite)
{
    struct cost cost = cost_of_scenario(inquiry->problem, inquiry->evidence, variant->scenario);
    struct shortlist list = {survey, g_array_new(FALSE, FALSE, sizeof(int32_t))};
    fill(&list, inquiry, inquiry->problem->scenarios[variant->scenario].build, favourite);
    struct chooser *chooser =
        chooser_new(survey_cells(survey), survey->cells->len, survey->grid, cost.run_seconds);
    for (size_t first = 0; first < list.commits->len; first += GRAPH_MARKS) {
        const int32_t *commits = &g_array_index(list.commits, int32_t, first);
        size_t count = MIN(list.commits->len - first, GRAPH_MARKS);
        double *shares = high_shares(survey, commits, count);
        for (size_t i = 0; i < count; i++) {
            bool cached = first + i < list.cached_count;
            chooser_consider(chooser,
                             &(struct offer){.place = (uint64_t)commits[i],
                                             .high_share = shares + i * survey->cells->len,
                                             .setup_seconds = cached ? 0 : cost.setup_seconds,
                                             .testable = cached ? 1 : chance_testable(survey, commits[i])});
        }
        g_free(shares);
    }
    g_array_unref(list.commits);
    return chooser_finish(chooser);
}
