#include "core/signature/prefilter.h"

#include <string.h>

/* The buffer is searched only when it is exactly full, so always at the same places in the stream. */
enum { BUFFER_BYTES = 1 << 20 };

struct prefilter {
    struct triggers *triggers;
    struct prefilter_reader reader;
    GString *buffer;
    int64_t offset;  /* of the buffer in the stream */
    size_t searched; /* triggers that end before this have been seen */
    size_t origin;   /* where the current search began */
    size_t line_start, line_end;
    GArray *line_rules; /* not empty while a line waits to be reported */
    bool count_lines;
    size_t counted;
    int64_t line_feeds; /* in the stream before counted */
};

struct prefilter *prefilter_new(struct triggers *triggers, struct prefilter_reader reader, bool count_lines)
{
    struct prefilter *prefilter = g_new(struct prefilter, 1);
    *prefilter = (struct prefilter){.triggers = triggers,
                                    .reader = reader,
                                    .buffer = g_string_new(NULL),
                                    .line_rules = g_array_new(FALSE, FALSE, sizeof(unsigned)),
                                    .count_lines = count_lines};
    return prefilter;
}

void prefilter_free(struct prefilter *prefilter)
{
    g_string_free(prefilter->buffer, TRUE);
    g_array_unref(prefilter->line_rules);
    g_free(prefilter);
}

static int64_t line_number(struct prefilter *prefilter, size_t at)
{
    if (!prefilter->count_lines)
        return 0;
    for (; prefilter->counted < at; prefilter->counted++)
        prefilter->line_feeds += prefilter->buffer->str[prefilter->counted] == '\n';
    return prefilter->line_feeds + 1;
}

static void report_line(struct prefilter *prefilter)
{
    if (!prefilter->line_rules->len)
        return;
    size_t from = prefilter->line_start - MIN(prefilter->line_start, PREFILTER_BEHIND_BYTES);
    size_t to = MIN(prefilter->buffer->len, prefilter->line_end + PREFILTER_AHEAD_BYTES);
    struct hit hit = {
        .around = {prefilter->buffer->str + from, to - from, prefilter->offset + (int64_t)from},
        .start = prefilter->line_start - from,
        .end = prefilter->line_end - from,
        .number = line_number(prefilter, prefilter->line_start),
        .rules = prefilter->line_rules,
    };
    prefilter->reader.hit(prefilter->reader.data, &hit);
    g_array_set_size(prefilter->line_rules, 0);
}

/* The end of the line that holds at, or a cut in it if it is too long. */
static size_t end_of_line(const GString *buffer, size_t at)
{
    size_t reach = MIN(buffer->len - at, PREFILTER_MAX_LINE_BYTES / 2);
    const char *feed = memchr(buffer->str + at, '\n', reach);
    return feed ? (size_t)(feed - buffer->str) : at + reach;
}

static void begin_line(struct prefilter *prefilter, size_t at)
{
    const char *text = prefilter->buffer->str;
    size_t reach = MIN(at, PREFILTER_MAX_LINE_BYTES / 2);
    const char *feed = memrchr(text + at - reach, '\n', reach);
    prefilter->line_start = feed ? (size_t)(feed + 1 - text) : at - reach;
    prefilter->line_end = end_of_line(prefilter->buffer, at);
}

static void add_rule(GArray *rules, unsigned rule)
{
    unsigned i = 0;
    while (i < rules->len && g_array_index(rules, unsigned, i) < rule)
        i++;
    if (i == rules->len || g_array_index(rules, unsigned, i) != rule)
        g_array_insert_val(rules, i, rule);
}

static void on_trigger(void *data, unsigned rule, size_t end)
{
    struct prefilter *prefilter = data;
    size_t last = prefilter->origin + end - 1;
    if ((prefilter->reader.spent && prefilter->reader.spent[rule]) || last < prefilter->searched)
        return;
    if (last > prefilter->line_end)
        report_line(prefilter);
    if (!prefilter->line_rules->len)
        begin_line(prefilter, last);
    add_rule(prefilter->line_rules, rule);
}

static void search_buffer(struct prefilter *prefilter, size_t end)
{
    if (prefilter->offset == 0 && prefilter->reader.head)
        prefilter->reader.head(
            prefilter->reader.data,
            &(struct text_span){prefilter->buffer->str, MIN(prefilter->buffer->len, PREFILTER_BEHIND_BYTES)});
    prefilter->origin = prefilter->searched - MIN(prefilter->searched, TRIGGER_MAX_BYTES);
    triggers_search(prefilter->triggers, prefilter->buffer->str + prefilter->origin, end - prefilter->origin,
                    on_trigger, prefilter);
    report_line(prefilter);
    prefilter->searched = end;
}

static void make_room(struct prefilter *prefilter)
{
    search_buffer(prefilter, end_of_line(prefilter->buffer,
                                         BUFFER_BYTES - PREFILTER_AHEAD_BYTES - PREFILTER_MAX_LINE_BYTES));
    size_t dropped = prefilter->searched - PREFILTER_BEHIND_BYTES;
    line_number(prefilter, dropped);
    g_string_erase(prefilter->buffer, 0, (gssize)dropped);
    prefilter->offset += (int64_t)dropped;
    prefilter->searched -= dropped;
    prefilter->counted -= MIN(prefilter->counted, dropped);
}

void prefilter_feed(struct prefilter *prefilter, const char *text, size_t size)
{
    while (size) {
        size_t taken = MIN(size, BUFFER_BYTES - prefilter->buffer->len);
        g_string_append_len(prefilter->buffer, text, (gssize)taken);
        text += taken;
        size -= taken;
        if (prefilter->buffer->len == BUFFER_BYTES)
            make_room(prefilter);
    }
}

void prefilter_finish(struct prefilter *prefilter)
{
    search_buffer(prefilter, prefilter->buffer->len);
}

struct hit prefilter_tail(struct prefilter *prefilter)
{
    size_t size = MIN(prefilter->buffer->len, PREFILTER_AHEAD_BYTES), from = prefilter->buffer->len - size;
    return (struct hit){.around = {prefilter->buffer->str + from, size, prefilter->offset + (int64_t)from},
                        .start = size,
                        .end = size,
                        .number = line_number(prefilter, prefilter->buffer->len)};
}
