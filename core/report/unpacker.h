/* One layer of compression or one archive, as a stream for each member in turn. */
#pragma once

#include <stdbool.h>

#include "core/report/stream.h"

enum packing { PACKING_NONE, PACKING_COMPRESSED, PACKING_ARCHIVE };

struct unpacker {
    struct stream member;
    const char *name; /* of the member */
    struct archive *archive;
    struct chunk *source;
    bool started;
    struct error source_error; /* libarchive would put its own words in place of this */
    const struct file_stream *file;
    int64_t *expanded_bytes;
};

enum packing packing_of(const struct chunk *head);
/* Reads on through head. What comes out is added to *expanded_bytes, and must stay in proportion to file.
 * Needs unpacker_close() even if it fails. */
int unpacker_open(struct unpacker *unpacker, struct chunk *head, const struct file_stream *file,
                  int64_t *expanded_bytes, struct error *err);
/* 1 for a member, 0 at the end, or -1. */
int unpacker_next(struct unpacker *unpacker, struct error *err);
void unpacker_close(struct unpacker *unpacker);
