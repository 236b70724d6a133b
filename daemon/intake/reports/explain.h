#pragma once

#include "daemon/intake/reports/intake.h"

/* Reads a file as ingest would, stores nothing, and says how each failure was recognised and which cluster, if any,
 * it would join. */
int explain_report(json_t **reply, struct app *app, const struct report_origin *origin, FILE *input,
                   struct error *err);
