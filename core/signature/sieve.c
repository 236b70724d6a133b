#include "core/signature/sieve.h"

#include <string.h>

/* The buffer is sifted only when it is exactly full, so always at the same places in the stream. */
enum { BUFFER_BYTES = 1 << 20 };

struct sieve {
    struct triggers *triggers;
    struct sieve_reader reader;
    GString *buffer;
    int64_t offset; /* of the buffer in the stream */
    size_t sifted;  /* triggers that end before this have been seen */
    size_t origin;  /* where the current search began */
    size_t line_start, line_end;
    GArray *line_rules; /* not empty while a line waits to be reported */
    bool count_lines;
    size_t counted;
    int64_t line_feeds; /* in the stream before counted */
};

struct sieve *sieve_new(struct triggers *triggers, struct sieve_reader reader, bool count_lines)
{
    struct sieve *sieve = g_new(struct sieve, 1);
    *sieve = (struct sieve){.triggers = triggers,
                            .reader = reader,
                            .buffer = g_string_new(NULL),
                            .line_rules = g_array_new(FALSE, FALSE, sizeof(unsigned)),
                            .count_lines = count_lines};
    return sieve;
}

void sieve_free(struct sieve *sieve)
{
    g_string_free(sieve->buffer, TRUE);
    g_array_unref(sieve->line_rules);
    g_free(sieve);
}

static int64_t line_number(struct sieve *sieve, size_t at)
{
    if (!sieve->count_lines)
        return 0;
    for (; sieve->counted < at; sieve->counted++)
        sieve->line_feeds += sieve->buffer->str[sieve->counted] == '\n';
    return sieve->line_feeds + 1;
}

static void report_line(struct sieve *sieve)
{
    if (!sieve->line_rules->len)
        return;
    size_t from = sieve->line_start - MIN(sieve->line_start, SIEVE_BEHIND_BYTES);
    size_t to = MIN(sieve->buffer->len, sieve->line_end + SIEVE_AHEAD_BYTES);
    struct hit hit = {
        .around = {sieve->buffer->str + from, to - from, sieve->offset + (int64_t)from},
        .start = sieve->line_start - from,
        .end = sieve->line_end - from,
        .number = line_number(sieve, sieve->line_start),
        .rules = sieve->line_rules,
    };
    sieve->reader.hit(sieve->reader.data, &hit);
    g_array_set_size(sieve->line_rules, 0);
}

/* The end of the line that holds at, or a cut in it if it is too long. */
static size_t end_of_line(const GString *buffer, size_t at)
{
    size_t reach = MIN(buffer->len - at, SIEVE_MAX_LINE_BYTES / 2);
    const char *feed = memchr(buffer->str + at, '\n', reach);
    return feed ? (size_t)(feed - buffer->str) : at + reach;
}

static void begin_line(struct sieve *sieve, size_t at)
{
    const char *text = sieve->buffer->str;
    size_t reach = MIN(at, SIEVE_MAX_LINE_BYTES / 2);
    const char *feed = memrchr(text + at - reach, '\n', reach);
    sieve->line_start = feed ? (size_t)(feed + 1 - text) : at - reach;
    sieve->line_end = end_of_line(sieve->buffer, at);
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
    struct sieve *sieve = data;
    size_t last = sieve->origin + end - 1;
    if ((sieve->reader.spent && sieve->reader.spent[rule]) || last < sieve->sifted)
        return;
    if (last > sieve->line_end)
        report_line(sieve);
    if (!sieve->line_rules->len)
        begin_line(sieve, last);
    add_rule(sieve->line_rules, rule);
}

static void sift(struct sieve *sieve, size_t end)
{
    if (sieve->offset == 0 && sieve->reader.head)
        sieve->reader.head(
            sieve->reader.data,
            &(struct stretch){sieve->buffer->str, MIN(sieve->buffer->len, SIEVE_BEHIND_BYTES)});
    sieve->origin = sieve->sifted - MIN(sieve->sifted, TRIGGER_MAX_BYTES);
    triggers_search(sieve->triggers, sieve->buffer->str + sieve->origin, end - sieve->origin, on_trigger,
                    sieve);
    report_line(sieve);
    sieve->sifted = end;
}

static void make_room(struct sieve *sieve)
{
    sift(sieve, end_of_line(sieve->buffer, BUFFER_BYTES - SIEVE_AHEAD_BYTES - SIEVE_MAX_LINE_BYTES));
    size_t dropped = sieve->sifted - SIEVE_BEHIND_BYTES;
    line_number(sieve, dropped);
    g_string_erase(sieve->buffer, 0, (gssize)dropped);
    sieve->offset += (int64_t)dropped;
    sieve->sifted -= dropped;
    sieve->counted -= MIN(sieve->counted, dropped);
}

void sieve_feed(struct sieve *sieve, const char *text, size_t size)
{
    while (size) {
        size_t taken = MIN(size, BUFFER_BYTES - sieve->buffer->len);
        g_string_append_len(sieve->buffer, text, (gssize)taken);
        text += taken;
        size -= taken;
        if (sieve->buffer->len == BUFFER_BYTES)
            make_room(sieve);
    }
}

void sieve_finish(struct sieve *sieve)
{
    sift(sieve, sieve->buffer->len);
}
