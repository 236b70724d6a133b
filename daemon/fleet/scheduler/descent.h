/* A hunt that has blamed a step of its axis goes on inside it (daemon/hunts/axes/inside.h). The first answer waits in the
 * hunt's spec, and the hunt ends with both. */
#pragma once

#include "daemon/fleet/scheduler/search.h"
#include "daemon/hunts/axes/inside.h"

/* How a search ended. Borrows everything. */
struct ending {
    enum plan_verdict verdict;
    double confidence;
    bool only_in_parallel;
    const char *note;
    json_t *belief;
};

/* The leg that a hunt is on, and the last job before it. False if it is on its first axis. */
bool descent_leg(struct leg *leg, int64_t *after_job, const struct hunt_spec *spec);
/* Ends the hunt, or moves it to its next leg. True if it goes on, so that its search must be opened again. */
bool descent_conclude(struct db *db, const struct search *search, const struct plan_belief *belief,
                      struct ending ending);
/* Likewise, for a leg whose axis cannot be opened. False if the hunt is on none. */
bool descent_skip(struct db *db, int64_t hunt_id, const char *why);
