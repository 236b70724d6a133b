/* What retention deletes, in steps that are each short enough to hold the writer for. Counts and rates live
 * in roll-ups, which stay for every test that has ever failed. */
#pragma once

#include "daemon/common/store/db.h"

struct retention_policy {
    int64_t cutoff;   /* what arrived before this time is old */
    int64_t examples; /* old failures that a signature keeps, besides its first */
};

struct prune_stage {
    /* Only reads. */
    bool (*is_due)(struct db *db, const struct retention_policy *policy);
    void (*step)(struct db *db, const struct retention_policy *policy);
};

/* A stage relies on those before it having nothing due. Ended by an entry with no step. */
extern const struct prune_stage prune_stages[];
