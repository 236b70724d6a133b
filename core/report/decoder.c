#include "core/report/decoder.h"

#include <errno.h>
#include <stdbool.h>
#include <string.h>

enum { MAX_DECLARATION_BYTES = 256 };

struct decoder {
    struct stream stream;
    struct chunk *source;
    GIConv converter;
    size_t unit_bytes;
    GString *input, *output;
    size_t given; /* of output */
};

/* A byte-order mark outweighs an XML declaration, which redirection and re-saving leave stale. */
static char *encoding_of(const struct chunk *head)
{
    if (head->size >= 2 &&
        (memcmp(head->bytes, "\xff\xfe", 2) == 0 || memcmp(head->bytes, "\xfe\xff", 2) == 0))
        return g_strdup("UTF-16");
    if (head->size == 0 || head->bytes[0] != '<')
        return NULL;
    char *start = g_strndup(head->bytes, MIN(head->size, MAX_DECLARATION_BYTES));
    char **parts = g_regex_split_simple(
        "^<\\?xml[^>]* encoding=[\"'](?!(?i)utf|ucs|unicode|us-ascii)([\\w-]+)", start, G_REGEX_RAW, 0);
    char *encoding = parts[0] ? g_strdup(parts[1]) : NULL;
    g_strfreev(parts);
    g_free(start);
    return encoding;
}

static void convert(struct decoder *decoder)
{
    char *next = decoder->input->str;
    size_t left = decoder->input->len;
    for (int cause = 0; left > 0 && cause != EINVAL;) { /* EINVAL: the rest of a character is still to come */
        char piece[4096], *end = piece;
        size_t room = sizeof piece;
        cause = g_iconv(decoder->converter, &next, &left, &end, &room) == (size_t)-1 ? errno : 0;
        g_string_append_len(decoder->output, piece, end - piece);
        if (cause && cause != EINVAL && cause != E2BIG) {
            size_t skipped = MIN(left, decoder->unit_bytes);
            g_string_append(decoder->output, "\uFFFD");
            next += skipped;
            left -= skipped;
        }
    }
    g_string_erase(decoder->input, 0, next - decoder->input->str);
}

static ssize_t read_decoded(struct stream *stream, char *buffer, size_t size, struct error *err)
{
    struct decoder *decoder = (struct decoder *)stream;
    while (decoder->given == decoder->output->len && decoder->source->size > 0) {
        g_string_append_len(decoder->input, decoder->source->bytes, decoder->source->size);
        g_string_truncate(decoder->output, decoder->given = 0);
        convert(decoder);
        if (chunk_next(decoder->source, err) < 0)
            return -1;
    }
    size_t count = MIN(size, decoder->output->len - decoder->given);
    memcpy(buffer, decoder->output->str + decoder->given, count);
    decoder->given += count;
    return (ssize_t)count;
}

struct stream *decoder_new(struct chunk *head)
{
    char *encoding = encoding_of(head);
    GIConv converter = encoding ? g_iconv_open("UTF-8", encoding) : (GIConv)-1;
    size_t unit_bytes = g_strcmp0(encoding, "UTF-16") == 0 ? 2 : 1;
    g_free(encoding);
    if (converter == (GIConv)-1)
        return NULL;
    struct decoder *decoder = g_new(struct decoder, 1);
    *decoder =
        (struct decoder){{read_decoded}, head, converter, unit_bytes, g_string_new(NULL), g_string_new(NULL)};
    return &decoder->stream;
}

void decoder_free(struct stream *stream)
{
    struct decoder *decoder = (struct decoder *)stream;
    g_iconv_close(decoder->converter);
    g_string_free(decoder->input, TRUE);
    g_string_free(decoder->output, TRUE);
    g_free(decoder);
}
