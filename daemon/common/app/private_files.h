/* The daemon's files that no build or test may read: its database, configuration, keys and tokens. */
#pragma once

#include "daemon/common/app/app.h"

/* The file that lists them for workers on this machine, one on a line. Free with g_free(). */
char *private_files_list(const struct app *app);
int private_files_write(const struct app *app, const struct config *config, struct error *err);
