/* Puts what the planner believes into the form that is stored and shown, with names in place of indexes. */
#pragma once

#include "daemon/fleet/scheduler/search.h"

/* A final belief also lists every remaining point, and has the recipe. */
json_t *belief_to_json(const struct search *search, const struct plan_belief *belief, bool final);
/* A finished hunt's note: what people must know to read its verdict rightly. NULL if there is nothing to say.
 * Free with g_free(). */
char *belief_remarks(struct db *db, const struct search *search, const struct plan_belief *belief,
                     bool local);
