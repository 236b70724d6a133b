/* Files of the source tree that are built into the program. */
#pragma once

#include <stddef.h>

struct asset {
    const char *path; /* from the top of the source tree */
    const char *text; /* followed by a NUL */
    const char *end;
};

/* Sorted by path within a folder, and ended by an entry with none. */
extern const struct asset assets[];

const struct asset *asset_find(const char *path);
/* The first asset after previous (NULL for the start) whose path has the prefix; NULL at the end. */
const struct asset *asset_next(const struct asset *previous, const char *prefix);
