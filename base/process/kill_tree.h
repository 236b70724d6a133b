/* Finds and kills every process that descends from a marked one, however it detached.
 *
 * The mark is a random value of RLIMIT_LOCKS, which Linux does not enforce. Unlike a process group or a
 * variable it survives setsid and "env -i", and unlike a subreaper it works under qemu-user and outlives its
 * owner. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

uint32_t kill_tree_new_mark(void);
void kill_tree_mark_self(uint32_t mark);
/* Their ids, as pid_t in rising order, without the caller's. */
GArray *kill_tree_members(uint32_t mark);
/* Returns when they are gone. with_children also kills and reaps every child of the caller. */
void kill_tree(uint32_t mark, bool with_children);
