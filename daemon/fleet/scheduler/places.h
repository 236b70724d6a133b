/* Where a hunt's jobs pause and explore, in the source of the commit that each one runs. */
#pragma once

#include "daemon/fleet/scheduler/search.h"

/* Pauses, as they are at another commit. */
struct carried {
    const struct pause_set *pauses;
    bool some_gone; /* the nearest line stands in for those, if there is one */
};

/* The variant's pauses, or else those that the spec gives. The search owns the result. */
const struct carried *places_carry(const struct search *search, int32_t point,
                                   const struct plan_variant *variant);
/* axis_setup(), with the pauses carried to the point. */
struct job_setup places_setup(const struct search *search, int32_t point, const struct plan_variant *variant);
/* If the test's host asks for exploring, gives it a seed and says where to begin. */
void places_guide(json_t *host, struct db *db, const struct search *search, const struct hunt *hunt,
                  const struct plan_probe *probe);

GHashTable *places_cache_new(void);
