/* Requests that bring a file: the parameters that say where it comes from, and the file itself. */
#pragma once

#include "daemon/intake/reports/ingest.h"
#include "daemon/serve/api/request.h"

#define ORIGIN_QUERY \
    "project file commit branch job run attempt arch platform url test with stress ran_at failed pull_request backfill upload"

/* The origin borrows from the request. */
int origin_read(struct report_origin *origin, const struct request *request, struct error *err);
/* A parameter that names a branch, without any refs/heads/; or NULL. */
const char *origin_branch(const struct request *request, const char *name);

typedef int body_reader(json_t **reply, struct request *request, FILE *file, struct error *err);
/* Calls reader with the request's body, or with the upload that its `upload` parameter names. An upload is removed
 * afterwards, unless the call may be worth repeating. */
int body_read(json_t **reply, struct request *request, body_reader *reader, struct error *err);
