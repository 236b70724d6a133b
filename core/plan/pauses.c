#include "core/plan/pauses.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

struct pause_pool {
    GTree *sets;
    GStringChunk *text;
};

static int compare_numbers(int64_t one, int64_t other)
{
    return (one > other) - (one < other);
}

static int compare_arrivals(const struct pause *one, const struct pause *other)
{
    int order = one->place == other->place ? 0 : strverscmp(one->place, other->place);
    return order ? order : compare_numbers(one->which, other->which);
}

static int compare_pauses(const void *left, const void *right)
{
    const struct pause *one = left, *other = right;
    int order = compare_arrivals(one, other);
    return order ? order : compare_numbers(other->hold_us, one->hold_us);
}

static int compare_sets(const void *left, const void *right, void *unused)
{
    const struct pause_set *one = left, *other = right;
    int order = compare_numbers(one->count, other->count);
    for (int i = 0; order == 0 && i < one->count; i++)
        order = compare_pauses(&one->items[i], &other->items[i]);
    return order ? order : g_strcmp0(one->commit, other->commit);
}

struct pause_pool *pause_pool_new(void)
{
    enum { CHUNK_BYTES = 1024 };
    struct pause_pool *pool = g_new(struct pause_pool, 1);
    *pool = (struct pause_pool){g_tree_new_full(compare_sets, NULL, g_free, NULL),
                                g_string_chunk_new(CHUNK_BYTES)};
    return pool;
}

void pause_pool_free(struct pause_pool *pool)
{
    g_tree_unref(pool->sets);
    g_string_chunk_free(pool->text);
    g_free(pool);
}

const struct pause_set *pause_set_of(struct pause_pool *pool, const char *commit, const struct pause *items,
                                     int count)
{
    count = MIN(count, PAUSE_SET_MAX);
    struct pause_set *set = g_malloc(sizeof *set + count * sizeof *items);
    *set = (struct pause_set){commit};
    memcpy(set->items, items, count * sizeof *items);
    qsort(set->items, count, sizeof *items, compare_pauses);
    /* Of two pauses for the same arrival, the longer one stays. */
    for (int i = 0; i < count; i++)
        if (i == 0 || compare_arrivals(&set->items[set->count - 1], &set->items[i]) != 0)
            set->items[set->count++] = set->items[i];

    const struct pause_set *known = g_tree_lookup(pool->sets, set);
    if (known) {
        g_free(set);
        return known;
    }
    set->commit = commit ? g_string_chunk_insert(pool->text, commit) : NULL;
    for (int i = 0; i < set->count; i++)
        set->items[i].place = g_string_chunk_insert(pool->text, set->items[i].place);
    g_tree_insert(pool->sets, set, set);
    return set;
}
