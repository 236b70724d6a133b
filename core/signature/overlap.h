/* How much of one text another holds, whatever their spacing, punctuation, numbers and addresses. */
#pragma once

#include <stdbool.h>

/* The runs of letters and digits in a text, in order, without colour codes. Free with g_strfreev(). */
char **overlap_words(const char *text);
/* Whether a word may differ between two printings of one failure, as numbers, addresses and ids do. */
bool overlap_is_value(const char *word);
/* The share, from 0 to 1, of part's pairs of neighbouring words that whole has too. Values are passed over. */
double overlap_share(const char *part, const char *whole);
/* Whether the two have the same words in the same order, values included, and any at all. */
bool overlap_equal(const char *one, const char *other);
/* Whether whole has all of part's words in a row. Part may begin and end within a word. Values are passed over. */
bool overlap_contains(const char *whole, const char *part);
