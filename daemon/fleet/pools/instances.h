/* A pool's instances: the workers that it has started. This is the only writer of `pools` and `pool_workers`.
 *
 *   starting -> expected -> working -> stopping -> (forgotten)
 *
 * A row is stored before the start command runs and removed after the stop command has, so a killed daemon
 * leaves no worker that the next does not know. `expected` follows a start command that has returned; any
 * state can lead to `stopping`, in which the token is no longer valid. */
#pragma once

#include "daemon/common/config/pool.h"
#include "daemon/common/store/db.h"

enum instance_state { INSTANCE_STARTING, INSTANCE_EXPECTED, INSTANCE_WORKING, INSTANCE_STOPPING };

struct instance {
    const char *name; /* of the worker */
    enum instance_state state;
    bool foreground; /* it has no stop command, and lives as long as its start command */
    bool arrived;    /* it has asked for a job */
    bool present;    /* it is in the fleet now */
    bool due;        /* it should have arrived by now; or, while stopping, the next attempt may begin */
    bool wanted;     /* its pool and platform are still configured */
};

/* Stores what the pools, of struct pool, can start. One whose settings are unchanged keeps its failures. */
void instances_publish_pools(struct db *db, const GArray *pools);
void instances_withdraw_pools(struct db *db);

/* Read the rows with instances_next(). */
struct db_result *instances_list(struct db *db);
bool instances_next(struct instance *out, struct db_result *rows);

/* Gives the worker's token; free it with g_free(). */
char *instance_add(struct db *db, const char *worker, const struct pool *pool, const char *platform,
                   const json_t *variables);
void instance_expect(struct db *db, const char *worker);
/* A worker that has arrived starts working, unless it cannot serve what it was started for. */
void instance_admit(struct db *db, const char *worker);
/* With a problem, its pool backs off. */
void instance_retire(struct db *db, const char *worker, const char *problem);
/* Forgets the worker; or, given the problem with its stop command, has that tried again a few times. */
void instance_stopped(struct db *db, const char *worker, const char *problem);
