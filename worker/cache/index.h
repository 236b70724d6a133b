/* The build cache's index: what each numbered folder holds, and which folder to give up next. */
#pragma once

#include "base/error.h"
#include "base/record.h"

struct cache {
    const char *dir;
    int max_builds;
    int64_t max_bytes;
    char boot[40]; /* see machine_boot_id() */
};

struct cache_entry {
    enum cache_state { CACHE_EMPTY, CACHE_BUILDING, CACHE_BUILT, CACHE_FAILED } state;
    const char
        *lineage; /* builds of one lineage differ only in their commit, so one can be turned into another */
    const char *key, *commit;
    const char *id;          /* differs for every build */
    const char *message;     /* why it failed */
    const char *host, *boot; /* where it was made */
    int64_t bytes;
    double cold_s, warm_s; /* the time to build from nothing, and from another commit; 0 if unknown */
    int64_t settled_us;    /* when the build ended */
    const char *maker;
    bool is_clean; /* it holds nothing that was made for another commit */
};

struct cache_index {
    GArray *entries; /* struct cache_entry, by folder number */
    json_t *stored;  /* which they borrow their text from */
};

/* dir is borrowed. A limit of 0 has its default. */
struct cache cache_at(const char *dir, int max_builds, int64_t max_bytes);
/* A file or folder inside a numbered folder. Free with g_free(). */
char *cache_path(const struct cache *cache, size_t number, const char *name);

/* An index that is missing or damaged reads as empty. An entry from before this host's last restart reads as
 * CACHE_BUILDING. */
struct cache_index cache_index_read(const struct cache *cache);
int cache_index_write(const struct cache *cache, const struct cache_index *index, struct error *err);
void cache_index_clear(struct cache_index *index);
/* The index grows to hold that number. */
struct cache_entry *cache_index_entry(struct cache_index *index, size_t number);

/* The cache's own limit, or less if the disk would be left nearly full. */
int64_t cache_index_max_bytes(const struct cache *cache, const struct cache_index *index);
bool cache_index_exceeds(const struct cache_index *index, int max_builds, int64_t max_bytes);
/* Folder numbers (size_t), the least recently used first. Free with g_array_unref(). */
GArray *cache_index_by_age(const struct cache *cache, const struct cache_index *index);
/* Likewise, the best first for a new build of this lineage. A number past the last entry is a new folder. */
GArray *cache_index_candidates(const struct cache *cache, const struct cache_index *index,
                               const char *lineage, bool may_move);
