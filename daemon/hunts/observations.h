/* What finished jobs measured, and the dumps and result files that are kept from their failed runs. */
#pragma once

#include "core/plan/plan.h"
#include "daemon/common/store/db.h"

/* By enum plan_status. */
extern const char *const observation_status_names[];

/* Borrows everything. */
struct observation {
    int64_t job_id; /* its row gives the hunt, the commit, the probe and the stress */
    const char *worker, *host;
    int64_t concurrency;
    enum plan_status status;
    const char *message;
    int64_t runs, passes;
    int64_t matches; /* failed runs with the text that the hunt looks for; -1 if it looks for a cluster */
    double run_seconds, setup_seconds;
    bool built;
    bool clean;            /* its hunt made the build, from clean */
    bool refused;          /* the runtime refused a stress setting */
    const json_t *held;    /* of struct job_pause: those of the first failed run; or NULL */
    const char *unreached; /* the place of a given pause that held no thread in any run */
    int64_t overdue;       /* runs that only missed the test's own deadline, for being held */
};

int64_t observation_add(struct db *db, const struct observation *observation);
/* Moves observations to another digest of commands, so that later hunts do not reuse them. */
void observations_retire(struct db *db, const char *commands, const char *retired);
/* Deletes those of the hunt's observations in which the test did not run. */
void observations_delete_untested(struct db *db, int64_t hunt_id);
void observations_delete_all(struct db *db, int64_t hunt_id);

/* size is that of the content before it was packed. */
void run_file_add(struct db *db, int64_t observation_id, const char *name, GBytes *packed, int64_t size);
void run_file_replace(struct db *db, int64_t id, GBytes *packed, int64_t size);
void run_file_delete(struct db *db, int64_t id);
