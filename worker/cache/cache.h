/* The build cache: a bounded set of checkouts at fixed paths, which slots and processes share.
 *
 * A folder's lock is exclusive while it is built and shared while it is used. Its entry says CACHE_BUILDING from
 * before the first change until the build command has exited. So CACHE_BUILDING with no lock held means that the
 * builder died, and the folder is emptied before its next use. Entries and locks change only under the index's
 * lock. Nothing is synced, so an entry lasts only until its host restarts. */
#pragma once

#include "base/process/runner.h"
#include "worker/cache/index.h"

enum checkout_start {
    CHECKOUT_AFRESH, /* the folder may hold anything */
    CHECKOUT_MOVE,   /* it holds a checkout of this repo, whose ignored files stay */
    CHECKOUT_SCRUB,  /* likewise, but they go */
};

/* A job's hold on one folder of the cache. */
struct cache_hold {
    /* What is wanted; borrowed. */
    const char *lineage, *key, *commit;
    const char *maker; /* or NULL for anyone */
    bool wants_clean;

    char *path; /* of the checkout; NULL until a folder is held */
    char *id;   /* of its entry */
    bool is_built;
    enum checkout_start start; /* if it is not */
    bool is_clean;             /* that maker built it from nothing */
    size_t number;
    int lock;
    int64_t claimed_us;
};

/* Holds the wanted build if it exists, after waiting for anyone who is making it. Otherwise, with claim,
 * holds a folder to make it in. ERR_CONFLICT: the build that we waited for failed. */
int cache_acquire(struct cache_hold *hold, const struct cache *cache, bool claim, struct runner *runner,
                  struct error *err);
/* Marks a claimed folder as built or, given the reason, as failed; then brings the cache within its limits. */
int cache_settle(struct cache_hold *hold, const struct cache *cache, const char *failure,
                 struct runner *runner, struct error *err);
void cache_release(struct cache_hold *hold);
/* Deletes every build that is not in use. It needs no room on the disk. */
void cache_purge(const struct cache *cache, struct runner *runner);
/* Adds the finished builds to a list of struct cached_build. */
void cache_list(const struct cache *cache, json_t *builds);
