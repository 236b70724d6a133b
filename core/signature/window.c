#include "core/signature/window.h"

#include <string.h>

enum { MAX_MARGIN_BYTES = 160, MARGIN_WITNESSES = 2 };

const char *skip_indentation(const char *text)
{
    while (*text == ' ' || *text == '\t')
        text++;
    return text;
}

static void read_line(GPtrArray *lines, struct window *window, size_t start, size_t end, int step)
{
    const struct text_span *around = &window->hit->around;
    unsigned first = lines->len;
    int distance = first ? ((struct line *)lines->pdata[first - 1])->distance + step : MIN(step, 0);
    strip_line(lines, window->match, window->rules, around->text + start, end - start);
    for (unsigned i = first; i < lines->len; i++) {
        struct line *line = lines->pdata[i];
        line->position = around->offset + (int64_t)(start + i - first);
        line->distance = distance;
    }
    for (unsigned i = first, j = lines->len - 1; step < 0 && i < j; i++, j--) {
        void *swapped = lines->pdata[i];
        lines->pdata[i] = lines->pdata[j];
        lines->pdata[j] = swapped;
    }
}

/* Text that is copied from a CI server's page may have an empty line after each. The program's own have a date. */
static bool is_spacer(const struct window *window, size_t at)
{
    enum { DATE_BYTES = 11 };
    const struct text_span *around = &window->hit->around;
    const char *own = around->text + window->line_from, *next = around->text + at + 1;
    return around->text[at] == '\n' && at >= window->line_from + DATE_BYTES &&
           at + DATE_BYTES < around->size && own[0] == '[' && g_ascii_isdigit(own[1]) && own[5] == '-' &&
           memcmp(own, next, DATE_BYTES) == 0;
}

static bool read_ahead(struct window *window)
{
    const struct text_span *around = &window->hit->around;
    size_t start = window->read_to;
    start += start < around->size && around->text[start] == '\n';
    if (start >= around->size)
        return false;
    bool spaced = is_spacer(window, start);
    window->line_from = start += spaced;
    size_t reach = MIN(around->size - start, PREFILTER_MAX_LINE_BYTES);
    const char *feed = memchr(around->text + start, '\n', reach);
    window->read_to = feed ? (size_t)(feed - around->text) : start + reach;
    read_line(window->ahead, window, start, window->read_to, 1 + spaced);
    return true;
}

static bool read_behind(struct window *window)
{
    const struct text_span *around = &window->hit->around;
    if (!window->read_from)
        return false;
    size_t end = window->read_from - (around->text[window->read_from - 1] == '\n');
    size_t reach = MIN(end, PREFILTER_MAX_LINE_BYTES);
    const char *feed = memrchr(around->text + end - reach, '\n', reach);
    window->read_from = feed ? (size_t)(feed + 1 - around->text) : end - reach;
    read_line(window->behind, window, window->read_from, end, -1);
    return true;
}

void window_init(struct window *window, struct match *match, const struct rules *rules, const struct hit *hit)
{
    *window = (struct window){.rules = rules,
                              .match = match,
                              .hit = hit,
                              .ahead = g_ptr_array_new_with_free_func(g_free),
                              .behind = g_ptr_array_new_with_free_func(g_free),
                              .read_from = hit->start,
                              .read_to = hit->end,
                              .line_from = hit->start};
    read_line(window->ahead, window, hit->start, hit->end, 1);
    window->own_lines = (int)window->ahead->len;
}

void window_clear(struct window *window)
{
    g_ptr_array_unref(window->ahead);
    g_ptr_array_unref(window->behind);
}

const struct line *window_line(struct window *window, int number)
{
    GPtrArray *lines = number < 0 ? window->behind : window->ahead;
    unsigned index = number < 0 ? -number - 1 : number;
    while (index >= lines->len)
        if (!(number < 0 ? read_behind(window) : read_ahead(window)))
            return NULL;
    return lines->pdata[index];
}

void window_set_owner(struct window *window, int number, unsigned owner)
{
    ((struct line *)window->ahead->pdata[number])->owner = owner;
}

void window_cut(struct window *window, int number, size_t size)
{
    struct line *line = window->ahead->pdata[number];
    const char *rest = strip_prefixes(&line->stream, window->match, window->rules, line->text + size);
    memmove(line->text, rest, strlen(rest) + 1);
}

/* What follows margin in text, where any number stands for any other; NULL if text starts otherwise. */
static const char *after_margin(const char *text, const char *margin, size_t size)
{
    for (const char *end = margin + size; margin < end;) {
        if (g_ascii_isdigit(*margin) && g_ascii_isdigit(*text)) {
            margin += strspn(margin, G_CSET_DIGITS);
            text += strspn(text, G_CSET_DIGITS);
        } else if (*margin++ != *text++) {
            return NULL;
        }
    }
    return *text == ' ' ? text + 1 : *text && *text != '\t' ? NULL : text;
}

/* A margin ends in punctuation and a space. FILE:LINE: is not one: that is a test's own logging. */
static bool could_end_margin(const char *text, size_t size)
{
    return g_ascii_isspace(text[size]) && strchr("]|:>)#", text[size - 1]) &&
           !(size > 1 && text[size - 1] == ':' && g_ascii_isdigit(text[size - 2]) &&
             memchr(text, '.', size) && !memchr(text, '[', size));
}

/* The margin may have taken in a report's own "# ", which the lines further down lack. */
const char *window_text(const struct window *window, const struct line *line)
{
    for (size_t size = window->margin_size; size > 0; size--) {
        const char *rest =
            could_end_margin(window->margin, size) ? after_margin(line->text, window->margin, size) : NULL;
        unsigned stream = 0;
        if (rest)
            return strip_prefixes(&stream, window->match, window->rules, rest);
    }
    return line->text;
}

bool window_next_margin(struct window *window, int number)
{
    static const int neighbours[] = {1, 2, -1, -2};
    const struct line *line = window_line(window, number);
    g_assert(line);
    const char *text = line->text;
    window->margin = text;
    size_t size = window->margin_size ? window->margin_size - 1 : strnlen(text, MAX_MARGIN_BYTES);
    for (; size > 0; size--) {
        if (!could_end_margin(text, size))
            continue;
        int witnesses = 0;
        for (size_t i = 0; i < G_N_ELEMENTS(neighbours); i++) {
            const struct line *other = window_line(window, number + neighbours[i]);
            witnesses += other && after_margin(other->text, text, size);
        }
        if (witnesses >= MARGIN_WITNESSES) {
            window->margin_size = size;
            return true;
        }
    }
    window->margin_size = 0;
    return false;
}
