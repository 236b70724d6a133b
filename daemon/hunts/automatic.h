#pragma once

#include "daemon/app.h"

/* Starts hunts for the clusters that need one, most frequent first, as far as each project's limit allows. */
int automatic_start_hunts(struct app *app, struct error *err);
