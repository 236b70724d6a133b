#include "daemon/intake/check/target.h"

#include "base/branches.h"

/* *are_guesses: they are only the usual names of one branch. */
static json_t *project_branches(bool *are_guesses, const struct project *project, const char *default_branch)
{
    json_t *usual = json_pack("[s,s]", "main", "master"),
           *configured = project ? (json_t *)project->branches : NULL;
    *are_guesses = !configured || json_equal(configured, usual);
    if (*are_guesses && (!default_branch || json_has_text(usual, default_branch)))
        return usual;
    json_decref(usual);
    return *are_guesses ? json_pack("[s]", default_branch) : json_incref(configured);
}

struct target_branches target_branches_choose(const struct project *project,
                                              const struct report_origin *origin, struct branch_hints hints)
{
    bool are_guesses;
    json_t *branches = project_branches(&are_guesses, project, hints.default_branch);
    const char *own = origin->pull_request ? NULL : origin->branch;
    const char *one = hints.chosen                             ? hints.chosen
                      : branches_include(branches, hints.base) ? hints.base
                      : branches_include(branches, own)        ? own
                                                               : NULL;
    bool is_all = !one || (are_guesses ? branches_include(branches, one)
                                       : json_array_size(branches) == 1 && json_has_text(branches, one));
    struct target_branches target = {
        .globs = one ? json_pack("[s]", one) : json_incref(branches),
        .is_own = one && g_strcmp0(one, own) == 0,
        .takes_unnamed = !one && !origin->branch,
        .is_first = is_all || branch_matches(json_string_value(json_array_get(branches, 0)), one),
        .is_all = is_all,
    };
    json_decref(branches);
    return target;
}

void target_branches_clear(struct target_branches *target)
{
    json_decref(target->globs);
}
