/* The planner's probes as they are stored. Indexes mean nothing outside one planner, so scenarios and hosts
 * are stored by name, and the point is stored as the job_setup that its axis makes of it. */
#pragma once

#include "core/profile/profile.h"

json_t *variant_to_json(const struct plan_variant *variant, const struct profile *profile);
/* host may be NULL. */
json_t *probe_to_json(const struct plan_probe *probe, const struct profile *profile, const char *host);
/* Fills all but the commit and the host, and borrows from stored. False if the profile has no such scenario. */
bool probe_from_json(struct plan_probe *out, const json_t *stored, const struct profile *profile,
                     struct pause_pool *pool);
