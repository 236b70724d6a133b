/* What each folder of the build cache holds, and which to give up next. Labels are a JSON array by folder
 * number: null, or {lineage, key, commit, state, id, bytes, cold_s, warm_s, settled_us, message}. Builds of
 * one lineage differ only in their commit, so one can be turned into another. */
#pragma once

#include "base/error.h"
#include "base/json.h"

struct cache {
    const char *dir;
    int max_builds;
    int64_t max_bytes;
};

/* Free with g_free(). */
char *cache_index_path(const struct cache *cache, size_t number, const char *name);
/* An index that is missing or damaged says that every folder is to be emptied. */
json_t *cache_index_read(const struct cache *cache);
int cache_index_write(const struct cache *cache, const json_t *labels, struct error *err);
bool cache_label_is(const json_t *label, const char *key, const char *value);
bool cache_index_exceeds(const struct cache *cache, const json_t *labels, int more_builds,
                         int64_t more_bytes);
/* Folder numbers (size_t), the least recently used first. Free with g_array_unref(). */
GArray *cache_index_by_age(const struct cache *cache, const json_t *labels);
/* Likewise, the best first for a new build of this lineage. A number past the last label is a new folder. */
GArray *cache_index_candidates(const struct cache *cache, const json_t *labels, const char *lineage);
