/* Runs that the scheduler puts before the planner's own step, when it knows something of the repository that may change
 * the answer. Those that return a bool are stages (inquiry.h), which overrule the step if they have something to ask. */
#pragma once

#include "core/plan/inquiry.h"

/* The variant that the search uses, before any minimising. */
struct plan_variant detour_variant(const struct plan_belief *belief);
/* Asks for about enough runs to see a failure of that rate, perhaps on a clean build. With the budget spent, it takes back any blame instead. */
bool detour_ask(const struct inquiry *inquiry, int32_t commit, const struct plan_variant *variant,
                double rate, bool clean);

/* The commit that the search names or is about to, or PLAN_NONE. */
int32_t detour_suspect(const struct inquiry *inquiry);
/* Finds whether a commit that seems to undo the suspect's change also undoes its effect. belief is that of the step at which it became the suspect, since these very runs upset the search. */
bool detour_try_revert(bool *undoes, const struct inquiry *inquiry, const struct plan_belief *belief,
                       int32_t revert);

/* In a search for a fix, a branch that does not contain commit 0 may never have had the bug, and would pass for its fix.
 * So the planner runs it only once the boundary at which it forked has failed, and has been made a child of commit 0. */

/* Gives that parent to the boundaries that have hit. True if any lacked it. */
bool detour_link_forks(struct plan_commit *commits, const struct plan_evidence *evidence);
/* Runs the fork of the branches that probably hold the fix. If the new end rests on no fork that fails, it ends the hunt
 * and sets *parted. */
bool detour_try_forks(bool *parted, const struct inquiry *inquiry);
