/* The breakpoints that each image gets in a run. A set never changes once it is chosen, so a trap is known to be ours
 * even if its breakpoint has just been removed, or was inherited through fork(). */
#pragma once

#include "base/trace/choice/explorer.h"
#include "base/trace/code/image_cache.h"

struct breakpoint {
    uint32_t offset;
    bool is_probe;
    bool is_load_hook; /* the dynamic linker comes here when it has mapped or unmapped a library */
    pause_set pauses;
};

struct breakpoint_set {
    const struct image *image;
    struct coverage *coverage; /* NULL without probes */
    GArray *all;               /* by offset */
};

/* What a run's breakpoints are chosen from. */
struct breakpoints {
    struct image_cache *images;
    const struct pauses *pauses;
    struct explorer *explorer; /* NULL unless the run explores */
    enum focus focus;
    const char *checkout;
    GPtrArray *sets;  /* NULL at first */
    pause_set placed; /* those whose place the test's own code has */
};

/* False if no image would get any. */
bool breakpoints_are_wanted(const struct breakpoints *breakpoints);
/* For the program or library at path. NULL if it gets none. */
const struct breakpoint_set *breakpoints_for(struct breakpoints *breakpoints, const char *path);
void breakpoints_clear(struct breakpoints *breakpoints);
/* NULL if there is none. */
const struct breakpoint *breakpoint_at(const struct breakpoint_set *set, uint32_t offset);
