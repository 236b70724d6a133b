/* The branches whose past a job is judged by. A branch that is not the project's is never one of them, or its second
 * push would excuse its first. */
#pragma once

#include "daemon/intake/reports/intake.h"

/* What a job says of its branches. Any may be NULL. */
struct branch_hints {
    const char *chosen;         /* by a person, and taken as it is */
    const char *base;           /* of the pull request or the merge queue */
    const char *default_branch; /* of the repository */
};

struct target_branches {
    json_t *globs;
    bool is_own;        /* the job tested a commit of that branch itself */
    bool takes_unnamed; /* reports that name no branch count too */
    bool is_first;      /* it includes the branch that a night runs by default */
    bool is_all;        /* it includes all of the project's branches */
};

/* project is its configuration, or NULL. */
struct target_branches target_branches_choose(const struct project *project,
                                              const struct report_origin *origin, struct branch_hints hints);
void target_branches_clear(struct target_branches *target);
