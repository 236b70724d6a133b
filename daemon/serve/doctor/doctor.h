/* Checks that heisen can do what its configuration asks. It fetches and reads, but changes nothing else. */
#pragma once

#include "daemon/common/app/app.h"

/* {problems, findings}, as in struct examination. With a project, only what concerns that one. */
int doctor_examine(json_t **out, struct app *app, const char *project, struct error *err);

/* The rest is what the checks share: the project that they look at, and the list of what they find. */

enum finding_level {
    FINDING_OK,
    FINDING_NOTE,    /* may well be meant */
    FINDING_PROBLEM, /* something that heisen was asked to do cannot be done */
};

struct examination {
    struct app *app;
    const struct config *config;
    bool has_daemon;  /* this process or another serves the database */
    const char *name; /* of the project; NULL for what concerns them all */
    const struct project *project;
    const char *subject; /* of the check that is running */
    json_t *needs;       /* of the project's jobs (daemon/hunts/jobs.h), by their text */
    json_t *findings;    /* for display: [{project, subject, level, text, mend}] */
    int problems;        /* how many of them are */
};

/* Returns -1 only if it could not look; what it sees goes in the findings. */
typedef int examination_check(struct examination *exam, struct error *err);

/* mend says what to do about it, and may be NULL. */
void examination_add(struct examination *exam, enum finding_level level, const char *mend, const char *fmt,
                     ...) G_GNUC_PRINTF(4, 5);

/* These look at one project. */
examination_check doctor_check_repository, doctor_check_rules, doctor_check_workers, doctor_check_tracker,
    doctor_check_sources, doctor_check_routing, doctor_check_webhooks;
/* These look for faults in the workers and pools, and for a sandbox on this machine. */
examination_check doctor_check_fleet, doctor_check_sandbox;
