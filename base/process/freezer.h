/* Freezes all of a command's processes in bursts, as a busy or migrating machine does. It belongs to the supervisor.
 *
 * Threads are stopped with ptrace. SIGSTOP would wake their parents and run their SIGCONT handlers, and a cgroup
 * needs rights that CI seldom gives. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct freezer {
    GRand *random; /* NULL if it never freezes */
    uint32_t mark;
    double longest_s;
    double due_s; /* of the command's running time */
    double frozen_s;
    bool has_frozen;
    int refusal; /* the errno of a living thread that could not be stopped */
};

/* The seed gives the times and lengths of the freezes; 0 is for none. mark is as for kill_tree(). */
struct freezer freezer_start(uint32_t seed, uint32_t mark);
/* Gives the errno if freezes were due and none could be made, or else 0. */
int freezer_stop(struct freezer *freezer);
/* How much longer the command may run before the next freeze. */
double freezer_seconds_left(const struct freezer *freezer, double ran_s);
/* Makes a freeze if one is due, and gives its length. It ends early if interrupt becomes readable. The threads stay
 * stopped until the caller has waited for them and called freezer_thaw(). */
double freezer_freeze(struct freezer *freezer, double ran_s, int interrupt);
/* Takes what waitpid() gave. True if it was a frozen thread, which now runs on. */
bool freezer_thaw(const struct freezer *freezer, pid_t thread, int status);
