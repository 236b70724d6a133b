#pragma once

#include "base/api_client.h"
#include "daemon/common/app/app.h"
#include "daemon/serve/api/request.h"

/* Finds the route for the request's method and path, and adds the path's :names to its params. */
int dispatch_find(const struct route **out, struct request *request, struct error *err);
/* Checks the caller's role and the parameters, and calls the handler inside the transaction that it asks for. */
int dispatch_call(json_t **reply, const struct route *route, struct request *request, struct error *err);

/* The API without HTTP: the same handlers, called on the caller's thread.
 * Whoever can open the database is its admin. With a local_hunt, a worker using the client serves that hunt
 * alone. */
struct api_client *embedded_client_new(struct app *app, int64_t local_hunt);
