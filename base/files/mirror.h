/* Makes a path a copy of another, and touches only what differs. Links are not followed. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "base/error.h"

struct mirror {
    /* Otherwise files with the same size, mode and date are taken to be equal. */
    bool compares_content;
    const char *spared;        /* the name of entries that are neither copied nor deleted, or NULL */
    const atomic_bool *cancel; /* may be NULL */
};

/* If source does not exist, it deletes copy. Sockets, pipes and devices are not copied. */
int mirror_copy(const struct mirror *mirror, const char *copy, const char *source, struct error *err);
/* Whether mirror_copy() would change anything, going by sizes, modes and dates. */
bool mirror_differs(const struct mirror *mirror, const char *copy, const char *source);
