/* A report that has been read, with what its origin and the configuration add. Nothing is stored yet. */
#pragma once

#include "base/platform.h"
#include "core/report/report.h"
#include "daemon/common/app/app.h"

/* Borrows everything. Only project is required. */
struct report_origin {
    const char *project, *file, *commit, *branch, *job, *run, *url;
    const char *platform; /* in any spelling; an arch alone leaves the OS to the log */
    const char *test;     /* whose output the file is */
    const char *with;     /* versions, as NAME=VALUE with commas between them */
    const char *stress;   /* settings with spaces between them, which replace those that the file shows */
    int64_t attempt;
    int64_t ran_at; /* 0 for now */
    bool failed;    /* the job is known to have failed */
    bool pull_request, backfill;
    /* The ids of the job's other reports, if the caller knows them better than the fields above tell; or NULL. */
    const json_t *job_reports;
};

struct intake {
    const struct report_origin *origin;
    struct config *config;
    const struct rules *rules;     /* the configuration lends them */
    const struct project *project; /* its configuration, or NULL */
    struct platform given;         /* arch is NULL if none was given */
    bool os_given;
    struct scan_context context;
    struct report report;
};

/* Leaves the report empty. */
int intake_init(struct intake *out, struct app *app, const struct report_origin *origin, struct error *err);
int intake_read(struct intake *out, struct app *app, const struct report_origin *origin, FILE *input,
                bool count_lines, struct error *err);
void intake_clear(struct intake *intake);
/* Of a failure or, for NULL, of the report: a rule knows best, then the uploader, then the log. NULL if the arch is
 * unknown. Free with g_free(). */
char *intake_platform(struct platform *chosen, const struct intake *intake, const struct failure *failure);
