#include "core/issue/markdown.h"

#include <stdbool.h>
#include <string.h>

#define BREAK "\u200B"

enum { MAX_URL_BYTES = 1000, MAX_TILDES = 60, LEAST_FENCE = 3 };

static bool is_hidden(gunichar c)
{
    GUnicodeType type = g_unichar_type(c);
    return type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT || type == G_UNICODE_LINE_SEPARATOR ||
           type == G_UNICODE_PARAGRAPH_SEPARATOR;
}

/* Valid UTF-8, trimmed, with nothing invisible but the characters in kept. Free with g_free(). */
static char *visible(const char *text, const char *kept)
{
    char *valid = g_utf8_make_valid(text, -1);
    GString *shown = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at))
        if (!is_hidden(g_utf8_get_char(at)) || strchr(kept, *at))
            g_string_append_len(shown, at, g_utf8_next_char(at) - at);
        else if (g_ascii_isspace(*at) && !g_str_has_prefix(at, "\r\n"))
            g_string_append_c(shown, strchr(kept, '\n') ? '\n' : ' ');
    g_free(valid);
    return g_strchomp(g_string_free(shown, FALSE));
}

static char *one_line(const char *text, long max_chars)
{
    char *line = g_strchug(visible(text, ""));
    if (g_utf8_strlen(line, -1) <= max_chars)
        return line;
    *g_utf8_offset_to_pointer(line, max_chars - 1) = '\0';
    char *cut = g_strconcat(line, "…", NULL);
    g_free(line);
    return cut;
}

/* heisen's markers are comments, and .NET's tools look for a rule after any three backticks: so neither gets
 * through, even inside code. The result is the longest run of tildes. */
static size_t defuse(GString *out, const char *text, size_t max_backticks)
{
    size_t run = 0, longest = 0;
    for (const char *at = text; *at; at++) {
        run = at > text && *at == at[-1] ? run + 1 : 1;
        if ((*at == '`' && run > max_backticks) || (*at == '~' && run > MAX_TILDES)) {
            g_string_append(out, BREAK);
            run = 1;
        }
        g_string_append_c(out, *at);
        if (g_str_has_prefix(at, "<!--"))
            g_string_append(out, BREAK);
        if (*at == '~')
            longest = MAX(longest, run);
    }
    return longest;
}

void markdown_span(GString *out, const char *text)
{
    char *line = one_line(text, MARKDOWN_MAX_SPAN_CHARS);
    bool has_backtick = strchr(line, '`');
    g_string_append(out, has_backtick ? "`` " : "`");
    defuse(out, *line ? line : " ", 1);
    g_string_append(out, has_backtick ? " ``" : "`");
    g_free(line);
}

static char *both_ends(const char *text)
{
    char *whole = visible(text, "\n\t");
    long length = g_utf8_strlen(whole, -1), tail = MARKDOWN_MAX_BLOCK_CHARS / 4;
    if (length <= MARKDOWN_MAX_BLOCK_CHARS)
        return whole;
    const char *end = g_utf8_offset_to_pointer(whole, length - tail);
    *g_utf8_offset_to_pointer(whole, MARKDOWN_MAX_BLOCK_CHARS - tail) = '\0';
    char *cut = g_strconcat(whole, "\n[…]\n", end, NULL);
    g_free(whole);
    return cut;
}

void markdown_block(GString *out, const char *language, const char *text)
{
    char *shown = both_ends(text);
    GString *inside = g_string_new(NULL);
    size_t tildes = defuse(inside, shown, LEAST_FENCE - 1);
    char *fence = g_strnfill(MAX(tildes + 1, LEAST_FENCE), '~');
    g_string_append_printf(out, "%s%s\n%s\n%s\n", fence, language, inside->str, fence);
    g_free(fence);
    g_string_free(inside, TRUE);
    g_free(shown);
}

void markdown_link(GString *out, const char *text, const char *url)
{
    if (!url || strlen(url) > MAX_URL_BYTES ||
        !(g_str_has_prefix(url, "https://") || g_str_has_prefix(url, "http://"))) {
        markdown_span(out, text);
        return;
    }
    g_string_append_c(out, '[');
    markdown_span(out, text);
    g_string_append(out, "](");
    g_string_append_uri_escaped(out, url, ":/?#&=+,;%", FALSE);
    g_string_append_c(out, ')');
}

char *markdown_title(const char *text)
{
    char *line = one_line(text, MARKDOWN_MAX_TITLE_CHARS);
    GString *title = g_string_new(NULL);
    for (const char *at = line; *at; at++) {
        g_string_append_c(title, *at);
        if ((*at == '@' && g_ascii_isalnum(at[1])) || ((*at == '#' || *at == '!') && g_ascii_isdigit(at[1])))
            g_string_append(title, BREAK);
    }
    g_free(line);
    return g_string_free(title, FALSE);
}
