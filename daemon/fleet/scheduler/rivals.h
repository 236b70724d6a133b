/* Follows the hunted failure through a refactoring. A rival is another signature that could be the same failure in other
 * words. It is joined to the hunted cluster if it takes over at one commit, whose change accounts for the new words. */
#pragma once

#include "core/plan/inquiry.h"
#include "daemon/fleet/scheduler/forms.h"

struct rivals;

struct rivals *rivals_new(void);
void rivals_free(struct rivals *rivals);
/* Takes in the forms that are new. started_over is what forms_update() gave. */
void rivals_update(struct rivals *rivals, const struct forms *forms, struct db *db, bool started_over);
/* A stage. It is not over while a rival may be a rename, nor when one is: it then asks for nothing. */
bool rivals_settle(struct rivals *rivals, const struct forms *forms, const struct search *search,
                   const struct inquiry *inquiry);
/* Whether the last step left that form undecided. */
bool rivals_is_open(const struct rivals *rivals, const struct form *form);
bool rivals_found_rename(const struct rivals *rivals);
/* Merges the clusters of the rename that the last step found. */
void rivals_join(struct rivals *rivals, const struct search *search, struct db *db);
/* Tells of a form that was not joined, although it stops or starts where the hunted one does. NULL or free with
 * g_free(). */
char *rivals_remark(const struct rivals *rivals, const struct search *search);
