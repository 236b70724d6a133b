/* The images that have been read. They are known by content, since `go test` links the same program anew for each run. */
#pragma once

#include "base/trace/code/image.h"

struct image_cache;

struct image_cache *image_cache_new(void);
/* The image in a file, or NULL. It is borrowed until image_cache_trim(). */
struct image *image_cache_get(struct image_cache *cache, const char *path, bool with_lines);
/* Between runs: if the cache is too large, forgets the images that the last run did not use. */
void image_cache_trim(struct image_cache *cache);
