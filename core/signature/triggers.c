#include "core/signature/triggers.h"

#include <hs.h>
#include <stdatomic.h>
#include <string.h>

/* Vectorscan's fast matcher takes literals of up to 8 bytes. Giving it only the distinct endings, and
 * checking the rest here, nearly halves the time to compile. */
enum { ENDING_BYTES = 8 };
/* Compiling is half of what a command with a short log would do. So this much text is searched without it. */
enum { PLAIN_SEARCH_BYTES = 64 << 10 };

struct trigger {
    const char *text, *ending;
    size_t size;
    unsigned rule;
};

struct triggers {
    GArray *list; /* struct trigger, by ending. A match's id is the index of the first with that ending */
    hs_database_t *database; /* compiled on first use */
    atomic_size_t searched_bytes;
    unsigned serial; /* unlike an address, never used again */
};

struct scratch {
    hs_scratch_t *space;
    unsigned serial; /* of the triggers that it suits */
};

struct search {
    const GArray *list;
    const char *text;
    size_t size;
    void (*found)(void *data, unsigned rule, size_t end);
    void *data;
};

struct triggers *triggers_new(void)
{
    static atomic_uint last_serial;
    struct triggers *triggers = g_new0(struct triggers, 1);
    triggers->serial = ++last_serial;
    triggers->list = g_array_new(FALSE, FALSE, sizeof(struct trigger));
    return triggers;
}

void triggers_free(struct triggers *triggers)
{
    hs_free_database(triggers->database);
    g_array_unref(triggers->list);
    g_free(triggers);
}

void triggers_add(struct triggers *triggers, const char *text, unsigned rule)
{
    size_t size = strlen(text);
    struct trigger trigger = {text, text + size - MIN(size, ENDING_BYTES), size, rule};
    g_array_append_val(triggers->list, trigger);
}

static int compare_endings(const void *a, const void *b)
{
    return strcmp(((const struct trigger *)a)->ending, ((const struct trigger *)b)->ending);
}

void triggers_finish(struct triggers *triggers)
{
    g_array_sort(triggers->list, compare_endings);
}

static hs_database_t *compile(const struct triggers *triggers)
{
    const struct trigger *all = (const struct trigger *)triggers->list->data;
    const char **endings = g_new(const char *, triggers->list->len);
    size_t *sizes = g_new(size_t, triggers->list->len);
    unsigned *ids = g_new(unsigned, triggers->list->len), count = 0;
    for (unsigned i = 0; i < triggers->list->len; i++)
        if (i == 0 || compare_endings(&all[i - 1], &all[i]) != 0) {
            endings[count] = all[i].ending;
            sizes[count] = strlen(all[i].ending);
            ids[count++] = i;
        }
    hs_compile_error_t *cause = NULL;
    hs_database_t *database;
    if (hs_compile_lit_multi(endings, NULL, ids, sizes, count, HS_MODE_BLOCK, NULL, &database, &cause) !=
        HS_SUCCESS)
        g_error("Vectorscan: %s", cause->message);
    g_free(endings);
    g_free(sizes);
    g_free(ids);
    return database;
}

static int on_ending(unsigned id, unsigned long long start, unsigned long long end, unsigned flags,
                     void *data)
{
    const struct search *search = data;
    const struct trigger *all = (const struct trigger *)search->list->data;
    for (unsigned i = id; i < search->list->len && compare_endings(&all[id], &all[i]) == 0; i++)
        if (all[i].size <= end && memcmp(search->text + end - all[i].size, all[i].text, all[i].size) == 0)
            search->found(search->data, all[i].rule, end);
    return 0;
}

static void free_scratch(void *data)
{
    struct scratch *scratch = data;
    hs_free_scratch(scratch->space);
    g_free(scratch);
}

/* Making one, or even asking Vectorscan whether it suits, takes longer than searching a short log. */
static hs_scratch_t *thread_scratch(const struct triggers *triggers)
{
    static GPrivate own = G_PRIVATE_INIT(free_scratch);
    if (!g_private_get(&own))
        g_private_set(&own, g_new0(struct scratch, 1));
    struct scratch *scratch = g_private_get(&own);
    if (scratch->serial != triggers->serial &&
        hs_alloc_scratch(triggers->database, &scratch->space) != HS_SUCCESS)
        g_error("no memory for Vectorscan");
    scratch->serial = triggers->serial;
    return scratch->space;
}

static void search_compiled(struct triggers *triggers, struct search *search)
{
    if (g_once_init_enter(&triggers->database))
        g_once_init_leave(&triggers->database, compile(triggers));
    hs_error_t rc = hs_scan(triggers->database, search->text, search->size, 0, thread_scratch(triggers),
                            on_ending, search);
    g_assert(rc == HS_SUCCESS);
}

struct occurrence {
    size_t end;
    unsigned rule;
};

static int compare_occurrences(const void *a, const void *b)
{
    size_t first = ((const struct occurrence *)a)->end, second = ((const struct occurrence *)b)->end;
    return (first > second) - (first < second);
}

static void search_plainly(const struct search *search)
{
    GArray *all = g_array_new(FALSE, FALSE, sizeof(struct occurrence));
    const char *end = search->text + search->size;
    for (unsigned i = 0; i < search->list->len; i++) {
        const struct trigger *trigger = &g_array_index(search->list, struct trigger, i);
        for (const char *at = search->text; (at = memmem(at, end - at, trigger->text, trigger->size)); at++)
            g_array_append_vals(all, &(struct occurrence){at - search->text + trigger->size, trigger->rule},
                                1);
    }
    g_array_sort(all, compare_occurrences);
    for (unsigned i = 0; i < all->len; i++) {
        const struct occurrence *next = &g_array_index(all, struct occurrence, i);
        search->found(search->data, next->rule, next->end);
    }
    g_array_unref(all);
}

void triggers_search(struct triggers *triggers, const char *text, size_t size,
                     void (*found)(void *data, unsigned rule, size_t end), void *data)
{
    struct search search = {triggers->list, text, size, found, data};
    if (atomic_fetch_add(&triggers->searched_bytes, size) + size <= PLAIN_SEARCH_BYTES)
        search_plainly(&search);
    else
        search_compiled(triggers, &search);
}
