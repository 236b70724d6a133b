/* What each folder of the build cache holds, and which to give up next. Labels are a JSON array by folder
 * number: null, or {lineage, key, commit, state, id, bytes, cold_s, warm_s, settled_us, message, host, boot}. Builds of
 * one lineage differ only in their commit, so one can be turned into another. */
#pragma once

#include "base/error.h"
#include "base/json.h"

struct cache {
    const char *dir;
    int max_builds;
    int64_t max_bytes;
    char boot[40]; /* the kernel's id for this boot; empty if unknown */
};

/* dir is borrowed. A limit of 0 has its default. */
struct cache cache_at(const char *dir, int max_builds, int64_t max_bytes);
/* Free with g_free(). */
char *cache_index_path(const struct cache *cache, size_t number, const char *name);
/* An index that is missing or damaged says that every folder is to be emptied. */
json_t *cache_index_read(const struct cache *cache);
int cache_index_write(const struct cache *cache, const json_t *labels, struct error *err);
bool cache_label_is(const json_t *label, const char *key, const char *value);
/* Records the host, and which of its boots this is. After another, the label reads as "building". */
void cache_label_stamp(json_t *label, const struct cache *cache);
/* The cache's own limit, or less if the disk would be left nearly full. */
int64_t cache_index_max_bytes(const struct cache *cache, const json_t *labels);
bool cache_index_exceeds(const json_t *labels, int max_builds, int64_t max_bytes);
/* Folder numbers (size_t), the least recently used first. Free with g_array_unref(). */
GArray *cache_index_by_age(const struct cache *cache, const json_t *labels);
/* Likewise, the best first for a new build of this lineage. A number past the last label is a new folder. */
GArray *cache_index_candidates(const struct cache *cache, const json_t *labels, const char *lineage);
