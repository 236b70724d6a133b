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
/* Does one signature, and appends to changes. */
int recluster_signature(json_t *changes, struct app *app, const struct rules *rules, int64_t id,
                        struct error *err);
