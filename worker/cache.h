/* The build cache: a bounded set of checkouts at fixed paths, which slots and processes share.
 *
 * A folder's lock is exclusive while it is built and shared while it is used. Its label says "building" from
 * before the first change, and "built" or "failed" only after the build command has exited; so "building"
 * with no lock held means that the builder died, and the folder is emptied before its next use. Labels and
 * locks change only under the index's lock. Nothing is synced, so a label lasts only until its host restarts. */
#pragma once

#include "worker/cache_index.h"
#include "worker/checkout.h"

struct cache_entry {
    /* What is wanted; borrowed. */
    const char *lineage, *key, *commit;
    const char *doubted_id; /* of a build that must be made again in its folder, or NULL */

    char *path; /* of the checkout; NULL until a folder is held */
    char *id;   /* differs for every build */
    bool is_built;
    enum checkout_start start; /* if it is not */
    int64_t old_build_us;      /* when the build that the folder held was finished */
    int64_t inherited_us;      /* if it is built: files from up to then were made for another commit */
    size_t number;
    int lock;
    int64_t claimed_us;
};

/* Holds the wanted build if it exists, after waiting for anyone who is making it. Otherwise, with claim,
 * holds a folder to make it in. ERR_CONFLICT: the build that we waited for failed. */
int cache_acquire(struct cache_entry *entry, const struct cache *cache, bool claim, struct runner *runner,
                  struct error *err);
/* Labels a claimed folder as built or, given the reason, as failed; then brings the cache within its limits. */
int cache_settle(struct cache_entry *entry, const struct cache *cache, const char *failure,
                 struct runner *runner, struct error *err);
void cache_release(struct cache_entry *entry);
/* Deletes every build that is not in use. It needs no room on the disk. */
void cache_shed(const struct cache *cache, struct runner *runner);
/* [{"key", "commit"}] */
json_t *cache_builds(const struct cache *cache);
