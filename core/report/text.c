#include "core/report/text.h"

#include <string.h>

#include "core/report/format.h"

enum {
    HEAD_BYTES = 16 << 10,
    ENDING_BYTES = 32 << 10,
    MAX_LINE_BYTES = 64 << 20,
    MIN_BINARY_BYTES = 4,
    BINARY_ONE_IN = 20
};

static const char byte_order_mark[] = "\xef\xbb\xbf";

/* A run of NULs counts once: truncating a log that is still being written leaves one. */
bool text_is_binary(const struct chunk *head)
{
    size_t seen = 0, odd = 0;
    for (size_t i = 0; i < head->size && seen < HEAD_BYTES; i++) {
        guchar c = head->bytes[i];
        if (c < ' ') {
            if (c == '\0' && i > 0 && head->bytes[i - 1] == '\0')
                continue;
            odd += c != '\033' && (c < '\a' || c > '\r');
        }
        seen++;
    }
    return (odd >= MIN_BINARY_BYTES && odd * BINARY_ONE_IN > seen) || (odd > 0 && odd == seen);
}

size_t text_plain_spaces(char *text, size_t size)
{
    char *end = text + size, *out = memchr(text, '\xc2', size);
    if (!out)
        return size;
    for (char *in = out; in < end;) {
        bool is_space = in + 1 < end && in[1] == '\xa0';
        char *rest = in + 1 + is_space, *next = rest < end ? memchr(rest, '\xc2', end - rest) : NULL;
        *out++ = is_space ? ' ' : '\xc2';
        in = next ? next : end;
        memmove(out, rest, in - rest);
        out += in - rest;
    }
    return out - text;
}

static void *compile_colour(void *unused)
{
    return g_regex_new("\\e\\[[\\d;]*+[mK]", G_REGEX_RAW, 0, NULL);
}

/* Colour, a no-break space from a web page, or the byte-order mark of a file that was appended would each hide what a
 * line begins with. */
static void tidy_text(GString *text)
{
    if (memchr(text->str, '\033', text->len)) {
        static GOnce once = G_ONCE_INIT;
        char *plain =
            g_regex_replace_literal(g_once(&once, compile_colour, NULL), text->str, -1, 0, "", 0, NULL);
        g_string_assign(text, plain ? plain : "");
        g_free(plain);
    }
    if (g_str_has_prefix(text->str, byte_order_mark))
        g_string_erase(text, 0, (gssize)strlen(byte_order_mark));
    g_string_truncate(text, text_plain_spaces(text->str, text->len));
}

/* Elsewhere a lone CR redraws a line. An editor may have added one LF at the end. */
static bool lines_end_in_returns(const char *text, size_t size)
{
    while (size && g_ascii_isspace(text[size - 1]))
        size--;
    return !memchr(text, '\n', size);
}

static const struct format *format_of(const char *text, size_t size)
{
    static const struct format *const formats[] = {&format_xml, &format_go_test, &format_tap, &format_log};
    GString *head = g_string_new_len(text, (gssize)strnlen(text, MIN(size, HEAD_BYTES)));
    if (lines_end_in_returns(text, size))
        g_strdelimit(head->str, "\r", '\n');
    tidy_text(head);
    size_t i = 0;
    while (formats[i]->recognises && !formats[i]->recognises(head->str))
        i++;
    g_string_free(head, TRUE);
    return formats[i];
}

static enum failure_source source_of(const struct format *format, const char *text, size_t size,
                                     const struct scan_context *context)
{
    /* Maven leaves such a text for each class, beside its XML. */
    static const char surefire_heading[] = "\nTest set: ";
    enum { HEADING_BYTES = 100 };
    if (format != &format_log)
        return format == &format_xml ? SOURCE_RESULTS : SOURCE_STREAM;
    bool is_part =
        context->test || memmem(text, MIN(size, HEADING_BYTES), surefire_heading, strlen(surefire_heading));
    return is_part ? SOURCE_PART_LOG : SOURCE_JOB_LOG;
}

struct feeder {
    const struct format *format;
    void *reader;
    struct report *report;
    bool returns_end_lines;
    GString *line;     /* for a format that takes lines */
    size_t line_bytes; /* roughly, since the last line ended */
};

static void end_line(struct feeder *feeder)
{
    GString *line = feeder->line;
    while (line->len > 0 && line->str[line->len - 1] == '\r')
        line->len--;
    for (char *nul = line->str; (nul = memchr(nul, '\0', line->str + line->len - nul));)
        *nul = ' ';
    tidy_text(line);
    g_string_append_c(line, '\n');
    feeder->format->feed_line(feeder->reader, line->str, line->len);
    g_string_truncate(line, 0);
}

static void feed_lines(struct feeder *feeder, const char *text, size_t size)
{
    const char *end = text + size;
    for (const char *newline; (newline = memchr(text, '\n', end - text)); text = newline + 1) {
        g_string_append_len(feeder->line, text, newline - text);
        end_line(feeder);
    }
    g_string_append_len(feeder->line, text, end - text);
}

static int feed(struct feeder *feeder, char *text, size_t size, bool is_last, struct error *err)
{
    for (char *at = text; feeder->returns_end_lines && (at = memchr(at, '\r', text + size - at));)
        *at = '\n';
    /* The scanner looks for its triggers in the raw text. */
    if (feeder->format == &format_log)
        size = text_plain_spaces(text, size);
    if (feeder->format == &format_log && is_last) {
        size_t kept = MIN(size, ENDING_BYTES);
        g_free(feeder->report->ending);
        feeder->report->ending = g_strndup(text + size - kept, kept);
    }
    /* A progress bar can redraw one line for hours. */
    bool ends_line = memchr(text, '\n', size) || (feeder->format->feed && memchr(text, '\r', size));
    feeder->line_bytes = ends_line || feeder->format->allows_long_lines ? 0 : feeder->line_bytes + size;
    if (feeder->line_bytes > MAX_LINE_BYTES)
        return error_set(err, ERR_TOO_LARGE, "a line is longer than %d MiB", MAX_LINE_BYTES >> 20);
    if (feeder->format->feed)
        feeder->format->feed(feeder->reader, text, size);
    else
        feed_lines(feeder, text, size);
    return 0;
}

int text_read(struct collector *collector, struct chunk *head, struct error *err)
{
    size_t mark = strlen(byte_order_mark);
    size_t skipped = head->size >= mark && memcmp(head->bytes, byte_order_mark, mark) == 0 ? mark : 0;
    const struct format *format = format_of(head->bytes + skipped, head->size - skipped);
    collector->source = source_of(format, head->bytes, head->size, &collector->context);
    collector->report.sources |= collector->source;
    struct feeder feeder = {format, format->open(collector), &collector->report,
                            format->feed_line && lines_end_in_returns(head->bytes, head->size),
                            g_string_new(NULL)};
    int rc = 0;
    for (; rc == 0 && head->size > 0 && !collector->error.code; skipped = 0)
        rc = feed(&feeder, head->bytes + skipped, head->size - skipped, head->size < STREAM_CHUNK_BYTES,
                  err) < 0
                 ? -1
                 : chunk_next(head, err);
    if (rc == 0 && !collector->error.code) {
        if (feeder.line->len > 0)
            end_line(&feeder);
        format->finish(feeder.reader);
    }
    format->close(feeder.reader);
    g_string_free(feeder.line, TRUE);
    if (rc == 0 && collector->error.code) {
        *err = collector->error;
        return -1;
    }
    return rc;
}
