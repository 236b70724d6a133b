#include "core/signature/strip.h"

#include <string.h>

enum { ESCAPE = 0x1b, MAX_PREFIXES = 8 };

/* The length of the terminal control sequence that text starts with. */
static size_t control_length(const char *text, size_t size)
{
    size_t i = 2;
    if (size <= i)
        return size;
    if (text[1] == '[') {
        while (i < size && text[i] >= ' ' && text[i] < '@')
            i++;
    } else if (text[1] == ']' || text[1] == '_') {
        while (i < size && text[i] != '\a' && !(text[i - 1] == ESCAPE && text[i] == '\\'))
            i++;
    } else if (text[1] != '(') {
        return i;
    }
    return MIN(i + 1, size);
}

/* Most lines hold only printable ASCII, which needs no cleaning. This looks at eight bytes at a time. */
static bool is_printable_ascii(const char *text, size_t size)
{
    const uint64_t ones = UINT64_MAX / 0xff;
    uint64_t word, outside = 0;
    for (; size >= sizeof word; text += sizeof word, size -= sizeof word) {
        memcpy(&word, text, sizeof word);
        outside |= word | (word - ' ' * ones);
    }
    while (size--)
        outside |= (guchar)text[size] | (guchar)(text[size] - ' ');
    return !(outside & 0x80 * ones);
}

/* A carriage return within the text becomes a line feed, and a no-break space a space. Free with g_free(). */
static char *without_controls(const char *raw, size_t size)
{
    if (is_printable_ascii(raw, size))
        return g_strndup(raw, size);
    char *text = g_malloc0(size + 1), *end = text;
    for (size_t i = 0; i < size; i++) {
        if (raw[i] == '\xa0' && end > text && end[-1] == '\xc2')
            end[-1] = ' ';
        else if ((unsigned char)raw[i] >= ' ' || raw[i] == '\t')
            *end++ = raw[i];
        else if (raw[i] == ESCAPE)
            i += control_length(raw + i, size - i) - 1;
        else if (raw[i] == '\n' || (raw[i] == '\r' && (i + 1 == size || raw[i + 1] != '\n')))
            *end++ = '\n';
    }
    while (end > text && end[-1] == '\n')
        end--;
    *end = '\0';
    return text;
}

/* Windows paths and character literals hold \n too, but not before a space, a capital or another escape. */
static bool has_escaped_line_ends(const char *text)
{
    for (const char *p = text; (p = strchr(p, '\\')) && p[1]; p += 2)
        if (p[1] == 'n' &&
            (p[2] == ' ' || g_ascii_isupper(p[2]) || (p[2] == '\\' && p[3] && strchr("nrt", p[3]))))
            return true;
    return false;
}

/* Works in place. A doubled backslash stays doubled, so that stripping twice changes nothing more. */
static void unescape(char *text)
{
    bool windows = strstr(text, "\\r\\n");
    if (!windows && !has_escaped_line_ends(text))
        return;
    char *out = text;
    for (const char *in = text; *in; in++) {
        if (*in != '\\' || !in[1]) {
            *out++ = *in;
        } else if (strncmp(in, "\\r\\n", 4) == 0) {
            *out++ = '\n';
            in += 3;
        } else if (in[1] == '"' || (in[1] == 'n' && !windows) ||
                   (in[1] == 't' && (!windows || (out > text && out[-1] == '\n')))) {
            in++;
            *out++ = *in == 'n' ? '\n' : *in == 't' ? '\t' : *in;
        } else {
            *out++ = *in++;
            *out++ = *in;
        }
    }
    *out = '\0';
}

/* What a JSON record such as Docker's carries, or NULL if text is not one. Free with g_free(). */
static char *unwrap(struct match *match, const struct rules *rules, const char *text)
{
    struct group quoted;
    if (*text != '{' || !pattern_matches(match, rules->wrapper, text) || !match_group(&quoted, match, "text"))
        return NULL;
    json_t *string = json_loadb(text + quoted.start, quoted.end - quoted.start, JSON_DECODE_ANY, NULL);
    char *inner = json_is_string(string)
                      ? without_controls(json_string_value(string), json_string_length(string))
                      : NULL;
    json_decref(string);
    return inner;
}

const char *strip_prefixes(unsigned *stream, struct match *match, const struct rules *rules, const char *text)
{
    for (int i = 0; i < MAX_PREFIXES && pattern_matches(match, rules->prefix, text) && match->end; i++) {
        struct group name;
        if (match_group(&name, match, "stream"))
            for (size_t at = name.start; at < name.end; at++)
                *stream = *stream * 31 + (unsigned char)text[at];
        text += match->end;
    }
    return text;
}

static struct line *line_new(const char *text, unsigned stream)
{
    size_t size = strnlen(text, LINE_MAX_BYTES);
    char *mended = is_printable_ascii(text, size) || g_utf8_validate_len(text, size, NULL)
                       ? NULL
                       : g_utf8_make_valid(text, (gssize)size);
    if (mended) {
        const char *end;
        g_utf8_validate_len(mended, strnlen(mended, LINE_MAX_BYTES), &end);
        text = mended;
        size = end - mended;
    }
    while (size && g_ascii_isspace(text[size - 1]))
        size--;
    struct line *line = g_malloc(sizeof *line + size + 1);
    *line = (struct line){.stream = stream};
    memcpy(line->text, text, size);
    line->text[size] = '\0';
    g_free(mended);
    return line;
}

void strip_line(GPtrArray *lines, struct match *match, const struct rules *rules, const char *raw,
                size_t size)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    char *plain = without_controls(raw, size);
    char *text = g_str_has_prefix(plain, byte_order_mark) ? plain + strlen(byte_order_mark) : plain;
    unsigned outer_stream = 0;
    char *inner =
        strstr(text, "{\"") ? unwrap(match, rules, strip_prefixes(&outer_stream, match, rules, text)) : NULL;
    if (inner)
        text = inner;
    unescape(text);
    for (char *part; (part = strsep(&text, "\n"));) {
        unsigned stream = inner ? outer_stream : 0;
        const char *bare = strip_prefixes(&stream, match, rules, part);
        g_ptr_array_add(lines, line_new(bare, stream));
    }
    g_free(inner);
    g_free(plain);
}
