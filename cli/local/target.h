/* Which failure a local hunt is for: a cluster's, a log's, one that prints some text, or whichever comes
 * first. */
#pragma once

#include "cli/options/command.h"
#include "daemon/hunts/spec.h"

struct target {
    char *project;
    json_t *cluster; /* as the API shows it, if the user named one */
    struct latest_failure {
        const char *test, *job, *commit;
        json_t *stress;
    } latest; /* of that cluster */
    GPtrArray
        *failures;   /* struct failure: the hunted one is the first of these that is seen; empty for any */
    const char *key; /* from --signature, or NULL; borrowed */
};

/* cluster_id may be NULL. */
int target_read(struct target *out, struct cli *cli, const char *cluster_id, struct error *err);
void target_clear(struct target *target);
/* Puts what the failures tell into the spec, which borrows from target. Returns the hunted cluster if it is already certain, or NULL;
 * free it with g_free(). */
char *target_store(const struct target *target, struct db *db, int64_t project_id, struct hunt_spec *spec);
