/* What differs between CI services: how to list runs, and where a run's logs and results are. */
#pragma once

#include "base/record.h"
#include "daemon/common/remote/remote.h"

struct source;
struct import;

/* A finished run, as it waits in the queue. Its text is borrowed. */
struct polled_run {
    const char *key; /* unique within the source */
    int64_t version; /* rises when it is run again */
    int64_t finished_at;
    const char *pipeline;                   /* its name, the same for every branch */
    const char *id, *commit, *branch, *url; /* as reports have them; commit, branch and url may be NULL */
    bool pull_request;

    /* These are stored only if the adapter's run_fields name them. */
    bool passed;          /* nothing in it failed, in any attempt */
    bool failed;          /* it must hold a failure */
    bool has_tests;       /* the service has test results for it */
    bool has_parts;       /* each of which has a log of its own */
    const char *location; /* how the service's API refers to it */
};

/* The finished runs of a span of time. An adapter fills it with listing_add(). */
struct run_listing {
    struct source *source;
    int64_t from, to;
    json_t *runs;   /* encoded for storage */
    int64_t cut_at; /* if not 0, the listing stopped here on its way back from `to` */
};

struct adapter {
    enum remote_auth auth;
    const char *const *headers;
    const char *const *app_needs; /* the permissions that a GitHub App needs */
    const char *file_type;        /* what to ask for in a download, or NULL */
    int64_t lookback_s;           /* how long after the time that it is listed by a run can still change */
    const struct field *run_fields;
    int (*list)(struct run_listing *listing, struct error *err);
    /* Called again after an error or a rerun. The import then leaves out the files that it has stored already. */
    int (*read)(struct import *import, struct error *err);
};

extern const struct adapter adapter_github, adapter_azure, adapter_jenkins;
