#include "core/suggest.h"

#include <glib.h>
#include <string.h>

enum { MAX_WORD = 48 };

/* Edits from a to b, where swapping neighbours counts as one. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t cost[MAX_WORD + 1][MAX_WORD + 1] = {0};
    for (size_t i = 0; i <= a_length; i++)
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            cost[i][j] =
                MIN(cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]), MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    return cost[a_length][b_length];
}

const char *suggest_closest(const char *word, const char *const *choices)
{
    size_t length = strnlen(word, MAX_WORD);
    size_t best = length / 3 + 2;
    const char *closest = NULL;
    for (; *choices; choices++) {
        size_t distance = edit_distance(word, length, *choices, strnlen(*choices, MAX_WORD));
        if (distance < best && distance < length) {
            best = distance;
            closest = *choices;
        }
    }
    return closest;
}
