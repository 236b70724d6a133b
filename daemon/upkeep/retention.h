/* Keeps the database from growing without end. Counts and rates live in roll-ups, which stay for every
 * test that has ever failed. docs/operations.md says what else stays. */
#pragma once

#include <stdatomic.h>

#include "daemon/common/app/app.h"

/* Prunes all that is due, taking turns with other writers. What stopping leaves is done another time. */
int retention_apply(struct app *app, const atomic_bool *stopping, struct error *err);
