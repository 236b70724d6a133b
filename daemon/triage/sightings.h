/* Pieces of SQL about the failures of the cluster ?1. ?2 is the project's branch globs, or NULL for any. */
#pragma once

/* Not those of local hunts, which are a user's own. Go on with " AND". */
#define SIGHTINGS                                                                                    \
    " FROM signatures s JOIN failures f ON f.signature_id = s.id"                                    \
    " LEFT JOIN reports r ON r.id = f.report_id LEFT JOIN observations o ON o.id = f.observation_id" \
    " LEFT JOIN hunts h ON h.id = o.hunt_id WHERE s.cluster_id = ?1 AND h.origin IS NOT 'local'"

#define SIGHTING_ON_BRANCH                                                    \
    "(r.id IS NULL OR NOT r.pull_request AND (r.branch IS NULL OR ?2 IS NULL" \
    " OR EXISTS (SELECT 1 FROM json_each(?2) WHERE branch_matches(value, r.branch))))"

/* Found by CI or a nightly run, and not by hunting for it. */
#define SIGHTING_UNSOUGHT "(r.id IS NOT NULL OR h.origin = 'nightly')"
