/* Every command loads hundreds of triggers, and general matchers take longer to compile them than to search most logs.
 * This one needs only two tables.
 *
 * The search stops at every second byte of the text. So each trigger has two anchors, one at an even offset and one at
 * an odd offset, and a stop falls on exactly one of them. The three bytes at a stop say which of the eight bytes around
 * it matter. Those bytes in turn lead to the few anchors that are worth comparing. */
#include "core/signature/triggers.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { GRAM_BYTES = 3, WORD_BYTES = 8, BEHIND_BYTES = 3, GRAM_BITS = 15, WORD_BITS = 16, BLOCK_BYTES = 4096 };

struct trigger {
    const char *text;
    size_t size;
    unsigned rule;
};

struct anchor {
    const struct trigger *trigger;
    ssize_t offset;      /* of the stop in the trigger, from -1 */
    uint64_t word, mask; /* the bytes around the stop, and which of them are the trigger's */
    uint32_t next;       /* in its chain, or 0 */
};

struct triggers {
    GArray *list;    /* struct trigger */
    GArray *anchors; /* struct anchor, from index 1 */
    /* By a gram's hash: a bit for each byte of the word that all of its anchors have. 0 if it has no anchors. */
    uint8_t shared_bytes[1 << GRAM_BITS];
    uint32_t chains[1 << WORD_BITS]; /* by the hash of those bytes: the first anchor, or 0 */
    uint64_t masks[1 << WORD_BYTES]; /* by such a set of bits */
};

struct occurrence {
    size_t end;
    unsigned rule;
};

struct search {
    const struct triggers *triggers;
    const char *text;
    size_t size;
    GArray *pending; /* struct occurrence, by end */
};

/* The gram is in the low three bytes. */
static unsigned hash_gram(uint32_t bytes)
{
    return bytes * 0x3779b100U >> (32 - GRAM_BITS);
}

static unsigned hash_gram_of(uint64_t word)
{
    return hash_gram((uint32_t)(word >> 8 * BEHIND_BYTES));
}

static unsigned hash_word(const struct triggers *triggers, uint64_t word)
{
    uint64_t shared = word & triggers->masks[triggers->shared_bytes[hash_gram_of(word)]];
    return (unsigned)(shared * 0x9e3779b97f4a7c15U >> (64 - WORD_BITS));
}

/* The bytes around the stop, with zeros for those outside the text. *inside gets a bit for each of the others. */
static uint64_t padded_word(unsigned *inside, const char *text, size_t size, ssize_t stop)
{
    uint64_t word = 0;
    *inside = 0;
    for (ssize_t i = 0, at = stop - BEHIND_BYTES; i < WORD_BYTES; i++, at++)
        if (at >= 0 && (size_t)at < size) {
            word |= (uint64_t)(guchar)text[at] << 8 * i;
            *inside |= 1U << i;
        }
    return word;
}

struct triggers *triggers_new(void)
{
    struct triggers *triggers = g_new0(struct triggers, 1);
    triggers->list = g_array_new(FALSE, FALSE, sizeof(struct trigger));
    triggers->anchors = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(struct anchor)), 1);
    for (unsigned bits = 1; bits < G_N_ELEMENTS(triggers->masks); bits++)
        triggers->masks[bits] = triggers->masks[bits >> 1] << 8 | (bits & 1 ? 0xff : 0);
    return triggers;
}

void triggers_free(struct triggers *triggers)
{
    g_array_unref(triggers->anchors);
    g_array_unref(triggers->list);
    g_free(triggers);
}

void triggers_add(struct triggers *triggers, const char *text, unsigned rule)
{
    struct trigger trigger = {text, strlen(text), rule};
    g_assert(trigger.size >= GRAM_BYTES - 1);
    g_array_append_val(triggers->list, trigger);
}

/* How many triggers hold each gram, which is a fair guess at how common it is in logs. Free with g_free(). */
static uint8_t *count_grams(const GArray *list)
{
    uint8_t *counts = g_malloc0(1 << GRAM_BITS);
    for (unsigned i = 0; i < list->len; i++) {
        const struct trigger *trigger = &g_array_index(list, struct trigger, i);
        uint32_t gram = 0;
        for (size_t at = 0; at < trigger->size; at++) {
            gram = gram >> 8 | (uint32_t)(guchar)trigger->text[at] << 8 * (GRAM_BYTES - 1);
            counts[hash_gram(gram)] += at >= GRAM_BYTES - 1 && counts[hash_gram(gram)] < UINT8_MAX;
        }
    }
    return counts;
}

/* Higher for an anchor that less text will resemble. It affects only speed. */
static int rarity(const struct triggers *triggers, const uint8_t *counts, const struct trigger *trigger,
                  ssize_t offset)
{
    unsigned inside;
    uint64_t word = padded_word(&inside, trigger->text, trigger->size, offset);
    unsigned gram = hash_gram_of(word), others = triggers->shared_bytes[gram];
    int score = -6 * (int)g_bit_storage(counts[gram]) - 3 * __builtin_popcount(others & ~inside);
    for (int i = 0; i < WORD_BYTES; i++, word >>= 8) {
        char byte = (char)word;
        int weight = byte == ' ' ? 2 : g_ascii_islower(byte) || g_ascii_isdigit(byte) ? 3 : 6;
        if ((others ? others & inside : inside) >> i & 1)
            score += i >= BEHIND_BYTES && i < BEHIND_BYTES + GRAM_BYTES ? 2 * weight : weight;
    }
    return score;
}

static void add_anchor(GArray *anchors, struct triggers *triggers, const struct trigger *trigger,
                       ssize_t offset)
{
    unsigned inside;
    uint64_t word = padded_word(&inside, trigger->text, trigger->size, offset);
    /* Where the gram reaches past a short trigger, it may hold any byte. */
    bool overhangs = offset < 0 || (size_t)offset + GRAM_BYTES > trigger->size;
    int shift = 8 * (BEHIND_BYTES + (offset < 0 ? 0 : GRAM_BYTES - 1));
    for (uint64_t any = 0; any <= (overhangs ? UINT8_MAX : 0); any++) {
        struct anchor anchor = {trigger, offset, word | any << shift, triggers->masks[inside]};
        uint8_t *shared = &triggers->shared_bytes[hash_gram_of(anchor.word)];
        /* Every anchor has the middle byte of its gram, so this never becomes 0. */
        *shared = *shared ? *shared & inside : inside;
        g_array_append_val(anchors, anchor);
    }
}

static ssize_t choose_offset(const struct triggers *triggers, const uint8_t *counts,
                             const struct trigger *trigger, ssize_t parity)
{
    ssize_t best = -parity;
    int best_score = INT_MIN;
    for (ssize_t offset = parity; (size_t)offset + GRAM_BYTES <= trigger->size; offset += 2) {
        int score = rarity(triggers, counts, trigger, offset);
        if (score > best_score) {
            best = offset;
            best_score = score;
        }
    }
    return best;
}

static void chain_anchor(struct triggers *triggers, struct anchor anchor)
{
    uint32_t *chain = &triggers->chains[hash_word(triggers, anchor.word)];
    const struct anchor *first = &g_array_index(triggers->anchors, struct anchor, *chain);
    if (first->trigger == anchor.trigger && first->offset == anchor.offset)
        return;
    anchor.next = *chain;
    *chain = triggers->anchors->len;
    g_array_append_val(triggers->anchors, anchor);
}

void triggers_finish(struct triggers *triggers)
{
    uint8_t *counts = count_grams(triggers->list);
    GArray *anchors = g_array_new(FALSE, FALSE, sizeof(struct anchor));
    for (unsigned i = 0; i < triggers->list->len; i++) {
        const struct trigger *trigger = &g_array_index(triggers->list, struct trigger, i);
        for (ssize_t parity = 0; parity < 2; parity++)
            add_anchor(anchors, triggers, trigger, choose_offset(triggers, counts, trigger, parity));
    }
    /* Only now are the shared bytes known. */
    for (unsigned i = 0; i < anchors->len; i++)
        chain_anchor(triggers, g_array_index(anchors, struct anchor, i));
    g_array_unref(anchors);
    g_free(counts);
}

static void add_occurrence(GArray *pending, struct occurrence occurrence)
{
    unsigned place = pending->len;
    while (place && g_array_index(pending, struct occurrence, place - 1).end > occurrence.end)
        place--;
    g_array_insert_val(pending, place, occurrence);
}

static void compare_anchors(const struct search *search, size_t stop, uint64_t word)
{
    const struct triggers *triggers = search->triggers;
    for (uint32_t index = triggers->chains[hash_word(triggers, word)]; index;) {
        const struct anchor *anchor = &g_array_index(triggers->anchors, struct anchor, index);
        index = anchor->next;
        if ((word ^ anchor->word) & anchor->mask)
            continue;
        const struct trigger *trigger = anchor->trigger;
        ssize_t start = (ssize_t)stop - anchor->offset;
        if (start >= 0 && start + trigger->size <= search->size && search->text[start] == *trigger->text &&
            memcmp(search->text + start, trigger->text, trigger->size) == 0)
            add_occurrence(search->pending, (struct occurrence){start + trigger->size, trigger->rule});
    }
}

static uint64_t word_at(const char *stop)
{
    uint64_t word;
    memcpy(&word, stop - BEHIND_BYTES, sizeof word);
    return GUINT64_FROM_LE(word);
}

/* The words of all its stops must be inside the text. Stops are sifted without branches, which would often be
 * mispredicted: each is written down, and overwritten by the next unless it passed. */
static void search_block(const struct search *search, size_t start, size_t size)
{
    const struct triggers *triggers = search->triggers;
    const char *text = search->text + start;
    uint16_t stops[BLOCK_BYTES / 2];
    size_t likely = 0, likelier = 0;
#pragma GCC unroll 8
    for (size_t stop = 0; stop < size; stop += 2) {
        uint32_t gram;
        memcpy(&gram, text + stop, sizeof gram);
        stops[likely] = (uint16_t)stop;
        likely += triggers->shared_bytes[hash_gram(GUINT32_FROM_LE(gram))] != 0;
    }
    /* NOLINTBEGIN(clang-analyzer-core.*): the analyzer cannot tell that a count rises by at most one. */
    for (size_t i = 0; i < likely; i++) {
        uint16_t stop = stops[likelier] = stops[i];
        likelier += triggers->chains[hash_word(triggers, word_at(text + stop))] != 0;
    }
    for (size_t i = 0; i < likelier; i++)
        compare_anchors(search, start + stops[i], word_at(text + stops[i]));
    /* NOLINTEND(clang-analyzer-core.*) */
}

/* Searches a block, or one stop near an edge. Returns the next stop. */
static size_t search_from(const struct search *search, size_t stop)
{
    if (stop >= BEHIND_BYTES && stop + WORD_BYTES <= search->size) {
        size_t size = MIN(search->size - stop - (WORD_BYTES - BEHIND_BYTES), BLOCK_BYTES) & ~(size_t)1;
        search_block(search, stop, size);
        return stop + size;
    }
    unsigned inside;
    compare_anchors(search, stop, padded_word(&inside, search->text, search->size, (ssize_t)stop));
    return stop + 2;
}

void triggers_search(const struct triggers *triggers, const char *text, size_t size,
                     void (*found)(void *data, unsigned rule, size_t end), void *data)
{
    struct search search = {triggers, text, size, g_array_new(FALSE, FALSE, sizeof(struct occurrence))};
    for (size_t stop = 0; stop < size;) {
        stop = search_from(&search, stop);
        /* What is still to be found ends after the next stop. */
        const struct occurrence *pending = (const struct occurrence *)search.pending->data;
        unsigned count = 0;
        for (; count < search.pending->len && pending[count].end <= stop; count++)
            found(data, pending[count].rule, pending[count].end);
        if (count)
            g_array_remove_range(search.pending, 0, count);
    }
    g_array_unref(search.pending);
}
