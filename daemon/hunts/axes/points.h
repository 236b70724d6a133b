/* An axis whose points differ in more than the project's commit: in the commit of a submodule or a companion, or in the
 * value of a variable. */
#pragma once

#include "core/plan/axis.h"
#include "daemon/hunts/axes/history.h"

struct point {
    char *commit; /* the project's; NULL for a working tree */
    json_t *pins; /* as in struct job_setup; NULL for none */
    const char
        *path; /* of the repository that its label is a commit of: "" for the project's, NULL for none */
    git_repository *repo; /* that one */
};

/* Takes the history, whose ids are the labels; an array of struct point, with one for each; and an array of the
 * repositories that they borrow, which may be NULL. */
struct axis *points_axis_new(struct history history, GArray *points, GPtrArray *repos);
/* An empty array for it, that frees each point's commit and pins. */
GArray *points_new(void);
/* NULL for another kind of axis. */
const struct point *points_axis_at(const struct axis *axis, uint64_t point);
/* The values of one variable, oldest first, at one commit. The first is known to pass. */
struct axis *points_axis_of_values(const char *commit, const json_t *pins, const char *variable,
                                   const json_t *values);
