/* The parameters that say where a file comes from. */
#pragma once

#include "daemon/intake/reports/ingest.h"
#include "daemon/serve/api/request.h"

#define ORIGIN_QUERY \
    "project file commit branch job run attempt arch platform url test ran_at failed pull_request backfill upload"

/* The origin borrows from the request. */
int origin_read(struct report_origin *origin, const struct request *request, struct error *err);
/* A parameter that names a branch, without any refs/heads/; or NULL. */
const char *origin_branch(const struct request *request, const char *name);
