/* The planner's probes as they are stored. Indexes mean nothing outside one planner, so scenarios and hosts
 * go by name, and the commit is a column of its own. */
#pragma once

#include "base/json.h"
#include "core/plan/plan.h"

json_t *variant_to_json(const struct plan_variant *variant, const json_t *profile);
/* host may be NULL. */
json_t *probe_to_json(const struct plan_probe *probe, const json_t *profile, const char *host);
/* Fills all but the commit and the host. False if the profile has no such scenario. */
bool probe_from_json(struct plan_probe *out, const json_t *stored, const json_t *profile);
