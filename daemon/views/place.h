/* A part of a cluster's failures, by where and when they were: the table `place_tallies`. */
#pragma once

#include "daemon/common/store/db.h"

/* Borrows everything. NULL or 0 is anywhere, or at any time. Failures count from the start of since's day. */
struct place {
    const char *arch, *branch;
    int64_t since;
};

enum place_measure { PLACE_IMPACT, PLACE_FAILURES, PLACE_LAST_SEEN };

bool place_is_narrow(const struct place *place);
/* Whether a row's platform has that arch. Every row has the arch NULL. */
bool place_has_arch(const json_t *row, const char *arch);
/* For id_value(): the measure of each signature that has failed there. Free with g_bytes_unref(). */
GBytes *place_measure(struct db *db, const struct place *place, enum place_measure measure);
/* Replaces the counts in a cluster's summary, and its trend, with those of the place. */
void place_narrow_counts(json_t *summary, struct db *db, const struct place *place);
/* The branches on which something has failed, the latest first. project may be NULL. */
json_t *place_branches(struct db *db, const char *project);
