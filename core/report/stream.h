/* Bytes that can be read once, in order: a file, a member of an archive, or text in another encoding. */
#pragma once

#include <stdio.h>
#include <sys/types.h>

#include "base/error.h"

/* Small enough to stay in the processor's cache from the read to the scan. */
enum { STREAM_CHUNK_BYTES = 128 << 10 };

struct stream {
    /* The number of bytes read, which is 0 only at the end; or -1. */
    ssize_t (*read)(struct stream *stream, char *buffer, size_t size, struct error *err);
};

/* The latest bytes of a stream. */
struct chunk {
    struct stream *stream;
    char *bytes;
    size_t size; /* less than STREAM_CHUNK_BYTES only at the end */
};

int chunk_next(struct chunk *chunk, struct error *err);

struct file_stream {
    struct stream stream;
    FILE *file;
    struct XXH3_state_s *hash;
    int64_t size; /* so far */
};

void file_stream_init(struct file_stream *stream, FILE *file);
void file_stream_digest(char out[static 33], const struct file_stream *stream);
void file_stream_clear(struct file_stream *stream);
