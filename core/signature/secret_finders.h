/* The parts of redact.h. Each finder marks spans of the original text, so their order does not matter. Each looks a
 * bounded way past a candidate that it may still reject. */
#pragma once

#include <string.h>

#include "core/signature/redact.h"

#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"
#define ALNUM UPPER "abcdefghijklmnopqrstuvwxyz" DIGITS
#define BASE64URL ALNUM "-_"

enum { MAX_NAME_BYTES = 80, MAX_LOOKAHEAD_BYTES = 256 };

/* Credentials that their own form gives away. */
void find_shaped_secrets(GArray *secrets, const char *text);
/* NAME=value, in any syntax. */
void find_assigned_secrets(GArray *secrets, const char *text);
/* The values of a command's options. */
void find_secret_arguments(GArray *secrets, const char *text);

enum secrecy {
    PUBLIC,
    SECRET_IF_RANDOM,
    SECRET_IF_LITERAL,   /* as the next, but a plain word after a space is not */
    SECRET_UNLESS_PLAIN, /* a small number, a path or the start of a sentence is not */
    SECRET,
    SECRET_LINE,
    SECRET_LINE_IF_PAIRS,
};

/* What a name says of its value. An option's name includes its dashes. */
enum secrecy secrecy_of(struct span name, bool in_query);

struct value {
    struct span span;  /* at most MAX_LOOKAHEAD_BYTES of it */
    struct span quote; /* empty if it has none */
    const char *stops; /* the characters that end it if it has no quote */
};

/* The length of the quotation mark at that place, however it is escaped; or 0. */
size_t quote_size(const char *at);
struct value value_at(const char *start, const char *stops);
/* Marks all of the value if it is secret, and returns where to search on. A loose one is set off by a space, as the
 * rest of a sentence or of a line of source code would be too. */
const char *mark_value(GArray *secrets, struct value value, enum secrecy secrecy, bool loose);
/* Unlike a word, a number, an address or an expression. */
bool looks_random(struct span value);
/* Such as a port or a count. */
bool is_small_number(struct span value);

static inline void mark(GArray *secrets, const char *start, const char *end)
{
    struct span span = {start, end};
    if (start < end)
        g_array_append_val(secrets, span);
}

static inline bool is_quoted(const struct value *value)
{
    return value->quote.end > value->quote.start;
}

static inline bool is_one_of(char c, const char *set)
{
    return c && strchr(set, c);
}

static inline bool is_name_char(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '-';
}

static inline bool span_has(struct span span, gboolean (*is_wanted)(gunichar))
{
    while (span.start < span.end && !is_wanted((guchar)*span.start))
        span.start++;
    return span.start < span.end;
}

/* Whether it is one of the words, which spaces divide, in any case. */
bool span_is_any(struct span span, const char *words);
