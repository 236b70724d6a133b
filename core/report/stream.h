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

/* Identifies the bytes that were added to it. */
struct digest {
    struct XXH3_state_s *state;
};

void digest_init(struct digest *digest);
void digest_add(struct digest *digest, const char *bytes, size_t size);
void digest_text(char out[static 33], const struct digest *digest);
void digest_clear(struct digest *digest);

struct file_stream {
    struct stream stream;
    FILE *file;
    struct digest digest;
    int64_t size; /* so far */
};

void file_stream_init(struct file_stream *stream, FILE *file);
void file_stream_clear(struct file_stream *stream);
