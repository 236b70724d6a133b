#pragma once

#include "daemon/serve/api/request.h"

/* Finds the route for the request's method and path, and adds the path's :names to its params. */
int dispatch_find(const struct route **out, struct request *request, struct error *err);
/* Checks the caller's role and the parameters, and calls the handler inside the transaction that it asks for. */
int dispatch_call(json_t **reply, const struct route *route, struct request *request, struct error *err);
