#include "core/issue/log_lines.h"

#include "core/report/decoder.h"
#include "core/report/text.h"
#include "core/report/unpacker.h"

enum { MAX_LINES = 100000, MAX_LINE_BYTES = 1 << 20, MARKUP_HEAD_BYTES = 64 };

struct line_reader {
    struct file_stream file;
    log_line_visitor *visit;
    void *context;
};

static bool is_markup(const struct chunk *head)
{
    char *start = g_strndup(head->bytes, MIN(head->size, MARKUP_HEAD_BYTES));
    bool markup = g_regex_match_simple("^(\xef\xbb\xbf)?\\s*<[?!A-Za-z]", start, G_REGEX_RAW, 0);
    g_free(start);
    return markup;
}

static int split_lines(const struct line_reader *reader, struct chunk *chunk, struct error *err)
{
    GString *line = g_string_new(NULL);
    int64_t number = 0;
    char previous = '\0';
    int rc = 0;
    for (; rc == 0 && chunk->size > 0 && number < MAX_LINES; rc = chunk_next(chunk, err))
        for (size_t i = 0; i < chunk->size && number < MAX_LINES; previous = chunk->bytes[i++]) {
            char c = chunk->bytes[i];
            if (c == '\r' || (c == '\n' && previous != '\r')) {
                reader->visit(reader->context, number++, line->str, line->len);
                line->len = 0;
            } else if (c != '\n' && line->len < MAX_LINE_BYTES) {
                g_string_append_c(line, c);
            }
        }
    if (line->len > 0)
        reader->visit(reader->context, number, line->str, line->len);
    g_string_free(line, TRUE);
    return rc;
}

static int read_any(const struct line_reader *reader, struct stream *stream, bool decoded, struct error *err);

static int read_members(const struct line_reader *reader, struct chunk *head, struct error *err)
{
    struct unpacker unpacker;
    int64_t expanded_bytes = 0;
    int rc = unpacker_open(&unpacker, head, &reader->file, &expanded_bytes, err);
    while (rc == 0 && (rc = unpacker_next(&unpacker, err)) > 0)
        rc = read_any(reader, &unpacker.member, false, err);
    unpacker_close(&unpacker);
    return rc;
}

static int read_any(const struct line_reader *reader, struct stream *stream, bool decoded, struct error *err)
{
    struct chunk head = {stream, g_malloc(STREAM_CHUNK_BYTES)};
    struct stream *decoder = NULL;
    int rc = chunk_next(&head, err);
    if (rc == 0 && !decoded && packing_of(&head))
        rc = read_members(reader, &head, err);
    else if (rc == 0 && !decoded && (decoder = decoder_new(&head)))
        rc = read_any(reader, decoder, true, err);
    else if (rc == 0 && !text_is_binary(&head) && !is_markup(&head))
        rc = split_lines(reader, &head, err);
    if (decoder)
        decoder_free(decoder);
    g_free(head.bytes);
    return rc;
}

int log_lines_read(FILE *input, log_line_visitor *visit, void *context, struct error *err)
{
    struct line_reader reader = {.visit = visit, .context = context};
    file_stream_init(&reader.file, input);
    int rc = read_any(&reader, &reader.file.stream, false, err);
    file_stream_clear(&reader.file);
    return rc;
}
