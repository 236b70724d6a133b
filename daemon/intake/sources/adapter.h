/* What differs between CI services: how to list runs, and where a run's logs and results are. */
#pragma once

#include "daemon/common/remote/remote.h"

struct source;
struct reading;

/* The finished runs of a span of time. Each is an object with:
 *   key                 unique within the source
 *   version             rises when it is run again
 *   finished_at
 *   passed              nothing in it failed, in any attempt
 *   pipeline            its name, the same for every branch
 *   id, commit, branch, url, pull_request    as reports have them
 * and whatever its adapter needs to read it. */
struct listing {
    int64_t from, to;
    json_t *runs;
    int64_t cut_at; /* if not 0, the listing stopped here on its way back from `to` */
};

struct adapter {
    const char *kind; /* as spelled in the configuration */
    enum remote_auth auth;
    const char *const *headers;
    const char *file_type; /* what to ask for in a download, or NULL */
    int64_t lookback_s;    /* how long after the time that it is listed by a run can still change */
    int (*list)(struct listing *listing, struct source *source, struct error *err);
    /* Called again after an error or a rerun, when reading leaves out what it has stored already. */
    int (*read)(struct reading *reading, struct error *err);
};

extern const struct adapter adapter_github, adapter_azure, adapter_jenkins;
