#include "core/signature/triggers.h"

#include <hs.h>
#include <stdatomic.h>
#include <string.h>

/* Vectorscan's fast matcher takes literals of up to 8 bytes. Giving it only the distinct endings, and
 * checking the rest here, nearly halves the time to compile, which every command pays. */
enum { ENDING_BYTES = 8 };

struct trigger {
    const char *text, *ending;
    size_t size;
    unsigned rule;
};

struct triggers {
    GArray *list; /* struct trigger, by ending. A match's id is the index of the first with that ending */
    hs_database_t *database;
    unsigned serial; /* unlike an address, never used again */
};

struct trigger_scratch {
    hs_scratch_t *space;
    unsigned serial; /* of the triggers that it suits */
};

struct search {
    const GArray *list;
    const char *text;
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

int triggers_compile(struct triggers *triggers, struct error *err)
{
    g_array_sort(triggers->list, compare_endings);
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
    int rc = 0;
    if (hs_compile_lit_multi(endings, NULL, ids, sizes, count, HS_MODE_BLOCK, NULL, &triggers->database,
                             &cause) != HS_SUCCESS)
        rc = error_set(err, ERR_INPUT, "%s", cause->message);
    hs_free_compile_error(cause);
    g_free(endings);
    g_free(sizes);
    g_free(ids);
    return rc;
}

static void free_scratch(void *data)
{
    struct trigger_scratch *scratch = data;
    hs_free_scratch(scratch->space);
    g_free(scratch);
}

/* Making one, or even asking Vectorscan whether it suits, takes longer than searching a short log. */
static GPrivate spare_scratch = G_PRIVATE_INIT(free_scratch);

void triggers_release_scratch(struct trigger_scratch *scratch)
{
    g_private_replace(&spare_scratch, scratch);
}

struct trigger_scratch *triggers_scratch(const struct triggers *triggers)
{
    struct trigger_scratch *scratch = g_private_get(&spare_scratch);
    g_private_set(&spare_scratch, NULL);
    if (!scratch)
        scratch = g_new0(struct trigger_scratch, 1);
    if (scratch->serial != triggers->serial &&
        hs_alloc_scratch(triggers->database, &scratch->space) != HS_SUCCESS)
        g_error("no memory for Vectorscan");
    scratch->serial = triggers->serial;
    return scratch;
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

void triggers_search(const struct triggers *triggers, struct trigger_scratch *scratch, const char *text,
                     size_t size, void (*found)(void *data, unsigned rule, size_t end), void *data)
{
    struct search search = {triggers->list, text, found, data};
    hs_error_t rc = hs_scan(triggers->database, text, size, 0, scratch->space, on_ending, &search);
    g_assert(rc == HS_SUCCESS);
}
