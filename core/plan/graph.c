#include "core/plan/graph.h"

#include <glib.h>
#include <string.h>

/* Depth first, first parents first, with a stack of our own since history can be very deep. */
static void put_in_order(struct graph *graph)
{
    int32_t *stack = g_new(int32_t, graph->count), *parents_seen = g_new0(int32_t, graph->count);
    bool *reached = g_new0(bool, graph->count);
    int32_t placed = 0;
    for (int32_t tip = graph->count - 1; tip >= 0; tip--) {
        int32_t depth = 0;
        if (!reached[tip])
            stack[depth++] = tip;
        while (depth > 0) {
            int32_t top = stack[depth - 1];
            reached[top] = true;
            if (parents_seen[top] == graph->commits[top].parent_count) {
                graph->position[top] = placed;
                graph->order[placed++] = top;
                depth--;
                continue;
            }
            int32_t parent = graph->commits[top].parents[parents_seen[top]++];
            g_assert(parent >= 0 && parent < top);
            if (!reached[parent])
                stack[depth++] = parent;
        }
    }
    g_free(stack);
    g_free(parents_seen);
    g_free(reached);
}

static void find_mainline(struct graph *graph)
{
    int32_t on_line = graph->count - 1;
    for (int32_t at = graph->count - 1; at >= 0; at--) {
        if (on_line != PLAN_NONE && at < graph->position[on_line]) {
            const struct plan_commit *commit = &graph->commits[on_line];
            on_line = commit->parent_count > 0 ? commit->parents[0] : PLAN_NONE;
        }
        graph->mainline[graph->order[at]] = on_line;
    }
}

void graph_init(struct graph *out, const struct plan_commit *commits, int32_t count)
{
    *out = (struct graph){
        commits, count, count - 1, g_new0(int32_t, count), g_new0(int32_t, count), g_new(int32_t, count)};
    while (!commits[out->old_end].boundary && commits[out->old_end].parent_count > 0)
        out->old_end = commits[out->old_end].parents[0];
    put_in_order(out);
    find_mainline(out);
}

void graph_clear(struct graph *graph)
{
    g_free(graph->order);
    g_free(graph->position);
    g_free(graph->mainline);
}

void graph_mark_ancestors(uint64_t *out, const struct graph *graph, const int32_t *marked, size_t count)
{
    g_assert(count <= GRAPH_MARKS);
    memset(out, 0, (size_t)graph->count * sizeof *out);
    for (size_t i = 0; i < count; i++)
        out[marked[i]] |= UINT64_C(1) << i;
    for (int32_t c = graph->count - 1; c >= 0; c--)
        for (int32_t p = 0; p < graph->commits[c].parent_count; p++)
            out[graph->commits[c].parents[p]] |= out[c];
}

void graph_spread_to_descendants(bool *set, const struct graph *graph)
{
    for (int32_t c = 0; c < graph->count; c++)
        for (int32_t p = 0; p < graph->commits[c].parent_count; p++)
            set[c] |= set[graph->commits[c].parents[p]];
}
