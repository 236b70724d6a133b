/* One step of an axis can move a repository by many commits: a submodule, or the branch that a merge brings in. A leg
 * is the search among those, with everything else held still. */
#pragma once

#include "core/plan/axis.h"
#include "daemon/hunts/axes/commits.h"

/* Borrows from its JSON. */
struct leg {
    const char *path;      /* of what moves; "" for the project's own repository */
    const char *old, *new; /* its ends */
    const char *commit;    /* with pins: where the rest stays */
    json_t *pins;
    bool is_submodule;
};

struct leg leg_decode(const json_t *object);
/* The legs between two points, in the order to try them. Each repository comes twice, with the rest at the newer point
 * and then at the older, since its commits may build with only one. */
json_t *inside_list_legs(const struct axis *axis, uint64_t older, uint64_t newer);
int inside_open(struct axis **out, const struct leg *leg, struct app *app, const struct config *config,
                const struct hunt *hunt, struct hunt_spec *spec, const atomic_bool *cancel,
                struct error *err);
