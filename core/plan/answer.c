#include "core/plan/answer.h"

#include <math.h>

enum { OCTAVES = 64 };

static const double REMAINING_SHARE = 0.99;

/* By commit, the newest commit that it cannot be told from. Free with g_free(). */
static int32_t *find_groups(const struct survey *survey)
{
    enum { NO_CHILD = -1, CHILDREN_DIFFER = -2 };
    const struct graph *graph = &survey->graph;
    int32_t *groups = g_new0(int32_t, graph->count);
    for (int32_t c = 0; c < graph->count; c++)
        groups[c] = NO_CHILD;
    for (int32_t c = graph->count - 1; c >= 0; c--) {
        if (groups[c] < 0 || !survey_is_untestable(survey, c))
            groups[c] = c;
        for (int32_t p = 0; p < graph->commits[c].parent_count; p++) {
            int32_t *of_parent = &groups[graph->commits[c].parents[p]];
            *of_parent = *of_parent == NO_CHILD || *of_parent == groups[c] ? groups[c] : CHILDREN_DIFFER;
        }
    }
    return groups;
}

struct answer answer_likeliest(const struct survey *survey)
{
    int32_t *groups = find_groups(survey);
    double *sums = g_new0(double, survey->graph.count);
    struct answer best = {survey->graph.count - 1, 0};
    for (int32_t c = 0; c < survey->graph.count; c++) {
        sums[groups[c]] += survey->probabilities[c];
        if (sums[groups[c]] > best.probability)
            best = (struct answer){groups[c], sums[groups[c]]};
    }
    g_free(sums);
    g_free(groups);
    return best;
}

void answer_list(GArray *out, const struct survey *survey, const struct answer *answer)
{
    int32_t *groups = find_groups(survey);
    g_array_set_size(out, 0);
    for (int32_t c = 0; c <= answer->commit; c++)
        if (groups[c] == answer->commit && survey->prior.commits[c] > 0)
            g_array_append_val(out, c);
    g_free(groups);
}

static int octave_of(double probability)
{
    return probability > 0 ? CLAMP(-ilogb(probability), 0, OCTAVES - 1) : OCTAVES - 1;
}

/* Groups probabilities by powers of two and takes whole groups, so it needs no sort and equal commits stay together. */
double answer_list_remaining(GArray *out, const struct survey *survey)
{
    double by_octave[OCTAVES] = {0}, total = 0, taken = 0;
    for (int32_t c = 0; c < survey->graph.count; c++) {
        by_octave[octave_of(survey->probabilities[c])] += survey->probabilities[c];
        total += survey->probabilities[c];
    }
    int octaves = 0;
    while (octaves < OCTAVES && taken < REMAINING_SHARE * total)
        taken += by_octave[octaves++];
    g_array_set_size(out, 0);
    for (int32_t c = 0; c < survey->graph.count; c++)
        if (survey->probabilities[c] > 0 && octave_of(survey->probabilities[c]) < octaves)
            g_array_append_val(out, c);
    return taken;
}

double answer_list_broken_stretch(GArray *out, const struct survey *survey, double least_probability)
{
    const struct belief_cell *cells = survey_cells(survey);
    int32_t cell = NO_CHANGE_CELL + 1;
    for (int32_t i = cell; i < (int32_t)survey->cells->len; i++)
        if (cells[i].probability > cells[cell].probability)
            cell = i;
    /* Where the stretch reaches back to the start of history, it may as well have always failed. */
    bool from_start = survey->cell_of[survey->graph.order[0]] == cell;
    double probability = cells[cell].probability + (from_start ? cells[NO_CHANGE_CELL].probability : 0);
    if (!survey_is_broken_stretch(survey, cell) || probability < least_probability)
        return 0;
    g_array_set_size(out, 0);
    for (int32_t c = 0; c < survey->graph.count; c++)
        if (survey->cell_of[c] == cell && survey->prior.commits[c] > 0)
            g_array_append_val(out, c);
    return cells[cell].probability;
}
