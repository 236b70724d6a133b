/* Reads a stack trace, to find the frame that tells one bug from another. */
#pragma once

#include "core/signature/block.h"

struct telling_frame {
    char *name;      /* NULL if there are no frames. Free with g_free(). */
    char *statement; /* its source text, or NULL. Free with g_free(). */
    bool nameless;   /* name is only a module or a file */
    bool skipped;    /* all frames are ones that any bug could have, and this is the first */
};

/* Reads the frames in that part of the block, and adds their source files to files, the innermost first. */
struct telling_frame stack_read(json_t *files, struct match *match, const struct stack_grammar *grammar,
                                struct block *block, size_t start, size_t end);
/* Adds path to files, unless it is there or there are enough. */
void stack_add_file(json_t *files, const char *path);
