/* Stores what a job's runs showed: their failures, which tests passed, and their files. */
#pragma once

#include "daemon/fleet/scheduler/runs.h"
#include "daemon/hunts/hunts.h"

/* A job whose result has come. */
struct leased_job {
    int64_t id;
    bool is_build;
    const char *commit, *build_key;
    int64_t faults; /* in earlier tries */
    const json_t *stress;
    const char *worker, *host;

    /* Of its hunt. */
    int64_t hunt_id, project_id;
    const char *platform;
    enum plan_goal goal;
    enum hunt_origin origin;
    const char *cluster_id;
    json_t *spec;          /* less the source and the profile, which can be large */
    const json_t *runtime; /* from the profile */

    struct db_result *storage; /* owns the text and JSON */
};

/* Also tells a hunt which failure is its own, if it does not know yet. */
void findings_store_failures(struct db *db, const struct leased_job *job, const struct hunt_spec *spec,
                             const struct runs *runs, int64_t observation_id);
/* Stores the dumps and result files of the first failed run, until the hunt has enough. */
void findings_store_files(struct db *db, const struct leased_job *job, const struct job_result *result,
                          int64_t observation_id);
