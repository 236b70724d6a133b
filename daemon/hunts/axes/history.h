/* The commits that a hunt searches, numbered as the planner wants them: parents before children. */
#pragma once

#include "core/plan/plan.h"
#include "daemon/common/git/repo.h"

/* A longer range is refused; with no old end, this is how far back a hunt can walk. */
enum { HISTORY_MAX_COMMITS = 250000 };

struct history {
    struct plan_commit *commits;
    char **ids; /* one NULL for a working tree */
    int32_t count;
    GHashTable *positions; /* from id to index + 1 */
    int32_t *parents;      /* what the commits' parents point into */
};

/* The ancestors of newest that none of the ids in old reaches, after the boundary commits that they rest on. With
 * old_first, the first of old is commit 0, even if newest does not descend from it. */
int history_load(struct history *out, git_repository *repo, const json_t *old, bool old_first,
                 const char *newest, struct error *err);
/* Leaves out the commits that are marked, and the links to them. */
void history_drop(struct history *history, const bool *marked);
/* Just these, each as the next one's parent. A working tree is one NULL. */
void history_of_line(struct history *out, const char *const *ids, int32_t count, bool starts_at_boundary);
void history_clear(struct history *history);
/* PLAN_NONE if the commit is not there. */
int32_t history_index(const struct history *history, const char *id);
