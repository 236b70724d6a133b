/* What a tracker knows of how an issue was closed. */
#pragma once

#include "daemon/triage/tracker.h"

struct closing {
    char *by;         /* the login of who closed it; or NULL */
    char *commit;     /* the one that closed it, or that merged the pull request that did; or NULL */
    int64_t original; /* the number of the issue that it duplicates; or 0 */
};

/* issue is closed, and comes from tracker_read(). *out needs clearing even after an error. */
int closing_read(struct closing *out, struct tracker *tracker, const json_t *issue, struct error *err);
void closing_clear(struct closing *closing);
