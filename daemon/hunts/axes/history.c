#include "daemon/hunts/axes/history.h"

#include <string.h>

/* libgit2's own walk fails at the cut of a shallow clone, so this file walks the graph itself. */
struct vertex {
    git_oid id;
    git_time_t time;
    git_oid *parents;
    unsigned parent_count, next_parent;
    bool old;      /* an old end reaches it */
    bool queued;   /* waiting to be visited */
    bool expanded; /* visited, so its parents are in the graph, unless the clone lacks them */
    bool entered;  /* order_from() has reached it */
    int32_t index;
};

struct walk {
    git_repository *repo;
    GHashTable *vertices;
    GSequence *queue; /* newest first */
    size_t queued_new, new_count;
};

/* Commit times can be out of order, so the walk goes this much further once only old commits are left. */
enum { SKEW_ALLOWANCE_COMMITS = 200 };

static guint hash_id(const void *id)
{
    guint hash;
    memcpy(&hash, id, sizeof hash);
    return hash;
}

static gboolean equal_ids(const void *a, const void *b)
{
    return git_oid_equal(a, b);
}

static void free_vertex(void *vertex)
{
    g_free(((struct vertex *)vertex)->parents);
    g_free(vertex);
}

static int newest_first(const void *a, const void *b, void *unused)
{
    git_time_t first = ((const struct vertex *)a)->time, second = ((const struct vertex *)b)->time;
    return (first < second) - (first > second);
}

static struct vertex *known_parent(const struct walk *walk, const struct vertex *vertex, unsigned n)
{
    return g_hash_table_lookup(walk->vertices, &vertex->parents[n]);
}

static void mark_old(struct walk *walk, struct vertex *start)
{
    GPtrArray *stack = g_ptr_array_new();
    g_ptr_array_add(stack, start);
    while (stack->len) {
        struct vertex *vertex = g_ptr_array_remove_index(stack, stack->len - 1);
        if (!vertex || vertex->old)
            continue;
        vertex->old = true;
        walk->queued_new -= vertex->queued;
        walk->new_count -= vertex->expanded;
        for (unsigned n = 0; vertex->expanded && n < vertex->parent_count; n++)
            g_ptr_array_add(stack, known_parent(walk, vertex, n));
    }
    g_ptr_array_unref(stack);
}

/* NULL if the repository lacks the commit. */
static struct vertex *reach(struct walk *walk, const git_oid *id, bool old)
{
    struct vertex *vertex = g_hash_table_lookup(walk->vertices, id);
    git_commit *commit;
    if (!vertex && git_commit_lookup(&commit, walk->repo, id) == 0) {
        vertex = g_new(struct vertex, 1);
        *vertex =
            (struct vertex){*id, git_commit_time(commit), .parent_count = git_commit_parentcount(commit),
                            .queued = true, .index = PLAN_NONE};
        vertex->parents = g_new(git_oid, vertex->parent_count);
        for (unsigned n = 0; n < vertex->parent_count; n++)
            vertex->parents[n] = *git_commit_parent_id(commit, n);
        git_commit_free(commit);
        g_hash_table_insert(walk->vertices, &vertex->id, vertex);
        g_sequence_insert_sorted(walk->queue, vertex, newest_first, NULL);
        walk->queued_new++;
    }
    if (vertex && old)
        mark_old(walk, vertex);
    return vertex;
}

static struct vertex *reach_named(struct walk *walk, const char *id, bool old)
{
    git_oid parsed;
    return git_oid_fromstr(&parsed, id) < 0 ? NULL : reach(walk, &parsed, old);
}

static void explore(struct walk *walk)
{
    for (int allowance = SKEW_ALLOWANCE_COMMITS;
         allowance > 0 && walk->new_count < HISTORY_MAX_COMMITS && !g_sequence_is_empty(walk->queue);) {
        allowance = walk->queued_new ? SKEW_ALLOWANCE_COMMITS : allowance - 1;
        GSequenceIter *first = g_sequence_get_begin_iter(walk->queue);
        struct vertex *vertex = g_sequence_get(first);
        g_sequence_remove(first);
        vertex->queued = false;
        vertex->expanded = true;
        walk->queued_new -= !vertex->old;
        walk->new_count += !vertex->old;
        for (unsigned n = 0; n < vertex->parent_count; n++)
            reach(walk, &vertex->parents[n], vertex->old);
    }
}

/* Depth first, first parents first, so that a side branch stays together just before its merge. */
static GPtrArray *order_from(const struct walk *walk, struct vertex *newest, struct vertex *first)
{
    GPtrArray *order = g_ptr_array_new(), *stack = g_ptr_array_new();
    g_ptr_array_add(stack, newest);
    if (first) {
        first->entered = true;
        g_ptr_array_add(stack, first);
    }
    while (stack->len) {
        struct vertex *vertex = stack->pdata[stack->len - 1];
        if (vertex->old || vertex->next_parent == vertex->parent_count) {
            vertex->index = (int32_t)order->len;
            g_ptr_array_add(order, g_ptr_array_remove_index(stack, stack->len - 1));
            continue;
        }
        struct vertex *parent = known_parent(walk, vertex, vertex->next_parent++);
        if (parent && !parent->entered && (parent->expanded || parent->old)) {
            parent->entered = true;
            g_ptr_array_add(stack, parent);
        }
    }
    g_ptr_array_unref(stack);
    return order;
}

static void history_allocate(struct history *history, int32_t count, size_t parent_count)
{
    *history = (struct history){g_new0(struct plan_commit, count), g_new0(char *, count + 1), count,
                                g_hash_table_new(g_str_hash, g_str_equal), g_new0(int32_t, parent_count + 1)};
}

static void set_id(struct history *history, int32_t index, const char *id)
{
    history->ids[index] = g_strdup(id);
    if (id)
        g_hash_table_insert(history->positions, history->ids[index], GINT_TO_POINTER(index + 1));
}

static void fill(struct history *history, const struct walk *walk, const GPtrArray *order)
{
    size_t parent_count = 0;
    for (guint i = 0; i < order->len; i++)
        parent_count += ((struct vertex *)order->pdata[i])->parent_count;
    history_allocate(history, (int32_t)order->len, parent_count);
    int32_t *next = history->parents;
    for (int32_t i = 0; i < history->count; i++) {
        const struct vertex *vertex = order->pdata[i];
        struct plan_commit *commit = &history->commits[i];
        *commit = (struct plan_commit){.parents = next, .boundary = vertex->old};
        for (unsigned n = 0; !vertex->old && n < vertex->parent_count; n++) {
            const struct vertex *parent = known_parent(walk, vertex, n);
            if (parent && parent->index != PLAN_NONE)
                next[commit->parent_count++] = parent->index;
        }
        next += commit->parent_count;
        set_id(history, i, git_oid_tostr_s(&vertex->id));
    }
}

static bool rests_on_old(const struct walk *walk, const struct vertex *vertex)
{
    for (unsigned n = 0; !vertex->old && n < vertex->parent_count; n++)
        if (known_parent(walk, vertex, n) && known_parent(walk, vertex, n)->old)
            return true;
    return false;
}

static int walk_range(struct history *out, struct walk *walk, const json_t *old, bool old_first,
                      const char *newest, struct error *err)
{
    struct vertex *top = reach_named(walk, newest, false);
    if (!top)
        return repo_error(err, "cannot read the commit %s", newest);
    JSON_EACH (id, old)
        if (!reach_named(walk, json_string_value(id), true))
            return repo_error(err, "cannot read the commit %s", json_string_value(id));
    explore(walk);
    if (top->old)
        return error_set(
            err, ERR_INPUT,
            "there is nothing to search: %.12s must come after the other commit; are they swapped?", newest);
    if (json_array_size(old) && walk->new_count >= HISTORY_MAX_COMMITS)
        return error_set(err, ERR_TOO_LARGE, "the range has more than %d commits", HISTORY_MAX_COMMITS);

    GPtrArray *order = order_from(
        walk, top, old_first ? reach_named(walk, json_string_value(json_array_get(old, 0)), true) : NULL);
    bool bounded = false;
    for (guint i = 0; i < order->len; i++)
        bounded |= rests_on_old(walk, order->pdata[i]);
    int rc = 0;
    if (json_array_size(old) && !bounded)
        rc = error_set(
            err, ERR_INPUT, "the two ends share no history%s",
            git_repository_is_shallow(walk->repo) ? " in this shallow clone: run git fetch --unshallow" : "");
    else
        fill(out, walk, order);
    g_ptr_array_unref(order);
    return rc;
}

int history_load(struct history *out, git_repository *repo, const json_t *old, bool old_first,
                 const char *newest, struct error *err)
{
    struct walk walk = {repo, g_hash_table_new_full(hash_id, equal_ids, NULL, free_vertex),
                        g_sequence_new(NULL)};
    int rc = walk_range(out, &walk, old, old_first, newest, err);
    g_sequence_free(walk.queue);
    g_hash_table_unref(walk.vertices);
    return rc;
}

void history_drop(struct history *history, const bool *marked)
{
    struct history all = *history;
    int32_t count = 0, *places = g_new(int32_t, all.count);
    size_t parent_count = 0;
    for (int32_t c = 0; c < all.count; c++) {
        places[c] = marked[c] ? PLAN_NONE : count++;
        parent_count += (size_t)all.commits[c].parent_count;
    }
    history_allocate(history, count, parent_count);
    int32_t *next = history->parents;
    for (int32_t c = 0; c < all.count; c++) {
        if (marked[c])
            continue;
        struct plan_commit *commit = &history->commits[places[c]];
        *commit = (struct plan_commit){.parents = next, .boundary = all.commits[c].boundary};
        for (int32_t p = 0; p < all.commits[c].parent_count; p++)
            if (!marked[all.commits[c].parents[p]])
                next[commit->parent_count++] = places[all.commits[c].parents[p]];
        next += commit->parent_count;
        set_id(history, places[c], all.ids[c]);
    }
    g_free(places);
    history_clear(&all);
}

void history_of_line(struct history *out, const char *const *ids, int32_t count, bool starts_at_boundary)
{
    history_allocate(out, count, (size_t)count);
    for (int32_t c = 0; c < count; c++) {
        out->parents[c] = c - 1;
        out->commits[c] = (struct plan_commit){
            .parents = out->parents + c, .parent_count = c > 0, .boundary = c == 0 && starts_at_boundary};
        set_id(out, c, ids[c]);
    }
}

void history_clear(struct history *history)
{
    if (history->positions)
        g_hash_table_unref(history->positions);
    g_strfreev(history->ids);
    g_free(history->commits);
    g_free(history->parents);
    *history = (struct history){0};
}

int32_t history_index(const struct history *history, const char *id)
{
    if (!id)
        return history->ids[0] ? PLAN_NONE : 0;
    return GPOINTER_TO_INT(g_hash_table_lookup(history->positions, id)) - 1;
}
