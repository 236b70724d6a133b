/* What a hunt stores and says about the tests that run beside the hunted one. */
#pragma once

#include "daemon/fleet/scheduler/search.h"

/* Keeps the first listing that a job of the hunt brings, which is a struct job_listing. */
void polluters_store_listing(struct db *db, int64_t hunt_id, const json_t *listed);
/* What the planner knows of it. This also brings search->spec up to date. */
struct plan_tests polluters_read_listing(struct search *search, struct db *db);
/* The other tests that the best variant runs, if they were narrowed down; or NULL. */
json_t *polluters_of(const struct search *search, const struct plan_belief *belief);
/* For the hunt's note, or NULL. Free with g_free(). */
char *polluters_remark(const struct search *search, const struct plan_belief *belief);
