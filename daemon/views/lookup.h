/* Finds the clusters of a text that someone has pasted: a log, a cluster's evidence, or a part of either. */
#pragma once

#include "daemon/intake/reports/intake.h"

/* Longer text is no cluster's evidence, however it was indented. */
enum { LOOKUP_MAX_EVIDENCE_BYTES = 4 * FAILURE_MAX_EXCERPT_BYTES };

/* The reply of POST /search. intake is the text as a report. text is NULL if it is too long to be evidence, and
 * project for all projects. */
json_t *lookup_view(struct db *db, const char *project, const struct intake *intake, const char *text);
/* The ids of the signatures whose evidence holds the text. */
json_t *lookup_quotation(struct db *db, const char *text);
