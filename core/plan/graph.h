/* The shape of the history. */
#pragma once

#include "core/plan/plan.h"

enum { GRAPH_MARKS = 64 };

struct graph {
    const struct plan_commit *commits;
    int32_t count;
    int32_t old_end; /* where the first-parent line of the new end meets a boundary, or starts */
    /* Each merged branch comes whole, just before its merge. So the commits up to one are mostly its
     * ancestors, and exactly so on the first-parent line of the new end. */
    int32_t *order;
    int32_t *position; /* in order, by commit */
    int32_t *mainline; /* by commit: the latest of that first-parent line up to it, or PLAN_NONE */
};

void graph_init(struct graph *out, const struct plan_commit *commits, int32_t count);
void graph_clear(struct graph *graph);
/* Sets bit i of out[c] if c is marked[i] or one of its ancestors. At most GRAPH_MARKS commits are marked. */
void graph_mark_ancestors(uint64_t *out, const struct graph *graph, const int32_t *marked, size_t count);
/* Extends the set, given by commit, to every descendant of its members. */
void graph_spread_to_descendants(bool *set, const struct graph *graph);
