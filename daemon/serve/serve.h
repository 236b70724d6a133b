#pragma once

#include "daemon/common/app/app.h"

/* Runs the daemon until SIGTERM or SIGINT; SIGHUP reloads the configuration. address may be NULL. */
int serve(struct app *app, const char *address, struct error *err);
