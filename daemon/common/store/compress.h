#pragma once

#include <glib.h>

/* One zstd frame. */
GBytes *compress_bytes(const void *data, size_t size);
/* NULL unless data is one frame that states a size of at most limit. */
GBytes *decompress_bytes(const void *data, size_t size, size_t limit);
