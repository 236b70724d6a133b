/* The workers that are there, and which jobs they fit.
 *
 * A worker's offer: {platforms: [{name, emulated}], labels, can_build, project (null for all), local_hunt}.
 * A job's needs:    {platform, emulated (null for either), labels, builds, project, local_hunt}, and at most one
 *                   of `host`, where it must run, and `other_than`, where it must not. */
#pragma once

#include "daemon/common/store/db.h"

/* Of the worker w. */
#define FLEET_BUSY_SLOTS \
    "(SELECT count(*) FROM leases l JOIN jobs j ON j.lease = l.secret WHERE l.worker = w.name)"

/* The entry of the offer's platforms that serves the needs, whatever their host; or NULL. */
const json_t *fleet_fit(const json_t *offer, const json_t *needs);

/* {slots, hosts, problem}. The slots are those of the workers that fit, and of those that pools can start. The
 * hosts, the keys of an object, are a few that are sound. The problem, if present, is why a pool starts none. */
json_t *fleet_survey(struct db *db, const json_t *needs);
/* Whether a worker fits, on a host that will do, whose last job for the project met no fault. */
bool fleet_has_sound_worker(struct db *db, const json_t *needs);
/* A host with a free slot that has the build, or NULL. Free with g_free(). */
char *fleet_host_with_build(struct db *db, const char *build_key, const char *commit);

/* Notes that a worker is there. */
void fleet_greet(struct db *db, const char *worker, const char *host, int64_t slots, const json_t *offer);
void fleet_set_builds(struct db *db, const char *worker, const json_t *builds);
/* A worker that met a fault rests from the project's jobs, longer each time, so that it cannot spoil them all. The
 * project may have caused the fault, so others are still served. NULL ends the rest. */
void fleet_note_fault(struct db *db, const char *worker, int64_t project_id, const char *fault);
/* Whether the worker met a fault in its last job for the project, or for any if that is NULL. */
bool fleet_is_at_fault(struct db *db, const char *worker, const char *project);
/* Forgets a worker, and frees its jobs for others. */
void fleet_remove(struct db *db, const char *worker);
/* The workers that have been silent for too long. */
json_t *fleet_silent(struct db *db, int64_t lease_ms);
