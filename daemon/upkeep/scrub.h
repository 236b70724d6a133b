/* Removes secrets from what an earlier release stored, once. A migration asks for it through the table `scrubbing`.
 * Each step can be done again, so an interruption loses nothing. */
#pragma once

#include "daemon/common/app/app.h"

/* Waits if another process is doing the same. */
int scrub_if_due(struct app *app, struct error *err);
