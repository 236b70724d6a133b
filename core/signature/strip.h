/* Turns a line of a CI log back into what the program printed: no colour, CI prefixes, quoting or escapes. */
#pragma once

#include "core/signature/ruleset.h"

enum { LINE_MAX_BYTES = 4000 };

struct line {
    int64_t position; /* orders the lines of a stream */
    int distance;     /* in raw lines, from the one that the reader began at */
    unsigned stream;  /* equal for lines that one process wrote; 0 if the log does not say */
    unsigned owner;   /* equal for the lines of one test; 0 until the general reader has found the tests */
    char text[];      /* valid UTF-8, with its indentation but no trailing space */
};

/* Adds at least one struct line to lines, and more if raw holds escaped line ends. Free them with g_free(). */
void strip_line(GPtrArray *lines, struct match *match, const struct rules *rules, const char *raw,
                size_t size);
/* What follows the known prefixes that text starts with. The process that they name is hashed into *stream. */
const char *strip_prefixes(unsigned *stream, struct match *match, const struct rules *rules,
                           const char *text);
