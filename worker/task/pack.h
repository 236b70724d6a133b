/* Build outputs as one file: a tar archive, compressed with zstd. */
#pragma once

#include <stdatomic.h>

#include "base/error.h"

/* Packs root's files, folders and links at paths. */
int pack_write(int fd, const char *root, const GPtrArray *paths, const atomic_bool *cancel,
               struct error *err);
/* Writes nothing outside root, whatever the archive says, and at most max_bytes. */
int pack_extract(int fd, const char *root, int64_t max_bytes, const atomic_bool *cancel, struct error *err);
