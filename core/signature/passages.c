#include "core/signature/passages.h"

#include <string.h>

enum { BEHIND_BYTES = 4 << 10, AHEAD_BYTES = 12 << 10, MAX_KEPT_BYTES = 512 << 10 };

static void passage_clear(void *element)
{
    g_string_free(((struct passage *)element)->text, TRUE);
}

GArray *passages_new(void)
{
    GArray *passages = g_array_new(FALSE, FALSE, sizeof(struct passage));
    g_array_set_clear_func(passages, passage_clear);
    return passages;
}

static size_t start_of_line(const struct text_span *span, size_t at, size_t limit)
{
    const char *feed = at && at < limit ? memchr(span->text + at - 1, '\n', limit - at) : NULL;
    return feed ? (size_t)(feed + 1 - span->text) : at ? limit : 0;
}

/* Keeps that part of the text around the hit, joined to the latest passage if they meet. */
static void keep(GArray *passages, const struct hit *hit, size_t from, size_t to)
{
    const struct text_span *around = &hit->around;
    struct passage *last = passages->len ? &g_array_index(passages, struct passage, passages->len - 1) : NULL;
    int64_t last_end = last ? last->offset + (int64_t)last->text->len - around->offset : -1;
    if (last && last_end >= (int64_t)from) {
        if (last_end < (int64_t)to)
            g_string_append_len(last->text, around->text + last_end, (gssize)to - last_end);
        return;
    }
    struct passage added = {g_string_new_len(around->text + from, (gssize)(to - from)),
                            around->offset + (int64_t)from, hit->number};
    for (size_t at = from; hit->number && at < hit->start; at++)
        added.number -= around->text[at] == '\n';
    g_array_append_val(passages, added);
}

bool passages_keep(GArray *passages, const struct hit *hit, bool weak)
{
    const struct text_span *around = &hit->around;
    size_t kept = 0;
    for (unsigned i = 0; i < passages->len; i++)
        kept += g_array_index(passages, struct passage, i).text->len;
    if (kept >= (weak ? MAX_KEPT_BYTES / 2 : MAX_KEPT_BYTES))
        return false;
    keep(passages, hit, start_of_line(around, hit->start - MIN(hit->start, BEHIND_BYTES), hit->start),
         start_of_line(around, hit->end + AHEAD_BYTES, around->size));
    return true;
}

bool passages_hold(const GArray *passages, int64_t from, int64_t to)
{
    for (unsigned i = 0; i < passages->len; i++) {
        const struct passage *passage = &g_array_index(passages, struct passage, i);
        if (passage->offset <= from && to < passage->offset + (int64_t)passage->text->len)
            return true;
    }
    return false;
}

void passages_keep_tail(GArray *passages, const struct hit *tail)
{
    const struct text_span *around = &tail->around;
    size_t from = start_of_line(around, around->offset > 0, around->size);
    /* The tail holds again those that begin within it. */
    while (passages->len && g_array_index(passages, struct passage, passages->len - 1).offset >=
                                around->offset + (int64_t)from)
        g_array_set_size(passages, passages->len - 1);
    keep(passages, tail, from, around->size);
}
