/* Runs the operator's commands to start workers while jobs wait, and to clear up after them. */
#pragma once

#include "daemon/common/app/app.h"

struct pools;

/* url is where the daemon listens. */
int pools_start(struct pools **out, struct app *app, const char *url, struct error *err);
/* Foreground workers end here. The others stay for the next daemon, or until they are idle. */
void pools_stop(struct pools *pools);
