/* Keeps the database from growing without end. docs/operations.md says what stays. */
#pragma once

#include <stdatomic.h>

#include "daemon/common/app/app.h"

/* Prunes all that is due, taking turns with other writers. What stopping leaves is done another time. */
int retention_apply(struct app *app, const atomic_bool *stopping, struct error *err);
