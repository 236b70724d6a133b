#include "core/report/xml_repair.h"

#include <string.h>

enum { LOOKAHEAD_BYTES = 16, CONTROL_PICTURES = 0x2400, REPLACEMENT = 0xFFFD };

static const char cdata_opener[] = "<![CDATA[", cdata_closer[] = "]]>";

static bool is_allowed(uint64_t c)
{
    if (c < ' ')
        return c == '\t' || c == '\n' || c == '\r';
    return c <= 0x10FFFF && g_unichar_validate((gunichar)c) && c != 0xFFFE && c != 0xFFFF;
}

gunichar xml_repair_character(uint64_t c)
{
    return is_allowed(c) ? (gunichar)c : c < ' ' ? CONTROL_PICTURES + (gunichar)c : REPLACEMENT;
}

/* The size of the character or character reference at text. */
static size_t read_character(uint64_t *out, const char *text, size_t left)
{
    *out = (guchar)*text;
    if (*out >= 0x80) {
        *out = g_utf8_get_char_validated(text, (gssize)left);
        return *out > 0x10FFFF ? 1 : (size_t)(g_utf8_next_char(text) - text);
    }
    if (text[0] != '&' || text[1] != '#')
        return 1;
    bool hex = text[2] == 'x';
    const char *digits = text + 2 + hex;
    size_t count = strspn(digits, hex ? "0123456789abcdefABCDEF" : "0123456789");
    if (count == 0 || digits[count] != ';')
        return 1;
    *out = g_ascii_strtoull(digits, NULL, hex ? 16 : 10);
    return digits + count + 1 - text;
}

/* The size of the delimiter at text, if it changes the state; otherwise 0. */
static size_t follow_markup(struct xml_repair *state, const char *text)
{
    if (state->closer) {
        size_t size =
            *text == *state->closer && g_str_has_prefix(text, state->closer) ? strlen(state->closer) : 0;
        state->closer = size ? NULL : state->closer;
        return size;
    }
    if (state->in_tag && (*text == '"' || *text == '\'')) {
        state->closer = *text == '"' ? "\"" : "'";
        state->attributes++;
        state->most_attributes = MAX(state->most_attributes, state->attributes);
    } else if (*text == '>') {
        state->in_tag = false;
    } else if (*text != '<') {
        return 0;
    } else if (g_str_has_prefix(text, cdata_opener)) {
        state->closer = cdata_closer;
        return strlen(cdata_opener);
    } else if (g_str_has_prefix(text, "<!--")) {
        state->closer = "-->";
        return strlen("<!--");
    } else {
        state->in_tag = text[1] != '?';
        state->attributes = 0;
    }
    return 1;
}

void xml_repair(GString *output, GString *input, struct xml_repair *state, bool at_end)
{
    const char *at = input->str, *copied = at, *end = at + input->len;
    const char *stop = at_end ? end : end - MIN(input->len, LOOKAHEAD_BYTES);
    while (at < stop) {
        uint64_t c = ' ';
        size_t size = g_ascii_isalnum(*at) || *at == ' ' ? 1 : follow_markup(state, at);
        size = size ? size : read_character(&c, at, end - at);
        if (!is_allowed(c)) {
            g_string_append_len(output, copied, at - copied);
            g_string_append_unichar(output, xml_repair_character(c));
            copied = at + size;
        }
        at += size;
    }
    g_string_append_len(output, copied, at - copied);
    if (state->closer == cdata_closer && !at_end)
        g_string_append(g_string_append(output, cdata_closer), cdata_opener);
    g_string_erase(input, 0, at - input->str);
}
