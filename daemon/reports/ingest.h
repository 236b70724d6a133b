/* From a log or result file to stored failures. */
#pragma once

#include <stdio.h>

#include "daemon/app.h"

/* Borrows everything. Only project is required. */
struct origin {
    const char *project, *file, *commit, *branch, *job, *run, *url;
    const char *platform; /* in any spelling; an arch alone leaves the OS to the log */
    const char *test;     /* whose output the file is */
    int64_t attempt;
    int64_t ran_at; /* 0 for now */
    bool failed;    /* the job is known to have failed */
    bool pull_request, backfill;
};

/* The report is on disk when this returns. *reply is what `heisen ingest --json` prints for it. */
int ingest_report(json_t **reply, struct app *app, const struct origin *origin, FILE *input,
                  struct error *err);
/* The same reply again, with today's clusters; NULL if there is no such report. */
json_t *ingest_reply(struct db *db, int64_t report_id);
/* Whether branch matches one of the project's globs. */
bool project_has_branch(const json_t *project, const char *branch);
