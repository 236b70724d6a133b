/* Checks each of the planner's steps against what it cannot see: the words of the failures, and the commits' changes. */
#pragma once

#include "daemon/fleet/scheduler/search.h"

struct review;

/* Borrows search, which must be open. */
struct review *review_new(struct search *search);
/* Accepts NULL. */
void review_free(struct review *review);
/* Call it after evidence_gather(), in the same transaction. */
void review_gather(struct review *review, struct db *db, const struct hunt *hunt);
/* planner_step(), unless something must be settled first. After a discovery the step is to wait. */
void review_step(struct plan_step *out, struct review *review, const struct plan_evidence *evidence);
/* Adds any warning to the belief of a hunt that goes on. */
void review_warn(json_t *belief, const struct review *review);
/* Adds the reverts to the belief, which is about to be stored, and joins a rename. True if the last step made a
 * discovery, so that the hunt must be planned again. */
bool review_store(json_t *belief, struct review *review, struct db *db);
/* Whether the old end has moved, so that the search must be opened again. */
bool review_moved_end(const struct review *review);
/* Puts its remarks on the verdict before note, which it takes. Both may be NULL. Free with g_free(). */
char *review_remarks(const struct review *review, struct db *db, const struct plan_belief *belief,
                     char *note);
