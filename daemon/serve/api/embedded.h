/* The API without HTTP: the same handlers, called on the caller's thread. */
#pragma once

#include "base/api_client.h"
#include "daemon/common/app/app.h"

/* Whoever can open the database is its admin. With a local_hunt, a worker using the client serves that hunt
 * alone. */
struct api_client *embedded_client_new(struct app *app, int64_t local_hunt);
