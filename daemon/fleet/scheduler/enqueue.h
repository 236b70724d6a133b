/* Turns the planner's probes into queued jobs, and decides which hosts may take them. */
#pragma once

#include "daemon/fleet/scheduler/search.h"
#include "daemon/hunts/jobs.h"
#include "daemon/hunts/recipe.h"

/* What a worker needs to run the hunt's test. Borrows from the hunt. */
struct job_needs needs_to_run(const struct hunt *hunt);
/* What a worker needs to make the build outputs of a hunt that has them. */
struct job_needs needs_to_build(const struct hunt *hunt);
/* With a commit, this identifies the recipe's build. Free with g_free(). */
char *build_key_of(const struct hunt *hunt, const struct hunt_spec *spec, const struct recipe *recipe);

void enqueue_probe(struct db *db, const struct search *search, const struct hunt *hunt,
                   const struct plan_probe *probe);
/* Queues the builds that the hunt's jobs wait for, unless another job is making them. */
void enqueue_builds(struct db *db, const struct hunt *hunt);
