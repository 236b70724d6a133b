/* The axis of a repository's commits between a hunt's ends. A working tree is its case with one point. */
#pragma once

#include <stdatomic.h>

#include "core/plan/axis.h"
#include "daemon/common/app/app.h"
#include "daemon/hunts/axes/history.h"
#include "daemon/hunts/hunts.h"
#include "daemon/hunts/spec.h"

/* Opens the repository, turns the spec's ends into full ids, and stores it. For the fleet this fetches, and the error is
 * ERR_TRANSIENT if that fails. *out is NULL for a working tree. */
int commit_axis_pin(git_repository **out, struct app *app, const struct config *config,
                    const struct hunt *hunt, struct hunt_spec *spec, const atomic_bool *cancel,
                    struct error *err);
/* Does that first. reverts lists struct revert (reverts.h). */
int commit_axis_open(struct axis **out, struct app *app, const struct config *config, const struct hunt *hunt,
                     struct hunt_spec *spec, const json_t *reverts, const atomic_bool *cancel,
                     struct error *err);
/* Both are NULL for a working tree, or another kind of axis. */
git_repository *commit_axis_repository(const struct axis *axis);
const struct history *commit_axis_history(const struct axis *axis);
