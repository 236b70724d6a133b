#include "core/signature/excerpt.h"

#include <string.h>

#include "core/signature/failure.h"

enum { LINES_AFTER = 2 };

static size_t line_bytes(const struct block *block, unsigned index)
{
    return block_line_end(block, index) + 1 - block_line(block, index)->start;
}

/* Chooses the needed lines, then the others from the start line on, then those that lead up to it. */
static void choose_lines(bool *chosen, const struct block *block, unsigned count, size_t room)
{
    for (unsigned i = 0; i < count; i++)
        if (block_line(block, i)->needed && line_bytes(block, i) <= room) {
            chosen[i] = true;
            room -= line_bytes(block, i);
        }
    for (unsigned step = 0; step < count; step++) {
        unsigned i = block->first + step < count ? block->first + step : count - 1 - step;
        if (chosen[i])
            continue;
        if (line_bytes(block, i) > room)
            break;
        chosen[i] = true;
        room -= line_bytes(block, i);
    }
}

char *excerpt_write(const struct block *block, const char *heading)
{
    GString *excerpt = g_string_new(heading);
    if (heading)
        g_string_append_c(excerpt, '\n');
    unsigned count = MIN(block_last(block, block->delimited) + 1 + (block->delimited ? 0 : LINES_AFTER),
                         block->lines->len);
    bool *chosen = g_new0(bool, count);
    choose_lines(chosen, block, count,
                 FAILURE_MAX_EXCERPT_BYTES - MIN(excerpt->len, FAILURE_MAX_EXCERPT_BYTES));
    for (unsigned i = 0; i < count; i++)
        if (chosen[i])
            g_string_append_len(excerpt, block->text->str + block_line(block, i)->start,
                                (gssize)line_bytes(block, i));
    g_free(chosen);
    return g_string_free(excerpt, FALSE);
}
