#include "daemon/intake/reports/pairing.h"

#include <inttypes.h>
#include <string.h>

#include "base/text_tree.h"
#include "core/signature/failure.h"

/* How many candidates under one key are tried as a partner. */
enum { MAX_TRIES = 200 };

/* Each of these gives the key that partners share, or NULL for none. */

static char *by_signature_and_test(const struct pair_candidate *candidate)
{
    return g_strdup_printf("%" PRId64 " %" PRId64, candidate->signature_id, candidate->test_id);
}

static char *by_signature(const struct pair_candidate *candidate)
{
    return g_strdup_printf("%" PRId64, candidate->signature_id);
}

static char *by_last_word(const struct pair_candidate *candidate)
{
    const char *name = candidate->plain_test, *word = name ? name + strlen(name) : NULL;
    while (word != name && !strchr(". ", word[-1]))
        word--;
    return g_strdup(word);
}

static char *by_nothing(const struct pair_candidate *candidate)
{
    return g_strdup("");
}

static bool ends_with_words(const char *whole, const char *end)
{
    return g_str_has_suffix(whole, end) &&
           (strlen(whole) == strlen(end) || strchr(". ", whole[strlen(whole) - strlen(end) - 1]));
}

static bool same_test(const struct pair_candidate *a, const struct pair_candidate *b)
{
    return ends_with_words(a->plain_test, b->plain_test) || ends_with_words(b->plain_test, a->plain_test);
}

static bool same_test_and_signature(const struct pair_candidate *a, const struct pair_candidate *b)
{
    return a->signature_id == b->signature_id && same_test(a, b);
}

/* One of the files may cut a stack short, or leave it out. */
static bool same_test_and_kind(const struct pair_candidate *a, const struct pair_candidate *b)
{
    return same_test(a, b) && (a->weak || b->weak || strcmp(a->kind, b->kind) == 0);
}

/* The log says no more than that its job failed. */
static bool is_bare_ending(const struct pair_candidate *exact, const struct pair_candidate *loose)
{
    return !loose->test && strcmp(loose->kind, "unrecognised") == 0;
}

/* The log says no more than that the test failed, as CTest and Meson do of a whole program. */
static bool is_bare_verdict(const struct pair_candidate *exact, const struct pair_candidate *loose)
{
    return same_test(exact, loose) && strcmp(loose->kind, "unrecognised") == 0;
}

/* The surest come first. Files may name a test differently, or word its failure differently; seldom both. */
static const struct rule {
    char *(*key)(const struct pair_candidate *candidate);
    bool (*holds)(const struct pair_candidate *exact,
                  const struct pair_candidate *loose); /* NULL if the key is enough */
    enum pair_kind kind;
    bool shares_partner;
} rules[] = {
    {by_signature_and_test},
    {by_last_word, same_test_and_signature},
    {by_last_word, same_test_and_kind},
    {by_signature},
    {by_last_word, is_bare_verdict},
    {by_nothing, is_bare_ending, .shares_partner = true},
    {by_last_word, same_test, PAIR_SAME_RUN, .shares_partner = true},
};

static unsigned most_exact(unsigned sources)
{
    return sources & -sources;
}

/* Queues of the candidates that could take a partner from source, by the rule's key. */
static GTree *index_partners(GArray *candidates, const struct rule *rule, unsigned source, bool only_new)
{
    GTree *index = text_tree_new(g_free, (GDestroyNotify)g_queue_free);
    for (guint i = 0; i < candidates->len; i++) {
        struct pair_candidate *candidate = &g_array_index(candidates, struct pair_candidate, i);
        bool fits = !candidate->merged && most_exact(candidate->sources) < source &&
                    !(candidate->sources & source) && (candidate->is_new || !only_new);
        char *key = fits ? rule->key(candidate) : NULL;
        if (!key)
            continue;
        GQueue *queue = g_tree_lookup(index, key);
        if (!queue)
            g_tree_insert(index, g_strdup(key), queue = g_queue_new());
        g_queue_push_tail(queue, candidate);
        g_free(key);
    }
    return index;
}

static struct pair_candidate *take_partner(GTree *index, const struct rule *rule,
                                           const struct pair_candidate *loose)
{
    char *key = rule->key(loose);
    GQueue *queue = key ? g_tree_lookup(index, key) : NULL;
    g_free(key);
    GList *link = queue ? queue->head : NULL;
    for (int tries = 0; link && tries < MAX_TRIES; link = link->next, tries++) {
        struct pair_candidate *exact = link->data;
        if ((exact->sources & loose->sources) || (rule->holds && !rule->holds(exact, loose)))
            continue;
        if (!rule->shares_partner) {
            exact->sources |= loose->sources;
            g_queue_delete_link(queue, link);
        }
        return exact;
    }
    return NULL;
}

/* Finds partners for the new candidates from source, or for the earlier ones. */
static void apply(GArray *pairs, GArray *candidates, const struct rule *rule, unsigned source, bool for_new)
{
    GTree *index = index_partners(candidates, rule, source, !for_new);
    for (guint i = 0; i < candidates->len; i++) {
        struct pair_candidate *loose = &g_array_index(candidates, struct pair_candidate, i);
        if (loose->merged || loose->is_new != for_new || most_exact(loose->sources) != source)
            continue;
        struct pair pair = {rule->kind, take_partner(index, rule, loose), loose};
        if (!pair.exact)
            continue;
        loose->merged = rule->kind == PAIR_SAME_FAILURE;
        g_array_append_val(pairs, pair);
    }
    g_tree_unref(index);
}

GArray *pairing_find(GArray *candidates)
{
    GArray *pairs = g_array_new(FALSE, FALSE, sizeof(struct pair));
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        for (unsigned source = SOURCE_STREAM; source <= SOURCE_JOB_LOG; source <<= 1) {
            apply(pairs, candidates, &rules[i], source, true);
            apply(pairs, candidates, &rules[i], source, false);
        }
    return pairs;
}
