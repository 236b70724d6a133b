/* The workers that pools have started, in the database.
 *
 *   starting -> expected -> working -> stopping -> (forgotten)
 *
 * A row is stored before the start command runs and removed after the stop command has, so a killed daemon
 * leaves no worker that the next does not know. `expected` follows a start command that has returned; any
 * state can lead to `stopping`, in which the token is no longer valid. */
#pragma once

#include "daemon/common/store/db.h"

/* Stores what the configured pools can start. One whose settings are unchanged keeps its failures. */
void roster_publish(struct db *db, const json_t *pools);

/* place is {name, platform} of the pool. Gives the worker's token; free it with g_free(). */
char *roster_enrol(struct db *db, const char *worker, const json_t *place, const json_t *pool,
                   const json_t *variables);
/* {name, pool, state, foreground, arrived, present, due, wanted} of each. A foreground worker has
 * no stop command; one is wanted while its pool is configured. */
json_t *roster_list(struct db *db);
void roster_expect(struct db *db, const char *worker);
/* A worker that has arrived starts working, unless it cannot serve what it was started for. */
void roster_welcome(struct db *db, const char *worker);
/* With a problem, its pool backs off. */
void roster_retire(struct db *db, const char *worker, const char *problem);
/* Forgets the worker; or, given the problem with its stop command, has that tried again a few times. */
void roster_stopped(struct db *db, const char *worker, const char *problem);
