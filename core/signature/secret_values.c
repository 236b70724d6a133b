/* Where a value ends, and whether it can be a secret. */
#include <stdint.h>

#include "core/signature/secret_finders.h"

enum { MIN_RANDOM_BYTES = 12, MIN_WORDLESS_BYTES = 32, MAX_ESCAPES = 7, MAX_SMALL_DIGITS = 5 };

bool span_is_any(struct span span, const char *words)
{
    size_t size = span.end - span.start;
    while (*words) {
        size_t length = strchrnul(words, ' ') - words;
        if (length == size && g_ascii_strncasecmp(span.start, words, size) == 0)
            return true;
        words += length + (words[length] == ' ');
    }
    return false;
}

bool looks_random(struct span value)
{
    size_t size = value.end - value.start;
    if (size < MIN_RANDOM_BYTES || g_str_has_prefix(value.start, "0x"))
        return false;
    for (const char *c = value.start; c < value.end; c++)
        if (!g_ascii_isalnum(*c) && !is_one_of(*c, "-_.+/=%~:|"))
            return false;
    return span_has(value, g_unichar_isalpha) &&
           (span_has(value, g_unichar_isdigit) || size >= MIN_WORDLESS_BYTES);
}

bool is_small_number(struct span value)
{
    return value.end - value.start <= MAX_SMALL_DIGITS &&
           value.start + strspn(value.start, DIGITS) >= value.end;
}

/* Base64 can start with a slash too, but seldom goes on with a folder in lower case. */
static bool is_path(struct span value)
{
    const char *slash = value.start + (*value.start == '~' ? 1 : strspn(value.start, "."));
    if (slash >= value.end || *slash != '/')
        return false;
    const char *end = slash + 1;
    while (end < value.end && (g_ascii_islower(*end) || is_one_of(*end, "._-")))
        end++;
    return end == value.end || *end == '/';
}

size_t quote_size(const char *at)
{
    static const char *const entities[] = {"&quot;", "&apos;", "&#34;", "&#39;",
                                           "&#039;", "&#x22;", "&#x27;"};
    size_t escapes = 0;
    while (at[escapes] == '\\' && escapes < MAX_ESCAPES)
        escapes++;
    at += escapes;
    if (*at == '"' || *at == '\'')
        return escapes + 1;
    if (escapes && (g_str_has_prefix(at, "u0022") || g_str_has_prefix(at, "u0027")))
        return escapes + strlen("u0022");
    for (size_t i = 0; *at == '&' && i < G_N_ELEMENTS(entities); i++)
        if (g_str_has_prefix(at, entities[i]))
            return escapes + strlen(entities[i]);
    return 0;
}

static const char *quoted_end(const struct value *value, size_t max_bytes)
{
    static const char shell_quote[] = "'\\''";
    const char *end = value->span.start;
    size_t size = value->quote.end - value->quote.start;
    while (*end && *end != '\n' && (size_t)(end - value->span.start) < max_bytes)
        if (g_str_has_prefix(end, shell_quote))
            end += strlen(shell_quote);
        else if (strncmp(end, value->quote.start, size) == 0)
            break;
        else if (quote_size(end))
            end += quote_size(end) - (size == 1 && *end == '\\' && strspn(end, "\\") % 2 == 0);
        else
            end++;
    return end;
}

static const char *value_end(const struct value *value, size_t max_bytes)
{
    if (is_quoted(value))
        return quoted_end(value, max_bytes);
    const char *end = value->span.start;
    while (*end && !strchr(value->stops, *end) && !quote_size(end) && !g_str_has_prefix(end, "</") &&
           (size_t)(end - value->span.start) < max_bytes)
        end++;
    while (end > value->span.start && is_one_of(end[-1], ",;)]}\\`"))
        end--;
    return end;
}

struct value value_at(const char *start, const char *stops)
{
    /* As in Python's b'x' and the shell's $'x'. */
    start += is_one_of(*start, "bu$") && start[1] == '\'';
    const char *inside = start + quote_size(start);
    struct value value = {{inside}, {start, inside}, stops};
    value.span.end = value_end(&value, MAX_LOOKAHEAD_BYTES);
    return value;
}

static bool is_secret_value(const struct value *value, enum secrecy secrecy, bool loose)
{
    struct span span = value->span;
    if (secrecy == PUBLIC || span.start == span.end ||
        span_is_any(span, "null none nil true false undefined ok failed passed yes no (null"))
        return false;
    if (secrecy < SECRET && (is_small_number(span) || is_path(span)))
        return false;
    if (secrecy == SECRET_IF_RANDOM)
        return looks_random(span);
    if (secrecy == SECRET_LINE_IF_PAIRS)
        return memchr(span.start, '=', span.end - span.start);
    if (is_quoted(value) || !loose)
        return true;
    if (is_one_of(*span.start, "-{[") || memchr(span.start, '(', span.end - span.start))
        return false;
    if (span_has(span, g_unichar_isdigit))
        return secrecy >= SECRET || span_has(span, g_unichar_isalpha) || *span.end != ' ';
    return secrecy >= SECRET ? *span.end != ' ' : secrecy == SECRET_UNLESS_PLAIN && strchr("\r\n", *span.end);
}

const char *mark_value(GArray *secrets, struct value value, enum secrecy secrecy, bool loose)
{
    if (!is_secret_value(&value, secrecy, loose))
        return value.span.start;
    const char *end = value_end(&value, SIZE_MAX);
    mark(secrets, value.span.start, end);
    return end;
}
