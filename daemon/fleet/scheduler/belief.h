#pragma once

#include "daemon/fleet/scheduler/search.h"

/* A planner's belief as it is stored and shown, with names in place of indexes. A final one also lists every
 * remaining commit, and has the recipe. */
json_t *belief_to_json(const struct search *search, const struct plan_belief *belief, bool final);
