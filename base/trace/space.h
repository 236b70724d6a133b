/* The memory of a traced process: where its images are, and the breakpoints in them.
 * Functions that return false could not read or write it. */
#pragma once

#include "base/trace/choice/breakpoints.h"

struct mapping {
    uint64_t start, inode;            /* as /proc lists it */
    const struct breakpoint_set *set; /* NULL if it has no breakpoints */
    uint64_t code;                    /* the address of its image's code */
    uint64_t spare;                   /* room for one instruction beside that code, or 0 */
};

struct space {
    int memory; /* -1 until it is needed */
    GArray *mappings;
    bool is_abandoned; /* its breakpoints are gone for good */
};

/* A copy of parent's, or an empty one. */
struct space space_new(const struct space *parent);
void space_clear(struct space *space);

/* Sets the breakpoints in what has been mapped since the last call. thread is any of the process. */
bool space_update(struct space *space, pid_t thread, struct breakpoints *breakpoints);
/* Removes them all. */
bool space_abandon(struct space *space, pid_t thread);

/* A breakpoint in a process. */
struct spot {
    struct mapping mapping;
    const struct breakpoint *breakpoint; /* NULL if we never had one there */
};

struct spot space_find(const struct space *space, uint64_t address);
bool space_remove(struct space *space, pid_t thread, const struct spot *spot);
/* Readies a thread that is at a breakpoint to pass it. */
enum step_start space_begin_step(struct step *step, struct space *space, pid_t thread,
                                 const struct spot *spot);
