/* Moves one hunt along: reads what is new, asks the planner, and queues jobs or ends the hunt. */
#pragma once

#include <stdatomic.h>

#include "daemon/common/app/app.h"

struct driver;

struct driver *driver_new(struct app *app, int64_t hunt_id);
void driver_free(struct driver *driver);
/* Cheap when nothing has changed. A hunt that cannot go on is ended here; an error means "try again later". */
int driver_step(struct driver *driver, const atomic_bool *cancel, struct error *err);
