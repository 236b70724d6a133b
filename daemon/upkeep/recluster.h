/* Reads stored evidence again under today's rules.
 *
 * A signature's failures are grouped by the keys that they now get. The group with the old key, or else the largest,
 * stays in the signature, so its cluster's id, issue, hunts and decisions stay too. The other groups leave for
 * clusters of their own. Signatures that now have the same key are joined, and their clusters merged under the older
 * id. */
#pragma once

#include "daemon/common/app/app.h"

/* Does the signatures after *cursor for a few seconds, and sets it to where to go on, or to 0 at the end.
 * *changes is [{kind: "renamed" | "split" | "merged", cluster, into, signature, failures}]. project may be NULL. */
int recluster(json_t **changes, int64_t *cursor, struct app *app, const char *project, struct error *err);

/* How many signatures are worth sharing a transaction. */
enum { RECLUSTER_BATCH = 500 };

struct recluster_run {
    struct app *app;
    /* Nobody asked for it, so a failure keeps its signature where the rules at hand read it less well. */
    bool cautious;
    const atomic_bool *stopping;
    json_t *changes; /* gains what recluster() lists; or NULL */
    size_t done;     /* how many ids the last call got through */
};

/* Does signatures from the start of ids in one transaction: as many as a moment allows, and at least one unless it
 * is stopped. */
int recluster_some(struct recluster_run *run, const json_t *ids, struct error *err);
