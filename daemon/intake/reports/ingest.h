/* From a log or result file to stored failures. */
#pragma once

#include "daemon/intake/reports/intake.h"

/* The report is on disk when this returns. *reply is what `heisen ingest --json` prints for it. */
int ingest_report(json_t **reply, struct app *app, const struct report_origin *origin, FILE *input,
                  struct error *err);
/* Stores a report that the caller has read already: from the start of input or, if that is NULL, from no text. */
int ingest_parsed(int64_t *report_id, struct app *app, const struct report_origin *origin,
                  const struct report *report, FILE *input, struct error *err);
