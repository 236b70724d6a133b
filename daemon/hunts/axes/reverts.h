/* Finds where a commit's change was undone. It reads the files and not the messages, so it also finds a revert that was
 * made by hand, in part, or within a larger commit. */
#pragma once

#include "daemon/hunts/axes/history.h"

/* A revert that runs have borne out, and that is therefore an old end of its hunt. It borrows its text. */
struct revert {
    const char *landed, *undone; /* the commit that made the change, and the one that undid it */
    bool dismissed;              /* later runs did not bear it out after all */
    int64_t last_job;            /* the hunt's jobs up to this one were made for an axis with other numbers */
};

json_t *revert_encode(const struct revert *revert);
struct revert revert_decode(const json_t *object);
/* history_load(), from the reverts on. A branch that has a change but not its revert is left out, since it would behave
 * as the new end does. */
int reverts_load_history(struct history *out, git_repository *repo, const json_t *reverts, const json_t *old,
                         bool old_first, const char *newest, struct error *err);
/* Whether the commit has one of the changes that were undone. */
bool reverts_account_for(const json_t *reverts, git_repository *repo, const char *commit);
/* The few commits (int32_t) between this one and the new end that undo most of it, the likeliest first. */
GArray *reverts_find(git_repository *repo, const struct history *history, int32_t commit);
